"""The use case `run`: takes the trials, and saves them as the suites' reports."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from skill_evals.agents.providers import Agents
from skill_evals.domain import limits
from skill_evals.domain.errors import HaltError, InputError
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import Result, SkillResult
from skill_evals.domain.suite import MODES, Mode, Suite
from skill_evals.domain.text import is_binary
from skill_evals.engine.loop import Engine
from skill_evals.engine.plan import Plan, PlannedSuite
from skill_evals.engine.project import Project
from skill_evals.engine.ready.readiness import check_ready, name_unevaluated
from skill_evals.engine.suite_run import SuiteRun
from skill_evals.engine.whole_plan import plan_recording
from skill_evals.files.encoding import decode_text
from skill_evals.files.tree import FileTree, join
from skill_evals.record.build_report import (
    build_report,
    record_suites,
    recording_step,
    start_recording,
    with_rounds_for_the_delta,
)
from skill_evals.record.readme import render_readme_block, with_block
from skill_evals.record.sameness import has_same_evidence, loses_a_pass
from skill_evals.settings.providers import with_defaults
from skill_evals.store.confirmations import CONFIRMATIONS_FILE, confirmation, dump_confirmations, read_confirmations
from skill_evals.store.report import Report
from skill_evals.store.report_reader import parse_report
from skill_evals.store.report_size import dump_within_limit
from skill_evals.suites.repository import Repository

if TYPE_CHECKING:
    from skill_evals.estimate.preview import Preview


@dataclass(frozen=True)
class Selection:
    """What `run` was asked for. Naming `fixtures` narrows it to a run that records nothing."""

    skills: tuple[str, ...] = ()
    modes: tuple[Mode, ...] = MODES
    fixtures: tuple[str, ...] = ()
    settle: bool = False
    accept: bool = False

    @property
    def records_deltas(self) -> bool:
        """Only whole suites in both modes give a delta that a threshold or a verdict can rest on."""
        return (self.settle or self.accept) and self.modes == MODES and not self.fixtures

    @property
    def accepts_deltas(self) -> bool:
        return self.accept and self.records_deltas


@dataclass(frozen=True)
class Recording:
    """A finished `run`. `halt` is what stopped it early, if anything did."""

    selection: Selection
    result: Result
    runs: list[SuiteRun]
    halt: HaltError | None


@dataclass(frozen=True)
class PlannedRecording:
    """A `run` that has made no call yet."""

    selection: Selection
    plan: Plan
    engine: Engine


def prepare_recording(project: Project, selection: Selection, token: str = "") -> PlannedRecording:
    head, base = project.head, _base_if_any(project, token)
    agents, engine = project.connect(attended=True)
    return PlannedRecording(selection, _plan(head, base, selection, agents), engine)


def take_recording(project: Project, planned: PlannedRecording) -> Recording:
    selection, plan, engine = planned.selection, planned.plan, planned.engine
    check_ready(project, plan)
    name_unevaluated(project, plan)
    for suite in plan.suites:
        if not selection.fixtures:
            _require_savable(project, suite)
    result, runs = record_suites(plan, engine, selection.modes, narrowed=bool(selection.fixtures))
    if any(suite.fixtures for suite in plan.suites):
        result = replace(result, skills=tuple(map(_as_recorded, result.skills)))
    return Recording(selection, result, runs, engine.caller.meter.halt)


def _plan(head: Repository, base: FileTree | None, selection: Selection, agents: Agents) -> Plan:
    plan = plan_recording(head, base, selection.skills, selection.fixtures, settle=selection.settle, agents=agents)
    return with_rounds_for_the_delta(plan) if selection.records_deltas else plan


def _as_recorded(skill: SkillResult) -> SkillResult:
    """A run that has recorded all that it can has done its job. Checks that it cannot decide block only the gate."""
    return skill if skill.unevaluated else replace(skill, verdict="pass")


def _require_savable(project: Project, plan: PlannedSuite) -> None:
    """Raises the InputError that saving the suite's results would, so that it costs no call."""
    assert plan.baseline.results
    _readme_with(project, plan.suite, "")
    for folder in (plan.suite.folder, plan.baseline.results.folder, Path(CONFIRMATIONS_FILE).parent):
        project.writer.require_writable(project.root / folder)


def _base_if_any(project: Project, token: str = "") -> FileTree | None:
    """The base only tells which failures deserve repeats, so a run goes on without it."""
    with suppress(InputError, HaltError):
        return project.base_tree(token=token)
    return None


def preview_recording(project: Project, selection: Selection) -> "Preview":
    """What `take_recording` would call and cost."""
    # Only a dry run waits for the estimate's modules to load.
    from skill_evals.estimate.preview import preview_run

    head, base = project.head, _base_if_any(project)
    agents, engine = project.connect()
    plan = _plan(head, base, selection, agents)
    runs = start_recording(plan, engine, selection.modes)
    return preview_run(runs, recording_step, plan.outline, project.settings, project.prices())


