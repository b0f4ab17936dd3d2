"""One suite's trials with sections of its subject removed: turns the method's requests into trials and evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from skill_evals.coverage.findings import Section
from skill_evals.coverage.method.evidence import CheckPasses, Removal, RemovalSurvey, Sections
from skill_evals.coverage.method.steps import next_removals
from skill_evals.coverage.sections import without_sections
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.score import Score
from skill_evals.domain.spending import Account
from skill_evals.domain.suite import WITH
from skill_evals.domain.transcript import Trial
from skill_evals.engine.answers.live import LiveAnswers
from skill_evals.engine.answers.reused import ReusedAnswers
from skill_evals.engine.fixture_results import load_score
from skill_evals.engine.loop import Engine
from skill_evals.engine.model_watch import ModelWatch
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.planned_trial import Lane, PlannedTrial
from skill_evals.engine.runner import JudgeAccess, TrialRunner
from skill_evals.store.baseline import Baseline


@dataclass(frozen=True)
class RemovalTrial:
    """A planned trial of the subject without the `removed` sections."""

    removed: Sections
    planned: PlannedTrial


class RemovalRun:
    """The removals of one suite so far. Each set of removed sections is an arm."""

    def __init__(self, plan: PlannedSuite, sections: Sequence[Section], engine: Engine) -> None:
        self.plan = plan
        self.sections = sections
        # Whether a skill loads is decided by its front matter, which is never removed.
        self.fixtures = {fixture.name: fixture for fixture in plan.fixtures if fixture.in_delta}
        checks = {
            name: list(dict.fromkeys(check.key for check in fixture.assertions if check.type != "triggered"))
            for name, fixture in self.fixtures.items()
        }
        self.survey = RemovalSurvey(len(sections), checks, plan.head.settings.deterministic)
        self.evidence: dict[str, dict[Sections, list[CheckPasses]]] = {name: {} for name in self.fixtures}
        # The fixtures that can get no more trials, each with the reason.
        self.errors: dict[str, str] = {}
        self._graded: list[Trial] = []
        self._engine = engine
        self._lanes: dict[Sections, Lane] = {}
        # Against a report's old answers, the model's drift would be put down to whichever section was removed.
        self._no_reports = Baseline(None, plan.head.settings, {})
        self._watch = ModelWatch(plan.head, self._no_reports, engine.cache, engine.caller)

    @property
    def trials(self) -> int:
        return len(self._graded)

    @property
    def loads(self) -> Score:
        """The trials in which the agent loaded the subject. It is empty for a subject that is always there."""
        subject = self.plan.suite.skill
        return load_score([trial.transcript for trial in self._graded], subject.name) if subject.is_skill else Score()

    @property
    def reused(self) -> int:
        return sum(trial.origin != "called" for trial in self._graded)

    def next_trials(self) -> list[RemovalTrial]:
        """The next round, which is empty once the method asks for no more."""
        if self._watch.review({WITH: self._graded}):
            self._start_over()
        removals = next_removals(self.survey, self.evidence, self.errors)
        return [trial for removal in removals for trial in self._trials_for(removal)]

    def _start_over(self) -> None:
        """The old model's answers would put its differences down to a section. The new one's are in the cache."""
        self.evidence = {name: {} for name in self.fixtures}
        self._graded, self._lanes = [], {}

    def _trials_for(self, removal: Removal) -> list[RemovalTrial]:
        lane, fixture, removed = self._lane(removal.removed), self.fixtures[removal.fixture], removal.removed
        label = Fact.of(Code.REMOVAL_TRIAL, suite=self.plan.suite.name, fixture=fixture.name, count=len(removed))
        done = len(self.evidence[fixture.name].get(removed, ()))
        return [RemovalTrial(removed, lane.plan(fixture, slot, label)) for slot in range(done, removal.total)]

    def record(self, job: RemovalTrial, trial: Trial) -> None:
        self._watch.hear(trial)
        fixture = job.planned.fixture.name
        if trial.status == "error":
            self.errors.setdefault(fixture, trial.error)
        else:
            self.evidence[fixture].setdefault(job.removed, []).append(trial.checks)
            self._graded.append(trial)

    def _lane(self, removed: Sections) -> Lane:
        if removed not in self._lanes:
            whole, caller = self.plan.head.arms[WITH], self._engine.caller
            arm = whole.variant(without_sections(whole.subject, [self.sections[number] for number in removed]))
            answers = ReusedAnswers(LiveAnswers(caller), self._no_reports, self._engine.cache, self._watch.standing)
            runner = TrialRunner(answers, JudgeAccess(arm.judge, self._watch.ask_judge), caller)
            self._lanes[removed] = Lane(arm, runner, Account(arm.suite, "answer"))
        return self._lanes[removed]
