"""The use case `check`: the gate on a repository, against its base."""

import os
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from skill_evals.blame.command import find_causes, search_start, without_keys
from skill_evals.check.changes.workflow_change import RunContext, compare_workflows
from skill_evals.check.judge_guard import score_judges, with_judge_score
from skill_evals.check.plan import plan_check
from skill_evals.check.reds import red_memories
from skill_evals.domain.errors import HaltError, InputError, MissingKeyError, bad_input
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import Result
from skill_evals.domain.suite import MODES
from skill_evals.engine.base_commit import Base, WorkflowChange
from skill_evals.engine.loop import Engine
from skill_evals.engine.plan import Plan
from skill_evals.engine.project import Project
from skill_evals.engine.ready.readiness import check_ready
from skill_evals.engine.scope import Reach
from skill_evals.engine.suite_result import summarize
from skill_evals.engine.suite_run import SuiteRun
from skill_evals.files.git import Git
from skill_evals.files.trees import CommitTree, FolderTree
from skill_evals.record.build_report import build_report
from skill_evals.stats.decide import decide
from skill_evals.stats.evidence import Decision, Request
from skill_evals.store.report_size import dump_within_limit
from skill_evals.store.results import report_name
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import SKILL_FILE
from skill_evals.suites.workflows import Workflows

if TYPE_CHECKING:
    from skill_evals.estimate.preview import Preview

_REPORTS = "reports"


def check_change(project: Project, skills: tuple[str, ...], ref: str, token: str = "") -> tuple[Result, list[SuiteRun]]:
    """Gates the named suites, or those that the change can have harmed. `ref` names the base, or is empty."""
    head, base = project.head, load_base(project, ref, token)
    with project.warning_of_failed_writes():
        project.writer.make_ignored_folder(project.folder("output_dir"))
    agents, engine = project.connect(base)
    plan = plan_check(head, base, skills, agents, withheld=project.event.gets_no_secrets)
    check_ready(project, plan, base, withheld=project.event.gets_no_secrets)
    result, runs = run_check(plan, engine)
    # Some endpoints need no key, so only their refusal shows that this run has to do without one.
    if isinstance(engine.caller.meter.halt, MissingKeyError) and _got_no_answer(runs):
        agents, engine = project.connect(base)
        result, runs = run_check(plan_check(head, base, skills, agents, keyless=True), engine)
    return replace(result, folder=project.prefix), runs


def _got_no_answer(runs: Sequence[SuiteRun]) -> bool:
    """Whether the gate made calls and none was answered. The calls of a search do not count: it changes no verdict."""
    lacks_answers = any(seen.stuck for run in runs for seen in run.evidence.values())
    return lacks_answers and not any(run.fresh for run in runs)


def preview_check(project: Project, skills: tuple[str, ...], ref: str) -> "Preview":
    """What `check_change` would call and cost. A budget is often made where there is no key, so one is assumed."""
    # Only a dry run waits for the estimate's modules to load.
    from skill_evals.estimate.preview import preview_run

    head, base = project.head, load_base(project, ref)
    agents, engine = project.connect()
    plan = plan_check(head, base, skills, agents, assume_key=True)
    memories = red_memories(plan, engine.cache)
    replayed = tuple(name for name, memory in memories.items() if memory.replayed())
    to_run = tuple(memory.watching() for name, memory in memories.items() if name not in replayed)
    runs = engine.start(replace(plan, suites=to_run))
    preview = preview_run(runs, _next_trials, plan.outline, project.settings, project.prices(base))
    return replace(preview, replayed=replayed)


def _next_trials(run: SuiteRun) -> list[Request]:
    answer = decide(run.rules, run.evidence)
    return answer if isinstance(answer, list) else []


def stopped_result(project: Project, error: InputError | HaltError) -> Result:
    """The result of a run that could not start. Bad input is a result too, so that no older one stands."""
    result = Result(format=1, profile=project.settings.profile, folder=project.prefix)
    if isinstance(error, InputError):
        return replace(result, problems=error.problems)
    return replace(result, gaps=(Fact.of(Code.RUN_HALTED, cause=project.host.redact(str(error))),))


def remove_gate_reports(project: Project) -> None:
    """Removes an earlier run's reports from the output folder, where they would pass for this one's."""
    folder = project.folder("output_dir")
    for stale in folder.glob(f"{_REPORTS}/*/????-??-??-with*-skill.json"):
        if stale.resolve().is_relative_to(folder.resolve() / _REPORTS):
            with project.warning_of_failed_writes():
                project.writer.remove(stale)


