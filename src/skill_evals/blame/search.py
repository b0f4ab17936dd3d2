"""The search for the hunks that broke some checks. Results go in, and the next trials or the causes come out.

    search = Search(hunks, broken, deterministic=False)
    while probes := search.next_probes():
        for probe in probes:
            search.record(probe, run(probe))
    causes = search.causes()

`causes` may be called at any point, and says only what the trials so far have shown.
"""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, log2
from typing import Literal, TypeVar

from skill_evals.blame.reverts import Broken, Hunks, Probe, Reverts
from skill_evals.domain.score import Score

# `alone`: one hunk that breaks the checks by itself. `together`: hunks that break them only when all are present.
# `undecided`: nothing is named; the hunks are the smallest set whose revert was shown to restore them, if any was.
SuspicionKind = Literal["alone", "together", "undecided"]
_KINDS: tuple[SuspicionKind, ...] = ("alone", "together", "undecided")

_T = TypeVar("_T")
# A part of the search: it yields each round's trials, and goes on once they are recorded.
_Steps = Generator[list[Probe], None, _T]


@dataclass(frozen=True)
class Effect:
    """A broken check, and its passes in fresh trials with the hunks `reverted`.

    These are the cause's hunks, with two exceptions. Where other causes break the same check, theirs are reverted too.
    Of hunks that act together, one is enough. In a change of one hunk, the score is the base's in the gate's pairs.
    """

    broken: Broken
    reverted: tuple[int, ...]
    score: Score


@dataclass(frozen=True)
class Suspicion:
    """Some hunks, in order, and the checks that they broke."""

    kind: SuspicionKind
    hunks: tuple[int, ...]
    effects: tuple[Effect, ...]


def expected_trials(hunks: int, fixtures: int, *, deterministic: bool = False) -> int:
    """About what it takes to name one culprit that broke checks of this many fixtures."""
    if hunks <= 1 or not fixtures:
        return 0
    halvings = ceil(log2(hunks))
    if deterministic:
        return halvings + 1 + fixtures
    return 2 * halvings + 5 + 5 * fixtures


def most_trials(hunks: int, fixtures: int, *, deterministic: bool = False) -> int:
    """The search never asks for more than this."""
    return 5 * expected_trials(hunks, fixtures, deterministic=deterministic)


