"""Which stored answers and verdicts come from what would answer today.

A server and a program's version are known before any call. The model behind a name shows only in the replies.
"""

from collections.abc import Set
from dataclasses import dataclass, field, replace

from skill_evals.domain.suite import Fixture
from skill_evals.domain.transcript import Responder, Sample
from skill_evals.engine.arm import Arm
from skill_evals.grading.grade import can_be_graded
from skill_evals.store.baseline import Baseline
from skill_evals.store.cache import Entry


@dataclass
class Succession:
    """The models behind one configured name: those that replies have named in this run, and those that are gone.

    A model that has replied is never retired again, so a gateway that names several in turn costs each stored answer
    at most once.
    """

    retired: frozenset[str] = frozenset()
    heard: set[str] = field(default_factory=set)

    def hear(self, model: str) -> None:
        if model:
            self.heard.add(model)

    def review(self, with_skill: Set[str], without_skill: Set[str], on_record: Set[str]) -> bool:
        """Takes the models of each mode's trials so far, and of the reports. Returns whether `retired` changed."""
        before = self.retired
        if self.heard:
            self.retired = before.union(with_skill, without_skill, on_record) - self.heard
        elif with_skill and without_skill and with_skill.isdisjoint(without_skill):
            # One of the two is not today's, and only a new reply can tell which.
            self.retired = before.union(with_skill, without_skill)
        return self.retired != before


@dataclass(frozen=True)
class Standing:
    """Sorts one suite's stored answers by who gave them. What an answer does not say about that is not compared."""

    models: Succession = field(default_factory=Succession)
    judges: Succession = field(default_factory=Succession)

    def usable(self, arm: Arm, sample: Sample) -> Sample | None:
        """The answer if it stands, less its verdicts if another judge gave them."""
        if sample.transcript.model in self.models.retired or not sample.responder.agrees_with(arm.responder):
            return None
        if sample.judge_model in self.judges.retired or not sample.judge.agrees_with(arm.judge_responder):
            return replace(sample, judgements={}, judge=Responder(), judge_model="")
        return sample

    def is_outdated(self, sample: Sample) -> bool:
        """Whether a model that is gone gave the answer or its verdicts."""
        return sample.transcript.model in self.models.retired or sample.judge_model in self.judges.retired

    def in_report(self, reports: Baseline, arm: Arm, fixture: Fixture) -> dict[int, Entry]:
        """The answers of a report that still stand for this arm, by slot."""
        detail = reports.detail(fixture, arm.mode)
        if detail is None or not arm.reuses:
            return {}
        stored = reports.standing(fixture, arm.conditions, arm.judge)
        samples = [usable for sample in stored if (usable := self.usable(arm, sample))]
        if len(samples) < len(stored):
            return {}
        if samples != stored:
            # A tallied trial has no answer that today's judge could grade.
            samples = [sample for sample in samples if not sample.tallied]
            if not all(can_be_graded(fixture, sample, arm.judge) for sample in samples):
                return {}
        return {slot: Entry(slot, detail.fingerprint.routing, sample) for slot, sample in enumerate(samples)}


def has_other_responder(reports: Baseline, arm: Arm) -> bool:
    """Whether another server, or another version of a program, gave the recorded answers or their verdicts."""
    report, standing = reports.report(), Standing()
    details = report.details if report else ()
    return any(standing.usable(arm, sample) != sample for detail in details for sample in detail.samples)
