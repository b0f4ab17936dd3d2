"""Checks that cannot be decided, and how they are named."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.text import literal, one_line

_NAMED = 6


@dataclass(frozen=True)
class NotEvaluated:
    """A check that this set-up cannot decide, with its cause and one fix. With no `check`, it is the whole fixture."""

    fixture: str
    check: str
    cause: str
    fix: str
    file: str = field(compare=False)
    line: int = field(compare=False)
    # Why the team accepts that. The check then takes no part in any score.
    known_failure: str = ""

    @property
    def label(self) -> str:
        fixture = literal(one_line(self.fixture, 80))
        return f"{literal(one_line(self.check, 80))} in {fixture}" if self.check else fixture


def by_cause(checks: Iterable[NotEvaluated]) -> Iterator[Fact]:
    """One fact for each cause, which names its checks."""
    groups: dict[tuple[str, str], list[NotEvaluated]] = {}
    for check in checks:
        groups.setdefault((check.cause, check.fix), []).append(check)
    for (cause, fix), group in groups.items():
        names = ", ".join(check.label for check in group[:_NAMED])
        if len(group) > _NAMED:
            names += f" and {len(group) - _NAMED} more"
        place = f"{group[0].file}:{group[0].line}"
        yield Fact.of(Code.NOT_EVALUATED, checks=names, place=place, cause=one_line(cause, 300), fix=fix)


def not_evaluated_as_json(checks: Iterable[NotEvaluated]) -> list[dict[str, object]]:
    return [{"fixture": each.fixture, "check": each.check, "cause": each.cause} for each in checks]
