"""`skill-evals compare`."""

import click

from skill_evals.cli.host import Host
from skill_evals.cli.options import SETTINGS_OF_A_MEASUREMENT, dry_run_option, format_option, setting_options
from skill_evals.cli.output import write_page
from skill_evals.compare import two_reports
from skill_evals.compare.command import run_comparison
from skill_evals.compare.estimate import preview_comparison, preview_lines
from skill_evals.compare.page import COMPARE_PAGE_FILE, render_compare_page
from skill_evals.compare.plan import ComparePlan, plan_comparison
from skill_evals.compare.text import comparison_lines, dump_comparison
from skill_evals.domain.errors import ExitCode, HaltError, bad_input
from skill_evals.domain.text import quoted
from skill_evals.engine.project import Project
from skill_evals.estimate.text import figures_as_json
from skill_evals.render.escaping import json_for_a_log
from skill_evals.render.sentences import say
from skill_evals.render.wording import usage
from skill_evals.settings.value_types import DELTA

_DEFAULT_MARGIN = 0.2


@click.command()
@click.argument("names", nargs=-1, metavar="SKILL | OLD NEW")
@click.option("--against", metavar="X", help="A git ref, a SKILL.md, a skill's folder, model:NAME or profile:NAME.")
@click.option("--margin", metavar="SHARE", help="The least difference in pass rate that matters. The default is 20%.")
@dry_run_option
@format_option()
@setting_options(SETTINGS_OF_A_MEASUREMENT)
@click.pass_obj
def compare(
    host: Host,
    /,
    *,
    names: tuple[str, ...],
    against: str | None,
    margin: str | None,
    dry_run: bool,
    layout: str,
    **flags: str | bool | None,
) -> int:
    """Find out whether a skill got better, or diff two reports.

    SKILL --against X compares the working tree with X. It records nothing, and exits 0 for any verdict.

    OLD NEW diffs two files of evals/SKILL/results/ offline, and exits 1 if a pass became a fail.
    """
    if len(names) != (2 if against is None else 1):
        raise click.UsageError("give one skill and --against, as in `compare SKILL --against main`, or two reports")
    if against is None:
        if margin is not None or dry_run or layout != "text":
            raise click.UsageError("--margin, --dry-run and --format are for `compare SKILL --against X`")
        return _compare_reports(host, *names)
    share = _DEFAULT_MARGIN if margin is None else _parse_margin(margin)
    project = Project(host, flags)
    plan = plan_comparison(project, project.from_root(names)[0], against)
    if dry_run:
        return _show_preview(host, project, plan, share, layout)
    return _compare_arms(host, project, plan, share, layout)


def _parse_margin(text: str) -> float:
    try:
        share = DELTA.parse(text.strip())
    except ValueError:
        share = None
    if not isinstance(share, float) or not 0 < share < 1:
        raise bad_input("--margin", 0, f"{quoted(text)} is not a share between 0% and 100%", "write `20%` or `0.2`")
    return share


def _compare_arms(host: Host, project: Project, plan: ComparePlan, margin: float, layout: str) -> int:
    found = run_comparison(project, plan, margin)
    if layout == "json":
        host.console.verbatim(dump_comparison(found))
        host.console.note(usage(found.result))
    else:
        host.console.show([*comparison_lines(found), "", usage(found.result)])
    # Also where it has no answer to show, or the page of an earlier comparison would pass for this one's.
    write_page(project, COMPARE_PAGE_FILE, render_compare_page(found))
    if found.failure:
        raise HaltError(found.failure)
    return ExitCode.PASSED


def _show_preview(host: Host, project: Project, plan: ComparePlan, margin: float, layout: str) -> int:
    preview = preview_comparison(project, plan, margin)
    if layout == "json":
        host.console.verbatim(json_for_a_log(figures_as_json(preview.price)))
    else:
        host.console.show(preview_lines(preview))
    return ExitCode.PASSED


def _compare_reports(host: Host, old: str, new: str) -> int:
    before, after = two_reports.read_reports(old, new)
    found = two_reports.compare(before, after)
    if found.warning:
        host.console.note(f"warning: {say(found.warning)}")
    host.console.show(two_reports.compare_lines(before, after, found))
    return found.exit_code
