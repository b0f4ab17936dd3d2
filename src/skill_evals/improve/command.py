"""The use case `improve`: names a weakness, tries edits, and offers one only if it is shown to help."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from skill_evals.agents.agent import Task
from skill_evals.check.command import run_check
from skill_evals.check.plan import plan_check
from skill_evals.domain.errors import HaltError, TrialError
from skill_evals.domain.result import Result
from skill_evals.domain.suite import BundledFile, Subject
from skill_evals.domain.text import digest, one_line, plural
from skill_evals.drafts.asking import ask_for_drafts
from skill_evals.engine.project import Project
from skill_evals.engine.ready.readiness import check_ready
from skill_evals.files.overlay import OverlayTree
from skill_evals.improve.attempts import count_attempt
from skill_evals.improve.edits import read_edits
from skill_evals.improve.expected import expected_values
from skill_evals.improve.findings import Ending, Findings
from skill_evals.improve.method import FEWEST_TASKS, broken_checks, confirm, race
from skill_evals.improve.patch import FileChange, addition_to, edit_of, render_patch
from skill_evals.improve.plan import ImprovePlan
from skill_evals.improve.requests import edits_request, tasks_request
from skill_evals.improve.tasks import Mould, mould_for
from skill_evals.improve.text import weakness_sentence
from skill_evals.improve.trials import Trials
from skill_evals.improve.weakness import Survey, Weakness, find_weaknesses, steady_checks, take_survey

_REQUESTS_FOR_TASKS = 2


def improve_subject(project: Project, plan: ImprovePlan, tell: Callable[[str], None]) -> Findings:
    """`tell` hears of each step as it begins. No file of the project is changed."""
    check_ready(project, plan.own)
    trials = Trials(plan)
    search = _Search(project, plan, trials, tell)
    found = search.found
    try:
        found.ending = search.run()
    except (HaltError, TrialError) as error:
        found.ending = Ending.CAP_SPENT if plan.engine.caller.meter.stopped else Ending.HALTED
        found.halt = one_line(plan.engine.caller.tidy(str(error)), 400)
    found.result = replace(plan.engine.result_of(plan.own, (), ()), reused=trials.reused)
    return found


class _Search:
    """The steps of one run, each of which may end it."""

    def __init__(self, project: Project, plan: ImprovePlan, trials: Trials, tell: Callable[[str], None]) -> None:
        self._project = project
        self._plan = plan
        self._trials = trials
        self._tell = tell
        self._expected = expected_values(plan.subject, plan.old_fixtures)
        self.found = Findings(subject=plan.subject, suites=frozenset(plan.suites), result=plan.own.outline)

    def run(self) -> Ending:
        subject = self._plan.subject
        survey = take_survey(self._plan.fixtures, self._trials.recall)
        weaknesses = find_weaknesses(subject, survey)
        for weakness in weaknesses:
            if mould := mould_for(subject, weakness, self._project.tree, self._expected):
                self.found.weakness = weakness
                return self._mend(weakness, mould, survey)
        if weaknesses:
            self.found.weakness = weaknesses[0]
            return Ending.CANNOT_DRAFT
        failed = [trial for trials in survey.values() for trial in trials if trial.status == "fail"]
        return Ending.SET_UP_FAILS if any(trial.transcript.obstacles for trial in failed) else Ending.NOTHING_FAILS

    def _mend(self, weakness: Weakness, mould: Mould, survey: Survey) -> Ending:
        plan, found = self._plan, self.found
        self._tell(f"{weakness_sentence(weakness)} Asking for new tasks of that kind.")
        self._draft_tasks(weakness, mould)
        if len(found.tasks) < FEWEST_TASKS:
            return Ending.TOO_FEW_TASKS

        self._tell(f"Got {plural(len(found.tasks), 'new task')}. Asking for edits.")
        variants = self._propose(weakness)
        if not variants:
            return Ending.NO_EDITS

        self._tell(f"Racing {plural(len(variants), 'edit')}.")
        run = partial(self._trials.run, variants)
        edit = race(weakness, len(variants), run)
        if edit is None:
            return Ending.NONE_AHEAD

        self._tell(f"Confirming edit {edit + 1} on the new tasks.")
        found.finalist, tasks = variants[edit], [task.runs for task in found.tasks]
        mark = digest(found.finalist.text, [(each.fixture.digest, each.fixture.assertions[0].key) for each in tasks])
        found.attempt = count_attempt(self._project, plan.subject, mark, exact=weakness.worst.exact)
        found.confirmation = confirm(edit, tasks, run, found.attempt, digest(mark, found.attempt))
        if not found.confirmation.is_shown:
            return Ending.NOT_CONFIRMED

        self._tell("Trying the checks that pass today.")
        found.broken = broken_checks(edit, steady_checks(survey), run)
        if found.broken:
            return Ending.BREAKS_A_CHECK

        self._tell("Running the gate on the patch.")
        changes = [edit_of(self._project, plan.subject, found.finalist.text)]
        if drafts := [task.written for task in found.added]:
            changes.append(addition_to(self._project, plan.suites[weakness.worst.suite].suite, drafts))
        found.gate = self._gate(changes)
        if found.gate.verdict != "pass":
            return Ending.GATE_REFUSES
        found.patch = render_patch(changes, self._project.prefix)
        return Ending.OFFERED

    def _ask(self, weakness: Weakness, task: Task) -> str:
        suite = weakness.worst.suite
        return ask_for_drafts(self._plan.engine.caller, self._plan.suites[suite].head.settings, suite, task)

    def _draft_tasks(self, weakness: Weakness, mould: Mould) -> None:
        for _ in range(_REQUESTS_FOR_TASKS):
            taken = [task.runs.fixture.prompt for task in self.found.tasks]
            request = tasks_request(self._plan.subject, weakness, taken, with_values=mould.takes_values)
            self.found.tasks = mould.tasks_in(self._ask(weakness, request), self.found.tasks, self._plan.old_fixtures)
            # The same request again would teach nothing.
            if not 0 < len(self.found.tasks) < FEWEST_TASKS:
                return

    def _propose(self, weakness: Weakness) -> Sequence[Subject]:
        subject, fixtures = self._plan.subject, self._plan.old_fixtures
        reply = self._ask(weakness, edits_request(subject, weakness))
        proposals = read_edits(subject, reply, fixtures, self._expected, of_description=weakness.is_routing)
        self.found.edits, self.found.refused = len(proposals.variants), proposals.refused
        return proposals.variants

    def _gate(self, changes: Sequence[FileChange]) -> Result:
        """What `check` will say once the patch is applied."""
        project, plan = self._project, self._plan
        files = {each.path: BundledFile(partial(bytes, each.new), _is_executable(project, each)) for each in changes}
        gate = plan_check(project.loader.load(OverlayTree(project.tree, files)), plan.base, (), plan.agents)
        # Without sides, nothing is spent on finding the hunk behind a red.
        gate = replace(gate, suites=tuple(replace(suite, sides=None) for suite in gate.suites))
        result, _ = run_check(gate, plan.engine)
        if result.verdict == "not_evaluated" and (halt := plan.engine.caller.meter.halt):
            raise halt
        return result


def _is_executable(project: Project, change: FileChange) -> bool:
    return change.old is not None and project.tree.is_executable(change.path)