def write_gate_reports(project: Project, runs: Sequence[SuiteRun]) -> None:
    """Puts this run's reports in the output folder."""
    folder, today = project.folder("output_dir"), project.host.today
    remove_gate_reports(project)
    for run in runs:
        if run.plan.scope.reach is Reach.WHOLE:
            for mode in MODES:
                file = folder / _REPORTS / run.plan.suite.name / report_name(today, mode)
                with project.warning_of_failed_writes():
                    project.writer.write(file, dump_within_limit(build_report(run, mode, today), str(file)))


def load_base(project: Project, ref: str, token: str = "") -> Base | None:
    """The base commit with the settings that its own workflow gives, or None where there is no git history."""
    tree = project.base_tree(ref, token)
    if tree is None:
        return None
    checked_out = project.git.commit("HEAD") == tree.commit and project.git.is_clean()
    workflow = _workflow_change(project, tree)
    repository = replace(project.loader.load(tree), given=workflow.base_given)
    refuse_sparse_checkout(project.git, repository)
    return Base(repository, tree.commit, checked_out, workflow)


def _workflow_change(project: Project, base: CommitTree) -> WorkflowChange:
    head, event, folder = project.tree, project.event, base.prefix
    if folder:
        # Workflows lie at the top of the repository, whichever folder holds the skills.
        head, base = FolderTree(project.top), base.at("")
        project.host.cleanup.callback(base.close)
    context = RunContext(project.given, folder, event.name, event.workflow)
    return compare_workflows(Workflows(base).steps, Workflows(head).steps, context)


def run_check(plan: Plan, engine: Engine) -> tuple[Result, list[SuiteRun]]:
    """Gates every suite of the plan. One that is known to be red keeps that verdict, and is only searched."""
    memories = red_memories(plan, engine.cache, engine.kept_reds)
    for memory in memories.values():
        memory.forget_drift()
    skills = {name: replace(red, flags=plan.flags) for name, memory in memories.items() if (red := memory.replayed())}
    to_run = tuple(memory.watching() for name, memory in memories.items() if name not in skills)
    runs = engine.start(replace(plan, suites=to_run))
    replays = engine.start(replace(plan, suites=tuple(each for each in plan.suites if each.suite.name in skills)))
    judges = score_judges(to_run, engine)

    def step(run: SuiteRun) -> list[Request]:
        answer = decide(run.rules, run.evidence)
        if not isinstance(answer, Decision):
            return answer
        name = run.plan.suite.name
        result = with_judge_score(summarize(run, answer, plan.flags), judges.get(run.plan))
        # At once, so that cancelling the run does not lose a red that it has found.
        skills[name] = memories[name].remember(result, search_start(run, result))
        return []

    engine.drive(runs, step)
    # Only now, so that a search can take no call from a suite that still lacks its verdict.
    for run in (*runs, *replays):
        name = run.plan.suite.name
        if (kept := skills[name].blame) and kept.unexplained != "stopped":
            continue
        if blame := find_causes(run, skills[name], memories[name], engine.perform, engine.caller.meter):
            skills[name] = replace(skills[name], blame=without_keys(blame, engine.caller.redact))
    return engine.result_of(plan, [skills[name] for name in memories], runs), runs


def refuse_sparse_checkout(git: Git, base: Repository) -> None:
    """Raise InputError if a skill or suite is committed but not checked out. It would pass for a removed one."""
    for row in git.ask("ls-files", "-t", "-z").split("\0"):
        status, _, path = row.partition(" ")
        if status == "S" and _is_gated(path, base) and not os.path.lexists(git.folder / path):
            fix = "add its folder with `git sparse-checkout add`, or run `git sparse-checkout disable`"
            raise bad_input(path, 0, "the sparse checkout leaves out this file, which the gate needs", fix)


def _is_gated(path: str, base: Repository) -> bool:
    if path.startswith("evals/") or any(path == agent.file for agent in base.agents):
        return True
    if any(suite.skill.kind == "instructions" and suite.skill.holds(path) for suite in base.suites):
        return True
    for skill in base.all_skills:
        if path.startswith(f"{skill.folder}/") or (not skill.folder and path in skill.files):
            return True
        if any(path == linked.source for linked in skill.links.files.values()):
            return True
    return any(fnmatchcase(path, f"{folder}/*/{SKILL_FILE}") for folder in base.settings().skills_dirs)
