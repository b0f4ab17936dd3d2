"""Which question teaches most about a judge.

A false pass shows only on an answer that truly fails, and most answers are good. So the questions that are likely to
get a no come first, and the person's own replies correct the guess of which those are.
"""

from collections import Counter
from collections.abc import Hashable, Sequence

from skill_evals.domain.labels import Label
from skill_evals.review.questions import Question
from skill_evals.stats.error_rates import ErrorRate

# The first guess at the chance of a no, and how many replies that guess is worth.
_NO_IF_DOUBTFUL, _NO_OTHERWISE = 0.6, 0.15
_WEIGHT_OF_A_GUESS = 2
# A criterion that has never failed may be one that the judge cannot fail.
_WORTH_IF_NEVER_FAILED = 1.5
_NOS_FOR_EACH_YES = 3
_ENOUGH_NOS = ErrorRate().more_needed()


class Queue:
    """The questions of one suite that have no label yet."""

    def __init__(self, questions: Sequence[Question], labels: Sequence[Label]) -> None:
        self._open = {question.key: question for question in questions}
        self._ever_failed = {question.criterion for question in questions if question.failed_by_judge}
        self._asked: Counter[str] = Counter()
        self._replies: Counter[tuple[Hashable, bool]] = Counter()
        self.yes = self.no = 0
        for label in labels:
            self.add(label)

    def __len__(self) -> int:
        return len(self._open)

    @property
    def asked(self) -> int:
        return self._asked.total()

    def best(self) -> Question:
        # The key is a hash, so ties fall in an order that follows neither fixtures nor modes.
        return max(self._open.values(), key=lambda question: (self._worth(question), question.key))

    def add(self, label: Label) -> None:
        self.yes += label.meets
        self.no += not label.meets
        self._asked[label.criterion] += 1
        if question := self._open.pop(label.key, None):
            self._replies.update((group, label.meets) for group in self._groups(question))

    def skip(self, question: Question) -> None:
        self._asked[question.criterion] += 1
        del self._open[question.key]

    @property
    def _wants_a_yes(self) -> bool:
        """False fails show only on good answers, so some of those are needed too."""
        if self.no >= _ENOUGH_NOS:
            return self.yes < self.no
        return self.no >= (self.yes + 1) * _NOS_FOR_EACH_YES

    def _worth(self, question: Question) -> float:
        worth = self._chance_of_no(question)
        if self._wants_a_yes:
            worth = 1 - worth
        elif question.criterion not in self._ever_failed:
            worth *= _WORTH_IF_NEVER_FAILED
        return worth / (1 + self._asked[question.criterion])

    def _chance_of_no(self, question: Question) -> float:
        chance = _NO_IF_DOUBTFUL if question.is_doubtful else _NO_OTHERWISE
        for group in self._groups(question):
            no, yes = self._replies[group, False], self._replies[group, True]
            chance = (no + chance * _WEIGHT_OF_A_GUESS) / (no + yes + _WEIGHT_OF_A_GUESS)
        return chance

    def _groups(self, question: Question) -> tuple[Hashable, Hashable]:
        """The questions that are like this one: a wide group, then a narrow one."""
        has_failed = question.criterion in self._ever_failed
        return (question.is_doubtful, has_failed), (question.is_doubtful, question.criterion)