class Search:
    """One search among the hunks 0 to `hunks` - 1."""

    def __init__(self, hunks: int, broken: Sequence[Broken], *, deterministic: bool = False) -> None:
        self._hunks = frozenset(range(hunks))
        self._broken = tuple(broken)
        self._seen = Reverts(deterministic=deterministic)
        self._trials_left = most_trials(hunks, len({each.fixture for each in broken}), deterministic=deterministic)
        self._slots: Counter[tuple[str, Hunks]] = Counter()
        self._confirming = False
        self._awaited: list[Probe] = []
        # For each check: the smallest revert shown to restore it, and once it is explained, the sets that break it.
        self._restoring: dict[Broken, Hunks] = {}
        self._breaking: dict[Broken, list[Hunks]] = {}
        if hunks == 1:
            self._restoring = dict.fromkeys(broken, self._hunks)
            self._breaking = {each: [self._hunks] for each in broken}
        self._rounds = self._search()

    def next_probes(self) -> list[Probe]:
        """The trials to run now, all at once, or none when the search is over. A probe stays until it is recorded."""
        if not self._awaited:
            self._awaited = next(self._rounds, [])[: self._trials_left]
            self._trials_left -= len(self._awaited)
            if not self._awaited:
                self._rounds = iter(())
        return list(self._awaited)

    def record(self, probe: Probe, results: Mapping[str, bool | None]) -> None:
        """Takes a trial's result for each check. A check that is missing or None was not decided by it."""
        self._awaited.remove(probe)
        for each in self._broken:
            if each.fixture == probe.fixture:
                self._seen.add(each, probe.reverted, passed=results.get(each.check), confirming=self._confirming)
                self._note_if_restored(each, probe.reverted)

    def causes(self) -> tuple[Suspicion, ...]:
        """What has been shown so far, named causes first. Every broken check is in at least one."""
        effects: dict[tuple[SuspicionKind, tuple[int, ...]], list[Effect]] = {}
        for each in self._broken:
            for kind, hunks in self._causes_of(each):
                effects.setdefault((kind, tuple(sorted(hunks))), []).append(self._effect(each))
        causes = [Suspicion(kind, hunks, tuple(found)) for (kind, hunks), found in effects.items()]
        return tuple(sorted(causes, key=lambda cause: (_KINDS.index(cause.kind), cause.hunks)))

    def _causes_of(self, broken: Broken) -> list[tuple[SuspicionKind, Hunks]]:
        if broken not in self._breaking:
            return [("undecided", self._restoring.get(broken, frozenset()))]
        return [("alone" if len(hunks) == 1 else "together", hunks) for hunks in self._breaking[broken]]

    def _effect(self, broken: Broken) -> Effect:
        reverted = self._restoring.get(broken, frozenset())
        score = broken.base if len(self._hunks) == 1 else self._seen.score(broken, reverted)
        return Effect(broken, tuple(sorted(reverted)), score)

    def _note_if_restored(self, broken: Broken, reverted: Hunks) -> None:
        if broken in self._breaking or not self._seen.restores(broken, reverted):
            return
        if broken not in self._restoring or len(reverted) < len(self._restoring[broken]):
            self._restoring[broken] = reverted

    def _search(self) -> Iterator[list[Probe]]:
        """Searches for the clearest check, tries its cure on all the others, and repeats with those that are left."""
        if len(self._hunks) <= 1:
            return
        waiting = sorted(filter(self._seen.can_tell, self._broken), key=self._seen.contrast, reverse=True)
        while waiting:
            lead = waiting.pop(0)
            cure = yield from self._smallest(lead, frozenset(), sorted(self._hunks), restoring=True)
            if cure is None:
                continue
            yield from self._explain(lead, cure)
            yield from self._confirm(waiting, cure)
            for each in waiting:
                if self._seen.restores(each, cure):
                    yield from self._explain(each, cure)
            waiting = [each for each in waiting if each not in self._breaking]

    def _explain(self, broken: Broken, cure: Hunks) -> _Steps[None]:
        """Finds out whether each hunk of a revert that restores the check breaks it alone, or with which others."""
        needed = yield from self._pruned(broken, cure, sorted(cure), restoring=True)
        if needed is None:
            return
        others = sorted(self._hunks - needed)
        breaking = []
        for hunk in sorted(needed):
            kept = yield from self._shared_cause(broken, hunk, needed)
            if kept is None:
                kept = yield from self._accomplices(broken, hunk, others)
            if kept is None:
                return
            breaking.append(kept)
        self._restoring[broken] = needed
        self._breaking[broken] = breaking

    def _shared_cause(self, broken: Broken, hunk: int, cure: Hunks) -> _Steps[Hunks | None]:
        """Another check's cause that holds this hunk, if each of its other hunks can take that place in the cure."""
        named = [hunks for found in self._breaking.values() for hunks in found if hunks & cure == {hunk}]
        if not named:
            return None
        for partner in sorted(named[0] - {hunk}):
            restored = yield from self._suffices(broken, (cure - {hunk}) | {partner}, restoring=True)
            if not restored:
                return None
        return named[0]

    def _accomplices(self, broken: Broken, hunk: int, others: Sequence[int]) -> _Steps[Hunks | None]:
        """The smallest set with this hunk that breaks the check when the rest of the change is reverted."""
        alone = frozenset({hunk})
        breaks_alone = yield from self._suffices(broken, alone, restoring=False)
        if breaks_alone is None:
            return None
        if breaks_alone:
            return alone
        found = yield from self._smallest(broken, alone, others, restoring=False)
        if found is None:
            return None
        # The hunk itself is tried too: if the others break the check without it, the trials contradict each other.
        needed = yield from self._pruned(broken, found, sorted(found), restoring=False)
        if needed is None or hunk not in needed:
            return None
        return needed

    def _smallest(self, broken: Broken, chosen: Hunks, pool: Sequence[int], *, restoring: bool) -> _Steps[Hunks | None]:
        """Adds hunks of the pool to those chosen until they suffice, finding the last one that is needed each time."""
        too_few = 0
        while too_few < len(pool):
            chain = [chosen.union(pool[: index + 1]) for index in range(too_few, len(pool))]
            found = yield from self._bisect(broken, chain, restoring=restoring)
            if found is None:
                return None
            last = too_few + found
            enough = yield from self._suffices(broken, chosen | {pool[last]}, restoring=restoring)
            if enough:
                return chosen | {pool[last]}
            # Either an earlier hunk is needed as well, or noise stopped the bisection too soon.
            needs_earlier = yield from self._suffices(broken, chain[found], restoring=restoring)
            if needs_earlier:
                chosen, pool, too_few = chosen | {pool[last]}, pool[:last], 0
            else:
                too_few = last + 1
        return None

    def _pruned(self, broken: Broken, chosen: Hunks, hunks: Sequence[int], *, restoring: bool) -> _Steps[Hunks | None]:
        """Drops each hunk that the chosen ones suffice without."""
        for hunk in hunks:
            if len(chosen) == 1:
                break
            spare = yield from self._suffices(broken, chosen - {hunk}, restoring=restoring)
            if spare is None:
                return None
            if spare:
                chosen -= {hunk}
        return chosen

    def _bisect(self, broken: Broken, chain: Sequence[Hunks], *, restoring: bool) -> _Steps[int | None]:
        """The index of the first set in a growing chain that seems to suffice."""
        versions = [self._reverted(chosen, restoring=restoring) for chosen in chain]
        while self._seen.can_tell(broken):
            index, located = self._seen.turning_point(broken, versions, to_passing=restoring)
            if located:
                return index
            self._confirming = False
            yield [self._probe(broken.fixture, versions[index])]
        return None

    def _suffices(self, broken: Broken, chosen: Hunks, *, restoring: bool) -> _Steps[bool | None]:
        """Whether reverting just these hunks restores the check or, if not `restoring`, keeping just them breaks it."""
        reverted = self._reverted(chosen, restoring=restoring)
        yield from self._confirm([broken], reverted)
        restored = self._seen.restores(broken, reverted)
        if restored is None:
            return None
        return restored == restoring

    def _reverted(self, chosen: Hunks, *, restoring: bool) -> Hunks:
        return chosen if restoring else self._hunks - chosen

    def _confirm(self, checks: Sequence[Broken], reverted: Hunks) -> _Steps[None]:
        """Runs fresh trials until they show of each check whether this revert restores it."""
        while True:
            lacking: dict[str, int] = {}
            for each in checks:
                if self._seen.can_tell(each) and self._seen.restores(each, reverted) is None:
                    trials = self._seen.trials_lacking(each, reverted)
                    lacking[each.fixture] = max(lacking.get(each.fixture, 0), trials)
            if not lacking:
                return
            self._confirming = True
            yield [self._probe(fixture, reverted) for fixture, trials in lacking.items() for _ in range(trials)]

    def _probe(self, fixture: str, reverted: Hunks) -> Probe:
        slot = self._slots[fixture, reverted]
        self._slots[fixture, reverted] += 1
        checks = frozenset(each.check for each in self._broken if each.fixture == fixture)
        return Probe(fixture, reverted, checks, slot)
