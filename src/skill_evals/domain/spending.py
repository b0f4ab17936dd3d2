"""What a run spent, and the price of a token."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from skill_evals.domain.transcript import Tokens

# What a call was for: an answer of the head, a judge's verdict, an answer of the base to compare with, or one in
# the search for a red's cause.
Role = Literal["answer", "judge", "base", "search"]
_MILLION = 1_000_000


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens. A cache rate that is not given is that of other input."""

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None

    def cost(self, tokens: Tokens) -> float:
        read_rate = self.input if self.cached_input is None else self.cached_input
        write_rate = self.input if self.cache_write is None else self.cache_write
        uncached = tokens.input - tokens.cached - tokens.cache_write
        for_input = uncached * self.input + tokens.cached * read_rate + tokens.cache_write * write_rate
        return (for_input + tokens.output * self.output) / _MILLION


@dataclass(frozen=True)
class Spend:
    """The calls that one suite made to one model in one role. `cost` is None where the model has no price."""

    suite: str
    model: str
    role: Role
    calls: int = 0
    tokens: Tokens = Tokens()
    cost: float | None = None
    # Tells apart the runs of one suite in a merged result.
    profile: str = ""


def in_order(spending: Iterable[Spend]) -> tuple[Spend, ...]:
    """Sorted, so that neither timing nor sharding shows in a result."""
    return tuple(sorted(spending, key=lambda spend: (spend.suite, spend.profile, spend.role, spend.model)))


def total_cost(spending: Iterable[Spend]) -> float | None:
    """US dollars in all. None where any part has no price, since the sum of the rest would pass for the whole."""
    total = 0.0
    for spend in spending:
        if spend.cost is None:
            return None
        total += spend.cost
    return round(total, 9)


@dataclass(frozen=True)
class Account:
    """Whom a call is charged to, and where it goes. `url` is the `base_url`, if one is set."""

    suite: str = ""
    role: Role = "answer"
    provider: str = ""
    model: str = ""
    url: str = ""


@dataclass(frozen=True)
class Usage:
    """What a provider says of one attempt. `dollars` is an agent program's own figure."""

    tokens: Tokens = Tokens()
    model: str = ""
    dollars: float | None = None
