"""One check on a model that samples. Each trial removes the sections that best divide its likely explanations.

A section is named only when it is very likely the cause, and trials that removed it alone agree.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from math import comb
from zlib import crc32

from skill_evals.coverage.method.beliefs import Explanation, RemovalResult, beliefs, reach
from skill_evals.coverage.method.evidence import WHOLE, Outcomes, Reading, Sections
from skill_evals.coverage.method.masking import possible_masks, unmasking_removal

# A cause is named at this probability, once the trials that removed just it lean its way by this many.
_SURE, _LEAD = 0.99, 2
# From this probability, a cause is tried on its own.
_LIKELY = 0.7
# A check is settled when the effects that have not been named are this unlikely, all together.
_DOUBT = 0.04
# A fixture's trials with something removed end here, and at the very most here.
_TRIALS, _TRIALS_PER_SECTION, _MOST_TRIALS = 30, 2, 200
# Trials of the whole skill beyond these add little, and their chances would be too small for a float.
_MOST_WHOLE = 50
# A check that fails with the whole skill is tried this often before anything is removed.
_WHOLE_FAILURES = 4
# A check is given up when this many trials, and most of them, did not decide it.
_UNREADABLE = 3
# A loss counts as missable if it would have looked this good one time in ten.
_MISS = 0.1


def read(count: int, outcomes: Outcomes) -> Reading:
    """What the outcomes say of a check, in a skill of `count` sections."""
    everything = frozenset(range(count))
    samples: list[RemovalResult] = []
    tried = 0
    for removed, results in outcomes.items():
        counted = results if removed else results[:_MOST_WHOLE]
        tried += len(counted)
        samples += [(removed, passed) for passed in counted if passed is not None]
    gives_up = tried - len(samples) >= max(_UNREADABLE, len(samples))
    if not any(removed == WHOLE for removed, _ in samples):
        if len(outcomes.get(WHOLE, ())) >= _UNREADABLE:
            return Reading()
        return Reading(open=everything, wanted=WHOLE)
    spent = tried - len(outcomes[WHOLE][:_MOST_WHOLE])
    exhausted = spent >= min(_MOST_TRIALS, _TRIALS + _TRIALS_PER_SECTION * count)
    exhausted = exhausted or len(outcomes[WHOLE]) >= _MOST_WHOLE
    return _read(count, tuple(samples), last=gives_up or exhausted)


# Most checks have not changed since the round before.
@lru_cache(maxsize=4096)
def _read(count: int, samples: tuple[RemovalResult, ...], *, last: bool) -> Reading:
    believed = beliefs(count, samples)
    causes = _causes(believed)
    named = [cause for cause, chance in causes.items() if chance >= _SURE and _lead(cause, samples) >= _LEAD]
    doubted = {cause: chance for cause, chance in causes.items() if cause not in named}
    needed = WHOLE.union(*(cause.needed for cause in named))
    joint = tuple(cause.joint for cause in named if cause.joint)
    harmful = WHOLE.union(*(cause.harmful for cause in named))
    doubts = _by_section(doubted)
    unsettled = WHOLE
    wanted = None
    if sum(doubted.values()) > _DOUBT or len(samples) < 2:
        unsettled = frozenset(section for section, doubt in doubts.items() if doubt > _DOUBT / count)
        if not last:
            wanted = _next_removal(count, samples, believed, doubted, needed.union(*joint))
    if not harmful and (masks := _masks(count, samples, needed.union(*joint))):
        unsettled = unsettled.union(masks)
        # These removals settle most other doubts too, so they go first while no failure is unexplained.
        is_calm = all(passed or removed & needed for removed, passed in samples)
        if not last and (wanted is None or is_calm):
            wanted = unmasking_removal(masks, {removed for removed, _ in samples})
    losses = _missable_losses(count, samples, needed, joint)
    return Reading(needed, harmful, joint, unsettled, losses, wanted)


def _masks(count: int, samples: Sequence[RemovalResult], named: Sections) -> dict[int, Sections]:
    """What may hide the need for each section that is not named. A check that fails anyway needs none."""
    if _fails_when_whole(samples):
        return {}
    return possible_masks(frozenset(range(count)) - named, (removed for removed, passed in samples if passed))


def _fails_when_whole(samples: Sequence[RemovalResult]) -> bool:
    whole = [passed for removed, passed in samples if removed == WHOLE]
    return 2 * sum(whole) <= len(whole)


def _causes(believed: Mapping[Explanation, float]) -> dict[Explanation, float]:
    """The probability of each single effect: one needed section, one joint pair or one harmful section."""
    causes = {}
    needed: dict[int, float] = defaultdict(float)
    for explanation, chance in believed.items():
        for section in explanation.needed:
            needed[section] += chance
        if explanation.joint or explanation.harmful:
            causes[explanation] = chance
    return causes | {Explanation(needed=frozenset({section})): chance for section, chance in needed.items()}


def _sections(cause: Explanation) -> Sections:
    return cause.needed | cause.joint | cause.harmful


def _by_section(causes: Mapping[Explanation, float]) -> dict[int, float]:
    chances: dict[int, float] = defaultdict(float)
    for cause, chance in causes.items():
        for section in _sections(cause):
            chances[section] += chance
    return chances


def _lead(cause: Explanation, samples: Sequence[RemovalResult]) -> int:
    """Among the trials that removed just this cause, those that bear it out less half of those that do not."""
    sections = _sections(cause)
    results = [passed for removed, passed in samples if removed == sections]
    agreeing = results.count(bool(cause.harmful))
    return agreeing - (len(results) - agreeing + 1) // 2


def _next_removal(
    count: int,
    samples: Sequence[RemovalResult],
    believed: Mapping[Explanation, float],
    doubted: Mapping[Explanation, float],
    kept: Sections,
) -> Sections:
    """The removal that best tells the explanations apart. It leaves the `kept` sections in place."""
    likeliest = max(doubted, key=doubted.__getitem__)
    alone = _sections(likeliest)
    lead = _lead(likeliest, samples)
    if doubted[likeliest] >= _LIKELY and lead < _LEAD:
        return alone
    if lead >= _LEAD and likeliest.joint:
        # The check does fail without both. What is in doubt is whether it fails without just one of them.
        singles = [frozenset({section}) for section in sorted(alone)]
        single = max(singles, key=lambda needed: doubted.get(Explanation(needed=needed), 0.0))
        if doubted.get(Explanation(needed=single), 0.0) > (1 - doubted[likeliest]) / 4:
            return single
    if lead >= _LEAD:
        # The check does change without it. What is in doubt is how the check fares with it.
        controls = sum(removed == WHOLE for removed, _ in samples)
        if controls < lead:
            return WHOLE
        if doubted[likeliest] >= _LIKELY:
            return WHOLE if controls < 2 * lead else alone

    is_failing = _fails_when_whole(samples)
    if is_failing and sum(removed == WHOLE for removed, _ in samples) < _WHOLE_FAILURES:
        return WHOLE
    # A check that fails with the whole skill can show only harm.
    doubts = _by_section({cause: chance for cause, chance in doubted.items() if cause.harmful or not is_failing})
    # Ties fall differently in each round, so that the same sections do not always go together.
    order = sorted(
        (section for section in range(count) if section not in kept),
        key=lambda section: (-round(doubts[section], 9), crc32(f"{section * 7919} {len(samples)}".encode())),
    )
    if not order:
        return alone
    size = _harm_size(count, order, doubts) if is_failing else _dividing_size(count, order, believed)
    return frozenset(order[:size])


def _harm_size(count: int, order: Sequence[int], doubts: Mapping[int, float]) -> int:
    """How many sections hold nearest to half of the doubt. At most half go, since one of them may be needed."""
    running = list(accumulate(doubts[section] for section in order))
    sizes = range(1, min(len(order), (count + 1) // 2) + 1)
    return min(sizes, key=lambda size: abs(running[size - 1] - running[-1] / 2))


def _dividing_size(count: int, order: Sequence[int], believed: Mapping[Explanation, float]) -> int:
    """How many sections to remove from the start of `order`, for the chance of a change to come nearest to a half."""
    size_with = dict.fromkeys(range(count), count + 1) | {section: place + 1 for place, section in enumerate(order)}
    breaks, mends = [0.0] * (count + 2), [0.0] * (count + 2)
    for explanation, chance in believed.items():
        if explanation.needed:
            breaks[min(size_with[section] for section in explanation.needed)] += chance
        elif explanation.joint:
            breaks[max(size_with[section] for section in explanation.joint)] += chance
        elif explanation.harmful:
            mends[size_with[min(explanation.harmful)]] += chance
    changes = {
        size: sum(breaks[: size + 1]) + sum(mends[: size + 1]) * reach(size, count) for size in range(1, len(order) + 1)
    }
    return min(changes, key=lambda size: abs(changes[size] - 0.5))


def _missable_losses(
    count: int, samples: Sequence[RemovalResult], needed: Sections, joint: Sequence[Sections]
) -> dict[int, float]:
    """For each section, the check's usual rate less the lowest rate that fits the trials without that section."""
    intact = [
        (removed, passed)
        for removed, passed in samples
        if not removed & needed and not any(group <= removed for group in joint)
    ]
    usual = sum(passed for _, passed in intact) / len(intact)
    losses = {}
    for section in range(count):
        results = [passed for removed, passed in intact if section in removed]
        losses[section] = max(0.0, usual - _lowest_rate(sum(results), len(results)))
    return losses


@cache
def _lowest_rate(passes: int, trials: int) -> float:
    """The exact lower confidence bound of a pass rate, rounded down to a whole percent."""
    for percent in range(1, 100):
        rate = percent / 100
        as_good = sum(comb(trials, k) * rate**k * (1 - rate) ** (trials - k) for k in range(passes, trials + 1))
        if as_good > _MISS:
            return (percent - 1) / 100
    return 0.99
