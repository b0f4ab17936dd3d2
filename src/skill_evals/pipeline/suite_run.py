"""One suite while it runs: turns the gate's requests into trials, and trials into evidence."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from skill_evals.agents.agent import Task
from skill_evals.core.errors import HaltError, SkillDroppedError, TrialError, UnknownModelError
from skill_evals.core.suite import WITH, WITHOUT, Fixture, Mode
from skill_evals.core.transcript import Sample, Transcript, Trial
from skill_evals.gate.evidence import Observed, Request, Series
from skill_evals.grading.grade import grade
from skill_evals.grading.judge import RememberingJudge
from skill_evals.pipeline.plan import SuitePlan, Version
from skill_evals.pipeline.stock import NO_ANSWER, Stock, Stored
from skill_evals.store.cache import Cache
from skill_evals.trials.caller import Caller

NOT_RECORDED = "no answer is on record"
_TRIES_OF_THE_OLD_MODEL = 3


@dataclass(frozen=True)
class Job:
    run: "SuiteRun"
    fixture: Fixture
    series: Series
    slot: int
    stored: Stored | None

    @property
    def mode(self) -> Mode:
        return WITHOUT if self.series == WITHOUT else WITH

    @property
    def is_pair(self) -> bool:
        return self.series in ("base", "head")

    @property
    def checks_routing_only(self) -> bool:
        plan = self.run.plan
        return plan.routing_only and not self.is_pair and self.fixture.name not in plan.answers_needed

    @property
    def work(self) -> Literal["reuse", "route", "call"]:
        if self.stored and self.stored.routed:
            return "reuse"
        return "route" if self.stored or self.checks_routing_only else "call"


class SuiteRun:
    def __init__(self, plan: SuitePlan, cache: Cache | None, caller: Caller) -> None:
        self.plan = plan
        self.stock = Stock(plan, cache)
        self.evidence = {fixture.name: Observed() for fixture in plan.fixtures}
        self.trials: dict[tuple[str, Series], list[Trial]] = defaultdict(list)
        self.reused = self.fresh = 0
        self.used_recorded = False
        self.base_model_retired = False
        self._fixtures = {fixture.name: fixture for fixture in plan.fixtures}
        self._caller = caller

    def jobs(self, request: Request) -> list[Job]:
        fixture, series = self._fixtures[request.fixture], request.series
        slots = range(len(self.evidence[fixture.name].series(series)), request.total)
        return [Job(self, fixture, series, slot, self._stored(fixture, series, slot)) for slot in slots]

    def _stored(self, fixture: Fixture, series: Series, slot: int) -> Stored | None:
        if series == "with_skill" or series == "without_skill":
            return self.stock.slots(fixture, series).get(slot)
        if series == "head" and self.plan.recorded:
            # The author's repeats, after the trials that made this fixture a suspect.
            return self.stock.slots(fixture, WITH).get(slot + self.plan.rules.trials)
        return None

    def record(self, job: Job, trial: Trial) -> None:
        """Jobs are recorded in the order of their slots, so the evidence never depends on timing."""
        seen = self.evidence[job.fixture.name]
        self.trials[job.fixture.name, job.series].append(trial)
        if trial.status == "error":
            seen.stuck.add(job.series)
            return
        seen.series(job.series).append(trial.status != "fail")
        reused = bool(job.stored and trial.sample and job.stored.sample.transcript is trial.sample.transcript)
        self.reused += reused
        self.fresh += job.work != "reuse"
        self.used_recorded |= bool(job.stored and job.stored.recorded)

    def perform(self, job: Job) -> Trial:
        """Runs on a worker thread."""
        try:
            return self._perform(job)
        except HaltError as error:
            self._caller.meter.stop(error)
            return Trial("error", error=self._caller.tidy(str(self._caller.meter.halt)))
        except TrialError as error:
            # A skill that the agent drops at the base must not block the change that repairs it.
            if job.series == "base" and isinstance(error, SkillDroppedError):
                return Trial("fail")
            return Trial("error", error=self._caller.tidy(str(error)))

    def _perform(self, job: Job) -> Trial:
        head = self.plan.head
        version = self.plan.base if job.series == "base" and self.plan.base else head
        sample = job.stored.sample if job.stored and job.stored.routed else self._sample(job, version)
        if job.checks_routing_only and self._routes_as_before(job, sample):
            return Trial("skip", sample)
        ask = None if self.plan.recorded else partial(self._caller.answer, head.judge, judging=head.settings)
        judge = RememberingJudge(head.judge_identity, sample.judgements, ask)
        try:
            trial = grade(job.fixture, job.mode, version.suite.skill.name, sample.transcript, judge)
        finally:
            if not job.is_pair and judge.used.keys() - sample.judgements.keys():
                judged = replace(sample, judgements={**sample.judgements, **judge.used})
                self.stock.keep(job.fixture, job.mode, job.slot, judged)
        sample = replace(sample, judgements=judge.used)
        return replace(trial, sample=sample, error=self._caller.tidy(trial.error))

    def _sample(self, job: Job, version: Version) -> Sample:
        if self.plan.recorded:
            raise TrialError(NOT_RECORDED)
        fixture, conditions = job.fixture, version.conditions[job.mode]
        task = Task(
            fixture.prompt, conditions.skills, conditions.persona, fixture.files, fixture.staged, conditions.subject
        )
        expected = self._expected_skills(job) if job.work == "route" else None
        transcript = self._call(version, task, expected)
        if job.stored and (transcript is None or _loaded(transcript) == expected is not None):
            sample = job.stored.sample
        elif transcript is None:
            sample = Sample(Transcript(skills_loaded=tuple(sorted(expected or ()))), NO_ANSWER)
        else:
            sample = Sample(transcript, conditions.answer(fixture, transcript))
        # A cut answer may turn out to be an error, which a later run must be free to try again.
        if not job.is_pair and not (sample.transcript.truncated and self._is_undecided(job, sample)):
            self.stock.keep(fixture, job.mode, job.slot, sample)
        return sample

    def _is_undecided(self, job: Job, sample: Sample) -> bool:
        skill = self.plan.suite.skill.name
        return grade(job.fixture, job.mode, skill, sample.transcript, RememberingJudge("", {})).status == "error"

    def _call(self, version: Version, task: Task, expected: frozenset[str] | None) -> Transcript | None:
        head = self.plan.head.settings
        if version.settings.model != head.model and not self.base_model_retired:
            for _ in range(_TRIES_OF_THE_OLD_MODEL):
                with suppress(UnknownModelError):
                    return self._caller.probe(version.settings, task, expected)
            # A team often moves because the old model is gone. That must not block the move.
            self.base_model_retired = True
        settings = version.settings if version is self.plan.head else replace(version.settings, model=head.model)
        return self._caller.probe(settings, task, expected)

    def _expected_skills(self, job: Job) -> frozenset[str] | None:
        return _loaded(job.stored.sample.transcript) if job.stored else self._skills_before(job.fixture)

    def _skills_before(self, fixture: Fixture) -> frozenset[str] | None:
        """A trial that was routed wrongly is no standard, or repeating its mistake would pass."""
        detail, subject = self.plan.baseline.detail(fixture), self.plan.suite.skill
        for trial in detail.trials if detail else ():
            loaded = _loaded(trial.sample.transcript) if trial.sample else None
            if loaded is None or subject.is_agent or (subject.name in loaded) != fixture.must_not_fire:
                return loaded
        return frozenset(subject.preloads if subject.is_agent or fixture.must_not_fire else (subject.name,))

    def _routes_as_before(self, job: Job, sample: Sample) -> bool:
        loaded = _loaded(sample.transcript)
        return sample.fingerprint == NO_ANSWER or (loaded is not None and loaded == self._skills_before(job.fixture))


def _loaded(transcript: Transcript) -> frozenset[str] | None:
    return None if transcript.skills_loaded is None else frozenset(transcript.skills_loaded)
