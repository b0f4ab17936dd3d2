"""`skill-evals compare`."""

from pathlib import Path

import click

from skill_evals.authoring import compare as comparing
from skill_evals.cli.host import Host
from skill_evals.core import limits
from skill_evals.core.errors import Problems, bad_input
from skill_evals.core.text import one_line, plural
from skill_evals.reports.escaping import defuse
from skill_evals.store.report import Report
from skill_evals.store.report_reader import parse_report


def _read(file: str) -> Report:
    try:
        with Path(file).open("rb") as opened:
            data = opened.read(limits.REPORT_BYTES + 1)
    except OSError as error:
        raise bad_input(file, 0, f"cannot read it ({error.strerror})", "give the path of a report") from None
    if len(data) > limits.REPORT_BYTES:
        message = f"the file is larger than the limit of {limits.REPORT_BYTES // limits.MIB} MiB"
        raise bad_input(file, 1, message, "give the path of a report")
    return parse_report(data, file)


@click.command()
@click.argument("old")
@click.argument("new")
@click.pass_obj
def compare(host: Host, old: str, new: str) -> int:
    """Diff two reports offline. OLD and NEW are files of evals/SKILL/results/. Exits 1 if a pass became a fail."""
    problems, reports = Problems(), []
    for file in (old, new):
        with problems.collect():
            reports.append(_read(file))
    problems.raise_errors()
    found = comparing.compare(*reports)
    if found.warning:
        host.console.note(f"warning: {found.warning}")
    lines = [f"Passed {reports[0].score} before and {reports[1].score} now."]
    for kind in ("regressed", "fixed", "added", "removed", "errors"):
        for detail in getattr(found, kind):
            judged = " (model-judged)" if detail.model_judged else ""
            reason = f": {detail.reason}" if detail.reason and kind in ("regressed", "errors") else ""
            lines.append(defuse(one_line(f"{kind.removesuffix('s')}: {detail.fixture}{judged}{reason}", 500)))
    lines.append(
        "Regression: fewer fixtures pass." if found.total_fell else f"{plural(len(found.regressed), 'regression')}."
    )
    host.console.show(lines)
    return found.exit_code
