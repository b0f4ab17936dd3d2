"""Asks a suite's judge about labelled answers, and counts where it disagrees with the labels."""

from collections.abc import Sequence
from dataclasses import dataclass

from skill_evals.agents.agent import Task
from skill_evals.domain.errors import HaltError, TrialError, UnknownModelError
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.labels import Label
from skill_evals.domain.spending import Account
from skill_evals.domain.suite import WITH
from skill_evals.domain.text import digest
from skill_evals.domain.transcript import Finding, Sample, Transcript
from skill_evals.engine.arm import Version
from skill_evals.engine.loop import Engine, workers
from skill_evals.engine.model_watch import ModelWatch
from skill_evals.engine.runner import noting
from skill_evals.grading.judge_labels import ask_about
from skill_evals.grading.judge_prompts import verdict_key
from skill_evals.stats.error_rates import ErrorRate
from skill_evals.store.baseline import Baseline
from skill_evals.store.cache import Entry


@dataclass(frozen=True)
class Judged:
    """A label beside the judge's own verdict. Where it gave none, `passed` is None and `reason` says why."""

    label: Label
    passed: bool | None
    reason: str
    reused: bool = False

    @property
    def is_wrong(self) -> bool:
        return self.passed is not None and self.passed != self.label.meets


@dataclass(frozen=True)
class JudgeScore:
    """What one judge said of some labels, in their order."""

    judged: tuple[Judged, ...] = ()

    @property
    def false_passes(self) -> ErrorRate:
        """Of the answers that do not meet their criterion, those that the judge passed."""
        return self._errors(meets=False)

    @property
    def false_fails(self) -> ErrorRate:
        """Of the answers that meet their criterion, those that the judge failed."""
        return self._errors(meets=True)

    @property
    def disagreements(self) -> list[Judged]:
        return [each for each in self.judged if each.is_wrong]

    @property
    def undecided(self) -> list[Judged]:
        return [each for each in self.judged if each.passed is None]

    @property
    def is_good(self) -> bool:
        """Whether both kinds of error are shown to be rare. A label with no verdict could hide one."""
        return self.false_passes.is_good and self.false_fails.is_good and not self.undecided

    def _errors(self, *, meets: bool) -> ErrorRate:
        decided = [each for each in self.judged if each.label.meets == meets and each.passed is not None]
        return ErrorRate(sum(each.is_wrong for each in decided), len(decided))


class JudgeScorer:
    """Scores the judge of one version of a suite. Its calls are metered, and its verdicts are kept in the cache.

    A run's stored verdicts are not used, since they had a part in choosing what was labelled. Each `attempt` has
    verdicts of its own. A judge that `may_be_retired` halts nothing if it is, and sets `is_retired`.
    """

    def __init__(self, version: Version, engine: Engine, attempt: int = 0, *, may_be_retired: bool = False) -> None:
        self.is_retired = False
        self._may_be_retired = may_be_retired
        self._attempt = attempt
        self._version = version
        self._engine = engine
        self._suite = version.suite.name
        self._arm = version.arms[WITH]
        self._watch = ModelWatch(version, Baseline(None, version.settings, {}), engine.cache, engine.caller)

    def score(self, labels: Sequence[Label]) -> JudgeScore:
        """Asks about each label that has no verdict in the cache. A spent budget leaves the rest undecided."""
        judged = {label: found for label in labels if (found := self._cached(label))}
        by_evidence: dict[str, list[Label]] = {}
        for label in labels:
            if label not in judged:
                by_evidence.setdefault(label.evidence, []).append(label)
        self._engine.progress.expect(len(by_evidence))
        with workers(self._engine.concurrency) as pool:
            for group in pool.map(self._judge_one_answer, by_evidence.values()):
                judged |= {each.label: each for each in group}
                if not self._engine.caller.meter.halt:
                    self._engine.progress.advance(Fact.of(Code.JUDGING_LABEL, suite=self._suite))
        return JudgeScore(tuple(judged[label] for label in labels))

    def stored(self, labels: Sequence[Label]) -> JudgeScore:
        """The score as far as the cache holds it, with no call."""
        return JudgeScore(tuple(self._cached(each) or Judged(each, None, "it was not asked") for each in labels))

    def _judge_one_answer(self, labels: Sequence[Label]) -> list[Judged]:
        verdicts: dict[str, Finding] = {}
        judged = []
        for label in labels:
            try:
                if label.criterion not in verdicts:
                    verdicts = self._ask(label) | verdicts
                judged.append(Judged(label, verdicts[label.criterion].passed, verdicts[label.criterion].reason))
            except (HaltError, TrialError) as error:
                if self._may_be_retired and isinstance(error, UnknownModelError):
                    self.is_retired = True
                elif isinstance(error, HaltError):
                    self._engine.caller.halts.halt(error, self._suite)
                judged.append(Judged(label, None, self._engine.caller.tidy(str(error))))
        return judged

    def _ask(self, label: Label) -> dict[str, Finding]:
        caller = self._engine.caller
        replies: list[Transcript] = []

        def ask(task: Task) -> Transcript:
            return caller.answer(self._version.judge, task, self._version.settings, suite=self._suite)

        with caller.meter.charging(Account(self._suite, "judge")):
            verdicts = ask_about(label, self._version.suite.fixtures, noting(ask, replies), caller.redact.scan)
        for criterion, verdict in verdicts.items():
            self._keep(self._key(criterion, label), verdict, replies[-1].model)
        return verdicts

    def _key(self, criterion: str, label: Label) -> str:
        return digest(
            "label", verdict_key(self._version.agents.identity(self._version.judge), criterion, label.evidence)
        )

    def _keep(self, key: str, verdict: Finding, model: str) -> None:
        if cache := self._engine.cache:
            sample = Sample(Transcript(), judgements={key: verdict}, judge=self._arm.judge_responder, judge_model=model)
            cache.put(self._suite, key, Entry(self._attempt, "", sample))

    def _cached(self, label: Label) -> Judged | None:
        if self._engine.cache is None or not self._arm.reuses:
            return None
        key = self._key(label.criterion, label)
        for entry in reversed(self._engine.cache.get(self._suite, key)):
            sample = self._watch.standing.usable(self._arm, entry.sample)
            if sample and entry.slot == self._attempt and (verdict := sample.judgements.get(key)):
                return Judged(label, verdict.passed, verdict.reason, reused=True)
        return None