def save_recording(project: Project, recording: Recording) -> None:
    """Writes the reports of every suite that was run whole and to its end."""
    if recording.selection.fixtures:
        return
    confirmed = dict(read_confirmations(project.tree))
    try:
        for run, skill in zip(recording.runs, recording.result.skills, strict=True):
            if skill.unevaluated or not run.plan.fixtures:
                continue
            suite, modes = run.plan.suite, recording.selection.modes
            wrote = _save_reports(project, run, modes, confirmed)
            _keep_reports_in_git(project, suite)
            run.answers.mark_reported(modes)
            if wrote and modes == MODES and _is_of_the_usual_model(project, suite, skill):
                text = _readme_with(project, suite, render_readme_block(skill, project.host.today))
                project.writer.write(project.root / suite.folder / "README.md", text)
    finally:
        _save_confirmations(project, confirmed)


def _is_of_the_usual_model(project: Project, suite: Suite, skill: SkillResult) -> bool:
    """Whether the scores are of the team's own model, which the README speaks of, and not of one that is tried out."""
    usual = with_defaults(project.head.config.resolve({}, suite.settings)).model
    return not skill.profile and usual in ("", skill.model)


def _keep_reports_in_git(project: Project, suite: Suite) -> None:
    """Many repositories ignore every `results/`, and `git add` would then leave the baseline out in silence."""
    results, rules = join(suite.folder, "results/"), join(suite.folder, ".gitignore")
    ignored = project.git.ask("ls-files", "--others", "--ignored", "--exclude-standard", "--", results)
    if ".json" not in ignored or os.path.lexists(project.root / rules):
        return
    project.writer.write(project.root / rules, "# The reports are the gate's baseline.\n!/results/\n")
    project.host.console.tell(Fact.of(Code.FILE_WRITTEN, file=rules))


def _save_confirmations(project: Project, confirmed: dict[str, str]) -> None:
    if confirmed != read_confirmations(project.tree):
        entries = {file: entry for file, entry in confirmed.items() if os.path.lexists(project.root / file)}
        project.writer.write(project.root / CONFIRMATIONS_FILE, dump_confirmations(entries))
        project.host.console.tell(Fact.of(Code.FILE_WRITTEN, file=CONFIRMATIONS_FILE))


def _save_reports(project: Project, run: SuiteRun, modes: tuple[Mode, ...], confirmed: dict[str, str]) -> bool:
    """Returns whether there was anything new to write. A new catalog alone is noted in `confirmed`."""
    baseline, tell = run.plan.baseline, project.host.console.tell
    assert baseline.results
    reports = [build_report(run, mode, project.host.today) for mode in modes]
    has_new_answers = any(trial.origin == "called" for trials in run.trials.values() for trial in trials)
    # The same answers under a new date would be a diff with nothing in it.
    if not has_new_answers and all(has_same_evidence(baseline.report(report.run), report) for report in reports):
        confirmed.update(_confirmations(run, modes))
        tell(Fact.of(Code.REPORTS_CURRENT, folder=baseline.results.folder))
        return False
    files = {baseline.results.path_for(report): report for report in reports}
    # All texts first, so that a report which is refused replaces neither of the pair.
    texts = {file: dump_within_limit(report, file) for file, report in files.items()}
    _keep_earlier_reports(project, files)
    for file, text in texts.items():
        project.writer.write(project.root / file, text)
        tell(Fact.of(Code.FILE_WRITTEN, file=file))
    for mode in modes:
        old = baseline.newest(mode)
        if old and old.report.model == run.plan.head.settings.model:
            confirmed.pop(old.file, None)
    return True


def _keep_earlier_reports(project: Project, reports: Mapping[str, Report]) -> None:
    """Copies the same day's reports aside if a pass is about to be overwritten, and no git history would hold it."""
    earlier = {file: project.tree.read(file, limits.REPORT_BYTES) for file in reports if project.tree.kind(file)}
    if not earlier or project.git.commit("HEAD"):
        return
    if not any(loses_a_pass(parse_report(content, file), reports[file]) for file, content in earlier.items()):
        return
    for file, content in earlier.items():
        # These names sort before the plain one, which so stays the newest of its day.
        names = (f"{file.removesuffix('.json')}-earlier-{number}.json" for number in count(1))
        kept = next(name for name in names if not os.path.lexists(project.root / name))
        project.writer.write(project.root / kept, content)
        project.host.console.tell(Fact.of(Code.FILE_WRITTEN, file=kept))


def _confirmations(run: SuiteRun, modes: tuple[Mode, ...]) -> Iterator[tuple[str, str]]:
    """An entry for each report that names another catalog than the one it has just been checked under."""
    baseline = run.plan.baseline
    for mode in modes:
        found, catalog = baseline.newest(mode), run.plan.head.conditions[mode].routing
        if found and baseline.results and found.report.routed_from(catalog) != found.report:
            yield found.file, confirmation(baseline.results.digest(found.file.rpartition("/")[2]), catalog)


def _readme_with(project: Project, suite: Suite, block: str) -> str:
    file = join(suite.folder, "README.md")
    if not project.tree.kind(file):
        return with_block(f"# {suite.name}\n", block, file)
    data = project.tree.read(file)
    text = decode_text(data, file)
    # A file in UTF-8 keeps its line ends and its byte-order mark.
    with suppress(UnicodeDecodeError):
        text = text if is_binary(data) else data.decode()
    return with_block(text, block, file)
