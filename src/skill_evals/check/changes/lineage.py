"""Which suite and fixture at the base each one of the head descends from, across renames."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from skill_evals.domain.suite import Fixture, Suite
from skill_evals.store.renames import Renames

_LEAST_LIKENESS = 0.5
# The surest first. One file may serve several skills, and a new skill of the same name can take over the name of a
# suite that has no folder of its own.
_IDENTITIES: tuple[Callable[[Suite], Hashable], ...] = (
    lambda suite: (suite.file, suite.skill.file),
    lambda suite: suite.file,
    lambda suite: suite.name,
)


def match_suites(head: Sequence[Suite], base: Sequence[Suite]) -> dict[Suite, Suite]:
    """Each head suite's ancestor: by its file, else by its name, else by its likeness to one that is gone."""
    gone = {suite.name: suite for suite in base}
    matched: dict[Suite, Suite] = {}
    for identity in _IDENTITIES:
        earlier = _told_apart(base, identity)
        for key, suite in _told_apart(head, identity).items():
            if suite not in matched and key in earlier and earlier[key].name in gone:
                matched[suite] = gone.pop(earlier[key].name)
    for suite in head:
        if suite not in matched and gone:
            likeness, name = max((_likeness(suite, old), name) for name, old in gone.items())
            if likeness >= _LEAST_LIKENESS:
                matched[suite] = gone.pop(name)
    return matched


def _told_apart(suites: Sequence[Suite], identity: Callable[[Suite], Hashable]) -> dict[Hashable, Suite]:
    """The suites that share their identity with no other."""
    counts = Counter(map(identity, suites))
    return {identity(suite): suite for suite in suites if counts[identity(suite)] == 1}


def _likeness(suite: Suite, old: Suite) -> float:
    prompts = {fixture.turns for fixture in suite.fixtures}
    old_prompts = {fixture.turns for fixture in old.fixtures}
    likeness = len(prompts & old_prompts) / max(min(len(prompts), len(old_prompts)), 1)
    if suite.skill.name == old.skill.name or suite.skill.body == old.skill.body:
        likeness += _LEAST_LIKENESS
    return likeness


def match_fixtures(head: Suite, base: Suite | None) -> dict[str, Fixture]:
    """Each head fixture's ancestor, by the head fixture's name."""
    earlier = {fixture.name: fixture for fixture in base.fixtures} if base else {}
    renames = Renames({name: _said(fixture) for name, fixture in earlier.items()})
    matched = renames.match({fixture.name: _said(fixture) for fixture in head.fixtures})
    return {name: earlier[old_name] for name, old_name in matched.items()}


def _said(fixture: Fixture) -> str:
    return "\n".join(fixture.turns)
