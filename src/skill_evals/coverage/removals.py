"""One suite's trials with sections of its subject removed: turns the method's requests into trials and evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skill_evals.coverage.findings import Section
from skill_evals.coverage.method.evidence import CheckPasses, Removal, Sections, Survey
from skill_evals.coverage.method.steps import next_removals
from skill_evals.coverage.sections import without_sections
from skill_evals.domain.score import Score
from skill_evals.domain.suite import WITH
from skill_evals.domain.transcript import Transcript, Trial
from skill_evals.engine.answers.standing import Standing
from skill_evals.engine.fixture_results import load_score
from skill_evals.engine.loop import Engine
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.suite_run import PlannedTrial, SuiteRun
from skill_evals.stats.evidence import Request
from skill_evals.store.baseline import Baseline


@dataclass(frozen=True)
class RemovalTrial:
    """A planned trial of the subject without the `removed` sections."""

    removed: Sections
    planned: PlannedTrial


class RemovalRun:
    """The removals of one suite so far. Each set of removed sections is a run of its own variant of the suite."""

    def __init__(self, plan: PlannedSuite, sections: Sequence[Section], engine: Engine) -> None:
        self.plan = plan
        self.sections = sections
        # Whether a skill loads is decided by its front matter, which is never removed.
        self.fixtures = {fixture.name: fixture for fixture in plan.fixtures if fixture.in_delta}
        checks = {
            name: list(dict.fromkeys(check.key for check in fixture.assertions if check.type != "triggered"))
            for name, fixture in self.fixtures.items()
        }
        self.survey = Survey(len(sections), checks, plan.head.settings.deterministic)
        self.evidence: dict[str, dict[Sections, list[CheckPasses]]] = {name: {} for name in self.fixtures}
        # The fixtures that can get no more trials, each with the reason.
        self.errors: dict[str, str] = {}
        self._transcripts: list[Transcript] = []
        self._engine = engine
        self._variants: dict[Sections, SuiteRun] = {}
        self._standing: Standing | None = None

    @property
    def trials(self) -> int:
        return sum(len(results) for trials in self.evidence.values() for results in trials.values())

    @property
    def loads(self) -> Score:
        """The trials in which the agent loaded the subject. It is empty for a subject that is always there."""
        subject = self.plan.suite.skill
        return load_score(self._transcripts, subject.name) if subject.is_skill else Score()

    @property
    def variants(self) -> list[SuiteRun]:
        return list(self._variants.values())

    def next_trials(self) -> list[RemovalTrial]:
        """The next round, which is empty once the method asks for no more."""
        reviews = [variant.review_models() for variant in self.variants]
        if any(reviews):
            self._start_over()
        removals = next_removals(self.survey, self.evidence, self.errors)
        return [trial for removal in removals for trial in self.trials_for(removal)]

    def _start_over(self) -> None:
        """The old model's answers would put its differences down to a section. The new one's are in the cache."""
        self.evidence = {name: {} for name in self.fixtures}
        self._transcripts, self._variants = [], {}

    def trials_for(self, removal: Removal) -> list[RemovalTrial]:
        jobs = self._variant(removal.removed).jobs(Request(removal.fixture, WITH, removal.total))
        return [RemovalTrial(removal.removed, job) for job in jobs]

    def record(self, job: RemovalTrial, trial: Trial) -> None:
        job.planned.run.record(job.planned, trial)
        fixture = job.planned.fixture.name
        if trial.status == "error":
            self.errors.setdefault(fixture, trial.error)
        else:
            self.evidence[fixture].setdefault(job.removed, []).append(trial.checks)
            self._transcripts.append(trial.transcript)

    def _variant(self, removed: Sections) -> SuiteRun:
        if removed not in self._variants:
            head = self.plan.head
            subject = without_sections(head.suite.skill, [self.sections[number] for number in removed])
            # Against a report's old answers, the model's drift would be put down to whichever section was removed.
            no_reports = Baseline(None, head.settings, {})
            plan = replace(self.plan, head=head.variant(subject), baseline=no_reports)
            self._variants[removed] = SuiteRun(plan, self._engine.cache, self._engine.caller, self._standing)
            self._standing = self._variants[removed].standing
        return self._variants[removed]
