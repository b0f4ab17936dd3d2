"""The use case `check`: the gate on a repository, against its base."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from skill_evals.changes.comparison import Base
from skill_evals.changes.scope import Reach
from skill_evals.changes.sparse import refuse_sparse_checkout
from skill_evals.changes.workflow_change import RunContext, WorkflowChange, compare_workflows
from skill_evals.changes.workflows import Workflows
from skill_evals.core.errors import HaltError, InputError, MissingKeyError
from skill_evals.core.facts import Code, Fact
from skill_evals.core.result import Result
from skill_evals.core.suite import MODES
from skill_evals.files.trees import CommitTree, FolderTree
from skill_evals.gate.decide import decide
from skill_evals.gate.evidence import Request
from skill_evals.pipeline.gate_plan import plan_check
from skill_evals.pipeline.loop import run_check
from skill_evals.pipeline.project import Project
from skill_evals.pipeline.readiness import check_ready
from skill_evals.pipeline.recording import build_report
from skill_evals.pipeline.replay import red_memories
from skill_evals.pipeline.suite_run import SuiteRun
from skill_evals.store.report_size import dump_within_limit
from skill_evals.store.results import report_name

if TYPE_CHECKING:
    from skill_evals.pipeline.estimates.preview import Preview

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
    from skill_evals.pipeline.estimates.preview import preview_run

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
    answer = decide(run.plan.rules, run.evidence)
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
