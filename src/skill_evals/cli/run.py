"""`skill-evals run`."""

from contextlib import suppress
from dataclasses import replace

import click

from skill_evals.cli.dry_run import dry_run_lines
from skill_evals.cli.host import Host
from skill_evals.cli.options import setting_options
from skill_evals.cli.project import Project
from skill_evals.core.errors import ExitCode, HaltError, InputError
from skill_evals.core.result import Result, SkillResult
from skill_evals.core.suite import MODES, WITH, WITHOUT, Mode
from skill_evals.core.text import is_binary
from skill_evals.files.encoding import decode_text
from skill_evals.files.tree import FileTree, join
from skill_evals.pipeline.recording import build_report, record, start_recording
from skill_evals.pipeline.recording_plan import plan_recording
from skill_evals.pipeline.suite_run import SuiteRun
from skill_evals.reports.markdown import render_readme_block
from skill_evals.reports.terminal import run_lines
from skill_evals.settings.providers import with_defaults
from skill_evals.settings.table import SETTINGS
from skill_evals.store.readme import with_block
from skill_evals.store.report import dump_report

_MODES: dict[str, tuple[Mode, ...]] = {"both": MODES, "with_skill": (WITH,), "without_skill": (WITHOUT,)}
_GATE_ONLY = ("on_drift", "on_unevaluated", "trust_recorded", "output_dir")


def _read_mode(_context: click.Context, _option: click.Parameter, text: str) -> tuple[Mode, ...]:
    word = text.lower().replace("-", "_")
    if modes := _MODES.get(word) or _MODES.get(f"{word}_skill"):
        return modes
    raise click.BadParameter("use with_skill, without_skill or both")


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@click.option("--mode", default="both", callback=_read_mode, metavar="M", help="with_skill, without_skill or both.")
@click.option("--fixture", multiple=True, metavar="NAME", help="Run only this fixture, and write no report.")
@click.option("--settle", is_flag=True, help="Add trials until the delta is clearly above or below its threshold.")
@click.option("--dry-run", is_flag=True, help="Show what would be called and why, and call nothing.")
@setting_options([name for name in SETTINGS if name not in _GATE_ONLY])
@click.pass_obj
def run(
    host: Host,
    /,
    skills: tuple[str, ...],
    mode: tuple[Mode, ...],
    fixture: tuple[str, ...],
    settle: bool,
    dry_run: bool,
    **flags: str | bool | None,
) -> int:
    """Run the fixtures, show the scores and write results/. Exits 0 whatever the scores."""
    project = Project(host, flags)
    skills = project.from_root(skills)
    if dry_run:
        agents, engine = project.connect()
        plan = plan_recording(project.head, None, skills, fixture, settle, agents)
        host.console.show(dry_run_lines(start_recording(plan, engine, mode), plan.outline))
        return ExitCode.PASSED
    return record_results(project, skills, mode, fixture, settle).exit_code


def record_results(
    project: Project,
    skills: tuple[str, ...],
    modes: tuple[Mode, ...] = MODES,
    fixtures: tuple[str, ...] = (),
    settle: bool = False,
    token: str = "",
) -> Result:
    console, head = project.host.console, project.head
    base: FileTree | None = None
    # The base only tells which failures deserve repeats, so a run goes on without it.
    with suppress(InputError, HaltError):
        base = project.base_tree(token=token)
    agents, engine = project.connect()
    plan = plan_recording(head, base, skills, fixtures, settle, agents)
    for warning in plan.outline.warnings:
        console.note(f"warning: {warning}")
    for suite in plan.suites:
        _readme(project, suite.suite.folder, "")
    result, runs = record(plan, engine, modes)
    halt = engine.caller.meter.halt
    if not halt or any(each.fresh for each in runs):
        console.show(run_lines(result, modes, narrowed=bool(fixtures)))
    for each, skill in zip(runs, result.skills, strict=True):
        if skill.unevaluated and not halt:
            console.note(f"{skill.name}: no report was written. {skill.unevaluated}")
        elif not skill.unevaluated and not fixtures:
            _write(project, each, skill, modes)
    if halt:
        console.note(f"Could not evaluate: {halt}. No report of an unfinished suite was written.")
    elif fixtures:
        console.note("No report was written, as --fixture narrowed the run.")
    return result


def _write(project: Project, suite_run: SuiteRun, skill: SkillResult, modes: tuple[Mode, ...]) -> None:
    baseline, console, today = suite_run.plan.baseline, project.host.console, project.host.today
    assert baseline.results
    reports = [build_report(suite_run, mode, today) for mode in modes]
    newest = [baseline.filed(mode) for mode in modes]
    same = [filed and replace(filed.report, date=today) == new for filed, new in zip(newest, reports, strict=True)]
    # The same answers under a new date would be a diff with nothing in it.
    if all(same) and not suite_run.fresh:
        console.note(f"{baseline.results.folder} is up to date.")
        return
    for report in reports:
        file = baseline.results.path_for(report)
        project.writer.write(project.root / file, dump_report(report))
        console.note(f"Wrote {file}")
    # The README speaks of the team's own model, not of one that a flag tries out.
    usual = with_defaults(project.head.config.resolve({}, suite_run.plan.suite.settings)).model
    if modes == MODES and not skill.profile and usual in ("", skill.model):
        folder = suite_run.plan.suite.folder
        project.writer.write(
            project.root / folder / "README.md", _readme(project, folder, render_readme_block(skill, today))
        )


def _readme(project: Project, folder: str, block: str) -> str:
    """Also called before the run, so that a README that cannot be updated costs no call."""
    file = join(folder, "README.md")
    if not project.tree.kind(file):
        return with_block(f"# {folder.rpartition('/')[2]}\n", block, file)
    data = project.tree.read(file)
    text = decode_text(data, file)
    with suppress(UnicodeDecodeError):
        text = text if is_binary(data) else data.decode()
    return with_block(text, block, file)
