"""Which suites a change can have harmed, and how much of each must be run."""

from collections.abc import Mapping

from skill_evals.check.changes.change import Change
from skill_evals.domain.facts import Code
from skill_evals.domain.suite import Suite
from skill_evals.engine.scope import Reach, Scope


def find_scopes(changes: Mapping[Suite, Change], edited: set[str], everything: Code | None) -> dict[Suite, Scope]:
    """The suites to gate. `edited` names the changed skills, and `everything` is a reason to gate them all."""
    scopes = {}
    for suite, change in changes.items():
        if why := change.own_edit() or everything:
            scopes[suite] = Scope(why)
        elif scope := _as_a_neighbour(change, edited):
            scopes[suite] = scope
    return scopes


def _as_a_neighbour(change: Change, edited: set[str]) -> Scope | None:
    borrowers = change.borrowers(edited)
    if change.old and change.head.skill_set.catalog() != change.old.skill_set.catalog():
        return Scope(Code.CATALOG_CHANGED, Reach.ROUTING, borrowers)
    if borrowers:
        return Scope(Code.LOADED_SKILL_CHANGED, Reach.BORROWERS, borrowers)
    return None
