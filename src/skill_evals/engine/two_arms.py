"""Runs two arms against each other, in pairs."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import TypeVar

from skill_evals.domain.suite import Fixture
from skill_evals.engine.loop import Engine
from skill_evals.engine.planned_trial import Lane
from skill_evals.stats.comparison import Pair

Finding = TypeVar("Finding")


def compare_arms(
    engine: Engine,
    lanes: tuple[Lane, Lane],
    groups: Mapping[str, Sequence[Fixture]],
    rule: Callable[[Sequence[Pair]], Finding | None],
    pairs_at_once: int = 1,
) -> Iterator[tuple[str, Finding]]:
    """Compares the arms on each named group of fixtures, and yields its finding once `rule` gives one.

    The usual rule is `final_comparison`. Raises HaltError when no more calls can be made.
    """
    random, slots = Random(0), Counter[str]()
    undecided: dict[str, list[Pair]] = {name: [] for name in groups}
    while undecided:
        # A fixed order would test every fixture, and not their mean.
        drawn = [(name, fixture) for name in undecided for fixture in random.choices(groups[name], k=pairs_at_once)]
        jobs = []
        for _, fixture in drawn:
            jobs += [lane.plan(fixture, slots[fixture.name]) for lane in lanes]
            slots[fixture.name] += 1
        trials = engine.perform(jobs)
        for (name, _), first, second in zip(drawn, trials[::2], trials[1::2], strict=True):
            undecided[name].append((first, second))
        for name in list(undecided):
            if (finding := rule(undecided[name])) is not None:
                del undecided[name]
                yield name, finding
        if halt := engine.caller.meter.halt:
            raise halt
