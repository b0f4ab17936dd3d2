"""Whether a new judge errs more often than the old one on labelled answers: an exact sign test.

Each label counts once, however often it is asked. So two judges that are equally good, each with blind spots of its
own, are told apart no more often than two that only differ by chance.
"""

from collections.abc import Callable, Sequence
from math import comb

# The parts of the chance of a false alarm, by what a label says. A false pass hides a break, so it gets the most.
_SHARES = {False: 0.8, True: 0.2}
ATTEMPTS = 3
# Takes the indexes of some labels and an attempt's number. Gives the old and the new judge's error on each, 0 to 1.
AskBoth = Callable[[Sequence[int], int], Sequence[tuple[float, float]]]


def got_worse(meets: Sequence[bool], ask: AskBoth, false_alarm: float) -> bool:
    """Whether the new judge has confirmably more false passes, or more false fails. `meets` is what the labels say."""
    first = ask(range(len(meets)), 0)
    for kind, share in _SHARES.items():
        # Both judges are asked again wherever either erred, so the choice favours neither.
        disputed = [index for index, errors in enumerate(first) if meets[index] == kind and any(errors)]
        extra = [first[index][1] - first[index][0] for index in disputed]
        if sum(extra) <= 0 or _chance(len(disputed), 0) > false_alarm * share:
            continue
        for attempt in range(1, ATTEMPTS):
            extra = [total + new - old for total, (old, new) in zip(extra, ask(disputed, attempt), strict=True)]
        if _chance(sum(each > 0 for each in extra), sum(each < 0 for each in extra)) <= false_alarm * share:
            return True
    return False


def _chance(worse: int, better: int) -> float:
    """The chance that a fair coin comes down on the worse side at least this often."""
    outcomes: int = 2 ** (worse + better)
    return sum(comb(worse + better, count) for count in range(better + 1)) / outcomes
