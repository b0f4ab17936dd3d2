"""Results and reports, which held sentences where they now hold facts."""

from dataclasses import replace
from typing import Self, cast

from skill_evals.authoring import compare as authoring_compare
from skill_evals.authoring.compare import Comparison
from skill_evals.core.facts import Fact
from skill_evals.core.result import Result, Score
from skill_evals.core.transcript import Failure, Sample, Status, Transcript, Trial
from skill_evals.released.adapters.shapes import OldConstructor
from skill_evals.reports.sentences import say
from skill_evals.store.report import Report, report_delta

_NOTHING_SAID = Transcript()


class Answer(Trial, metaclass=OldConstructor):
    """A trial, given by its transcript."""

    def __new__(
        cls, status: Status, transcript: Transcript = _NOTHING_SAID, failures: tuple[Failure, ...] = (), error: str = ""
    ) -> Self:
        return cast(Self, Trial(status, Sample(transcript), failures, error))


class Sentence(Fact):
    """A fact that prints as its sentence."""

    def __str__(self) -> str:
        return say(self)


def in_words(result: Result) -> Result:
    """The result with a sentence in place of each fact."""
    skills = tuple(
        replace(skill, notes=tuple(map(say, skill.notes)), unevaluated=say(skill.unevaluated))
        for skill in result.skills
    )
    return replace(result, skills=skills, loosened=tuple(map(say, result.loosened)), gaps=tuple(map(say, result.gaps)))


def compare(old: Report, new: Report) -> Comparison:
    comparison = authoring_compare.compare(old, new)
    return replace(comparison, warning=say(comparison.warning))


def delta_between(with_skill: Report, without_skill: Report) -> tuple[Score, Score] | None:
    delta = report_delta(with_skill, without_skill)
    if delta is None:
        return None
    return delta.with_skill, delta.without_skill
