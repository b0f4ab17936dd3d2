"""One check on a deterministic model, where a single trial settles a removal.

A section is named only by a trial that removed it alone. It is cleared in groups whose removal changes nothing, and
that have no other section in common.
"""

from collections.abc import Mapping
from functools import cache
from itertools import combinations
from math import comb

from skill_evals.coverage.method.evidence import WHOLE, Outcomes, Reading, Sections
from skill_evals.coverage.method.masking import possible_masks, unmasking_removal

# With this few sections, groups save no trials.
_FEW = 4

_Seen = Mapping[Sections, bool | None]


def read(count: int, outcomes: Outcomes) -> Reading:
    """What the outcomes say of a check, in a skill of `count` sections."""
    everything = frozenset(range(count))
    seen = {removed: results[0] for removed, results in outcomes.items()}
    if WHOLE not in seen:
        return Reading(open=everything, wanted=WHOLE)
    if seen[WHOLE] is None:
        return Reading()
    if seen[WHOLE]:
        return _read_passing(everything, seen)
    return _read_failing(everything, seen)


def _read_passing(everything: Sections, seen: _Seen) -> Reading:
    needed = _alone(everything, seen, outcome=False)
    unreadable = _alone(everything, seen, outcome=None)
    # A group that passes without a needed section hides effects, so it clears nothing.
    passing = [removed for removed, passed in seen.items() if passed and not removed & needed]
    cleared = WHOLE.union(*passing)
    masks = possible_masks(everything - needed - unreadable, passing)
    untried = everything - needed - unreadable - cleared
    if untried:
        wanted = _narrowed(untried, needed | unreadable, seen, usual=True)
        if wanted is None:
            size = _group_size(len(everything), len(needed | unreadable))
            wanted = _new_part(sorted(untried)[:size], seen)
        return Reading(needed=needed, open=untried.union(unreadable, masks), wanted=wanted)
    if masks:
        return Reading(needed=needed, open=unreadable.union(masks), wanted=unmasking_removal(masks, seen))

    # No other section is needed alone. Some may still stand in for each other, so they are all removed at once.
    spare = cleared - unreadable
    joint: list[Sections] = []
    while len(spare) > 1 and not seen.get(spare):
        group = _smallest_breaking(spare, seen)
        if group not in seen:
            return Reading(needed=needed, joint=tuple(joint), open=spare | unreadable, wanted=group)
        if seen[group] is None:
            break
        joint.append(group)
        spare -= group
    return Reading(needed=needed, joint=tuple(joint), open=unreadable)


def _read_failing(everything: Sections, seen: _Seen) -> Reading:
    harmful = _alone(everything, seen, outcome=True)
    unreadable = _alone(everything, seen, outcome=None)
    untried = frozenset(section for section in everything - harmful - unreadable if not _is_harmless(section, seen))
    if not untried:
        return Reading(harmful=harmful, open=unreadable)
    wanted = _narrowed(untried, harmful | unreadable, seen, usual=False)
    if wanted is None:
        groups = [group for group in _separating(len(everything)) if group & untried and group not in seen]
        wanted = groups[0] if 0 < len(groups) < len(untried) else frozenset({min(untried)})
    return Reading(harmful=harmful, open=untried | unreadable, wanted=wanted)


def _alone(everything: Sections, seen: _Seen, *, outcome: bool | None) -> Sections:
    """The sections whose removal alone had this outcome."""
    tried = [section for section in everything if frozenset({section}) in seen]
    return frozenset(section for section in tried if seen[frozenset({section})] is outcome)


def _is_harmless(section: int, seen: _Seen) -> bool:
    """Whether the check still fails without this section, and no other that went with it can be the reason."""
    failing = [removed for removed, passed in seen.items() if passed is False and section in removed]
    return bool(failing) and frozenset.intersection(*failing) == {section}


def _narrowed(untried: Sections, explained: Sections, seen: _Seen, *, usual: bool) -> Sections | None:
    """Half of the fewest sections among which a change in the check has yet to be placed."""
    changed = [removed for removed, passed in seen.items() if passed is not usual and not removed & explained]
    suspects = [sorted(removed & untried) for removed in changed if removed & untried]
    if not suspects:
        return None
    return _new_part(_first_half(min(suspects, key=len)), seen)


def _first_half(sections: list[int]) -> list[int]:
    return sections[: max(1, len(sections) // 2)]


def _new_part(sections: list[int], seen: _Seen) -> Sections:
    """These sections, halved until no trial has removed just them. None of them has been removed alone."""
    while frozenset(sections) in seen:
        sections = _first_half(sections)
    return frozenset(sections)


def _group_size(count: int, found: int) -> int:
    """At most half of the skill, and less as more of it turns out to matter."""
    if count <= _FEW:
        return 1
    return max(1, (count + 1) // (2 * max(1, found)))


def _smallest_breaking(spare: Sections, seen: _Seen) -> Sections:
    """A part of `spare` that breaks the check and has no member to spare, or the next removal on the way to one."""
    if seen.get(spare) is None:
        return spare
    group, rest = WHOLE, sorted(spare)
    while rest:
        # Removing the group with all of `rest` breaks the check. Bisect for the shortest start of `rest` that does.
        passing, breaking = -1, len(rest)
        while breaking - passing > 1:
            middle = 0 if passing < 0 else (passing + breaking) // 2
            removed = group.union(rest[:middle])
            if removed not in seen:
                return removed
            if seen[removed] is False:
                breaking = middle
            else:
                passing = middle
        if not breaking:
            break
        group, rest = group | {rest[breaking - 1]}, rest[: breaking - 1]
    return group


@cache
def _separating(count: int) -> tuple[Sections, ...]:
    """The fewest groups such that, for any two sections, one group has the first and lacks the second."""
    groups = 2
    while comb(groups, groups // 2) < count:
        groups += 1
    places = list(combinations(range(groups), groups // 2))[:count]
    return tuple(frozenset(section for section in range(count) if group in places[section]) for group in range(groups))
