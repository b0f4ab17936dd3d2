"""What the coverage method is given, and what it answers. A section is a number, counted from 0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

SectionStatus = Literal["protected", "no_effect_seen", "harmful", "undecided"]
Sections = frozenset[int]
# The removal that leaves the skill whole.
WHOLE: Sections = frozenset()
# One trial's result for each check. A check that is missing or None was not decided.
CheckPasses = Mapping[str, bool | None]
# One fixture's trials, by the sections that they removed. Trials on record go under `WHOLE`.
RemovalTrials = Mapping[Sections, Sequence[CheckPasses]]
# The trials so far, by fixture. One that met an outage is left out, and a fixture with none may be too.
RemovalEvidence = Mapping[str, RemovalTrials]
# One check's results, by the sections that were removed.
Outcomes = Mapping[Sections, Sequence[bool | None]]
# A fixture's name and the key of one of its checks.
CheckId = tuple[str, str]


@dataclass(frozen=True)
class RemovalSurvey:
    """What is to be found out: how many sections there are, and the keys of each fixture's checks."""

    sections: int
    checks: Mapping[str, Sequence[str]]
    deterministic: bool = False


@dataclass(frozen=True)
class Removal:
    """Bring the trials of one fixture, with these sections removed, up to `total`."""

    fixture: str
    removed: Sections
    total: int


@dataclass(frozen=True)
class SectionFinding:
    """What is known of one section. One that holds up a check and harms another is `protected`."""

    status: SectionStatus
    # The checks that fail when it alone is removed, and those that pass only then.
    holds: tuple[CheckId, ...] = ()
    harms: tuple[CheckId, ...] = ()
    # The checks that fail only when `partners` are removed too, as when two sections say the same thing.
    holds_jointly: tuple[CheckId, ...] = ()
    partners: Sections = frozenset()
    # With `no_effect_seen`: the largest fall in one check's pass rate, from 0 to 1, that could have been missed.
    missable_loss: float | None = None


@dataclass(frozen=True)
class Reading:
    """What the trials so far say of one check."""

    needed: Sections = frozenset()
    harmful: Sections = frozenset()
    # Sets of sections that break it when all of one set are removed.
    joint: tuple[Sections, ...] = ()
    # The sections that have been neither named nor cleared.
    open: Sections = frozenset()
    # By section, where it is above zero.
    missable_loss: Mapping[int, float] = field(default_factory=dict)
    # The removal to try next; None when no more trials are wanted.
    wanted: Sections | None = None
