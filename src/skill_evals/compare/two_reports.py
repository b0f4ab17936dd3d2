"""Two reports side by side, with no model and no confirmation."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from skill_evals.domain import limits
from skill_evals.domain.errors import ExitCode, Problems, bad_input
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import Delta
from skill_evals.domain.score import Score
from skill_evals.domain.suite import WITH
from skill_evals.domain.text import one_line, plural
from skill_evals.render.escaping import defuse
from skill_evals.render.wording import points
from skill_evals.store.renames import Renames
from skill_evals.store.report import Detail, Report, report_delta
from skill_evals.store.report_reader import parse_report


@dataclass(frozen=True)
class ReportDiff:
    """How a newer report differs from an older one."""

    regressed: tuple[Detail, ...] = ()
    fixed: tuple[Detail, ...] = ()
    added: tuple[Detail, ...] = ()
    removed: tuple[Detail, ...] = ()
    errors: tuple[Detail, ...] = ()
    total_fell: bool = False
    warning: Fact | None = None
    # One report is with the skill and the other without, so they give a delta and no regression.
    across_modes: bool = False
    delta: Delta | None = None

    @property
    def exit_code(self) -> ExitCode:
        if self.regressed or self.total_fell:
            return ExitCode.FAILED
        return ExitCode.NOT_EVALUATED if self.errors else ExitCode.PASSED


def compare(old: Report, new: Report) -> ReportDiff:
    errors = tuple(detail for detail in new.details if detail.status == "error")
    if old.run != new.run:
        with_skill, without_skill = (old, new) if old.run == WITH else (new, old)
        delta = report_delta(with_skill, without_skill)
        return ReportDiff(across_modes=True, delta=delta, warning=Fact.of(Code.REPORT_MODES_DIFFER))
    if any(len(report.details) < report.total for report in (old, new)):
        if old.total == new.total:
            return ReportDiff(errors=errors, total_fell=new.passed + len(errors) < old.passed)
        return ReportDiff(errors=errors, warning=Fact.of(Code.REPORT_TOTALS_DIFFER, old=old.total, new=new.total))
    earlier = {detail.fixture: detail for detail in old.details}
    old_names = Renames(_prompts(old)).match(_prompts(new))
    kept = [(earlier[old_names[detail.fixture]], detail) for detail in new.details if detail.fixture in old_names]
    still_there = set(old_names.values())
    return ReportDiff(
        regressed=tuple(now for was, now in kept if (was.status, now.status) == ("pass", "fail")),
        fixed=tuple(now for was, now in kept if (was.status, now.status) == ("fail", "pass")),
        added=tuple(detail for detail in new.details if detail.fixture not in old_names),
        removed=tuple(detail for detail in old.details if detail.fixture not in still_there),
        errors=errors,
    )


def _prompts(report: Report) -> dict[str, str]:
    return {detail.fixture: detail.fingerprint.fixture for detail in report.details}


def read_reports(*files: str) -> list[Report]:
    """Reads reports wherever they lie, and lists the problems of all at once."""
    problems, reports = Problems(), []
    for file in files:
        with problems.collect():
            reports.append(_read_report(file))
    problems.raise_errors()
    return reports


def _read_report(file: str) -> Report:
    try:
        with Path(file).open("rb") as opened:
            data = opened.read(limits.REPORT_BYTES + 1)
    except OSError as error:
        raise bad_input(file, 0, f"cannot read it ({error.strerror})", "give the path of a report") from None
    if len(data) > limits.REPORT_BYTES:
        message = f"the file is larger than the limit of {limits.REPORT_BYTES // limits.MIB} MiB"
        raise bad_input(file, 1, message, "give the path of a report")
    return parse_report(data, file)


def compare_lines(old: Report, new: Report, found: ReportDiff) -> Iterator[str]:
    if found.across_modes:
        yield _delta_line(found.delta)
        return
    yield from _totals_lines(old, new)
    yield from (_detail_line("regressed", detail, detail.reason) for detail in found.regressed)
    yield from (_detail_line("fixed", detail) for detail in found.fixed)
    yield from (_detail_line("added", detail) for detail in found.added)
    yield from (_detail_line("removed", detail) for detail in found.removed)
    yield from (_detail_line("error", detail, detail.reason) for detail in found.errors)
    if found.total_fell:
        yield "Regression: fewer fixtures pass."
    else:
        yield f"{plural(len(found.regressed), 'regression')}."


def _totals_lines(old: Report, new: Report) -> Iterator[str]:
    """A fixture passes with most of its trials, so the count of fixtures alone can hide a change."""
    before, now = _trials(old), _trials(new)
    is_repeated = before.total > old.total or now.total > new.total
    if not (before.total and now.total and is_repeated):
        yield f"Passed {old.score} before and {new.score} now."
        return
    yield f"Passed {before} trials before and {now} now ({old.score} and {new.score} fixtures)."
    if before.rate != now.rate:
        yield "That may be chance. `skill-evals compare SKILL --against REF` measures it."


def _trials(report: Report) -> Score:
    statuses = [status for detail in report.details for status in detail.statuses]
    return Score(statuses.count("pass"), statuses.count("pass") + statuses.count("fail"))


def _delta_line(delta: Delta | None) -> str:
    if delta is None:
        return "The reports have no graded fixture in common, so they give no delta."
    passed = f"Passed {delta.with_skill} with the skill and {delta.without_skill} without"
    return f"{passed}: a delta of {points(delta.value)} points."


def _detail_line(kind: str, detail: Detail, reason: str = "") -> str:
    line = f"{kind}: {detail.fixture}"
    if detail.model_judged:
        line += " (model-judged)"
    if reason:
        line += f": {reason}"
    return defuse(one_line(line, 500))
