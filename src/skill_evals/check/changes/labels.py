"""What a change does to a suite's labels, and to the criteria that they are about."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product

from skill_evals.check.changes.lineage import match_suites
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.labels import Label, criterion_key
from skill_evals.domain.suite import Fixture, Suite
from skill_evals.fixtures.labels import criteria_of, labelled_check
from skill_evals.suites.repository import Repository


def under_base_labels(head: Repository, base: Repository) -> Repository:
    """The head, with only the base's labels overruling the judge.

    A new label could pass the change's own failure, or fail the base's answer and so hide a regression.
    """
    ancestors = match_suites(head.suites, base.suites)
    suites = [suite.overruled_by(ancestors[suite].labels if suite in ancestors else ()) for suite in head.suites]
    return replace(head, suites=tuple(suites))


class LabelChange:
    """The base's labels beside the head's. `earlier` maps a fixture's name to its ancestor in `old`."""

    def __init__(self, suite: Suite, old: Suite, earlier: Mapping[str, Fixture]) -> None:
        self._suite = suite
        self._old = old
        self._criteria = criteria_of(suite.fixtures)
        self._meets_now = {label.key: label.meets for label in suite.labels}
        edited = [(earlier[each.name], each) for each in suite.fixtures if old.labels and each.name in earlier]
        self._rewordings = {before.name: _rewordings(before, after) for before, after in edited}

    @property
    def pending(self) -> int:
        """How many labels the change adds or flips."""
        return len(set(self._suite.labels) - set(self._old.labels))

    def to_score(self, *, judge_changed: bool) -> Iterator[tuple[Label, Label]]:
        """Each of the base's labels that would be judged differently, as it was and in today's words."""
        for label in self._old.labels:
            if reworded := self._reworded(label):
                # Removing or flipping its labels is how an author says that a criterion means something else now.
                if self._says_now(label) == label.meets:
                    yield label, reworded
            elif judge_changed and criterion_key(label.criterion) in self._criteria:
                yield label, label

    def loosened(self) -> Iterator[Fact]:
        counts: Counter[tuple[Code, str]] = Counter()
        for label in self._old.labels:
            meets = self._says_now(label)
            if meets != label.meets:
                counts[Code.LABELS_REMOVED if meets is None else Code.LABELS_FLIPPED, label.criterion] += 1
        for (code, criterion), count in counts.items():
            yield Fact.of(code, suite=self._suite.name, criterion=criterion, count=count)

    def _says_now(self, label: Label) -> bool | None:
        """What the head's copy of a label says, under its criterion's new words or its old ones."""
        today = self._reworded(label) or label
        return self._meets_now.get(today.key, self._meets_now.get(label.key))

    def _reworded(self, label: Label) -> Label | None:
        criterion = criterion_key(label.criterion)
        found = labelled_check(label, self._old.fixtures)
        if found and found[0].name in self._rewordings:
            candidates = [self._rewordings[found[0].name]]
        elif criterion in self._criteria:
            return None
        else:
            candidates = list(self._rewordings.values())
        return next((replace(label, criterion=each[criterion]) for each in candidates if criterion in each), None)


def _rewordings(before: Fixture, after: Fixture) -> dict[str, str]:
    """The new words of the criteria that a fixture lost, by their keys. The most alike are paired first."""
    old = criteria_of([before])
    lost = sorted(old - criteria_of([after]))
    judged = [str(check.value) for check in after.assertions if check.type == "judge"]
    gained = [criterion for criterion in judged if criterion_key(criterion) not in old]
    paired: dict[str, str] = {}
    for key, criterion in sorted(product(lost, gained), key=lambda pair: -SequenceMatcher(None, *pair).ratio()):
        if key not in paired and criterion not in paired.values():
            paired[key] = criterion
    return paired
