"""What a run cost, in words. Where a model has no price, tokens stand in for dollars."""

from collections.abc import Sequence

from skill_evals.domain.result import Result, SkillResult
from skill_evals.domain.spending import Spend, total_cost
from skill_evals.domain.transcript import Tokens
from skill_evals.render import wording

_PRICED = "cost at list price"
_SKILLS_SHOWN = 5
_SPLIT_HEADER = ("Model", "Role", "Calls", "Tokens in", "Read from cache", "Written to cache", "Out", "List price")


def _tokens(spending: Sequence[Spend]) -> Tokens:
    return sum((spend.tokens for spend in spending), Tokens())


def _count(spending: Sequence[Spend]) -> int:
    tokens = _tokens(spending)
    return tokens.input + tokens.output


def skill_cost(result: Result, skill: SkillResult) -> str:
    """One suite's dollars, or its tokens. A suite that made no call has no figure."""
    spending = result.spending_of(skill)
    if not spending:
        return wording.NO_FIGURE
    cost = total_cost(spending)
    if cost is None:
        return f"{_count(spending):,} tokens"
    return wording.dollars(cost)


def column(result: Result) -> str:
    """The heading above each suite's `skill_cost`."""
    if all(spend.cost is None for spend in result.spending):
        return "used"
    return _PRICED


def by_skill(result: Result) -> str:
    """The dearest suites, or "" where the total says it all."""
    paying = [skill for skill in result.skills if result.spending_of(skill)]
    if not paying or len(result.skills) == 1:
        return ""
    paying.sort(key=lambda skill: (result.cost_of(skill) or 0, _count(result.spending_of(skill))), reverse=True)
    parts = [f"{wording.name(skill.label)} {skill_cost(result, skill)}" for skill in paying]
    unit = "suite" if any(skill.is_instructions for skill in paying) else "skill"
    if result.cost is None and column(result) == _PRICED:
        return f"By {unit}, at list price: {wording.listed(parts, _SKILLS_SHOWN)}."
    return f"By {unit}: {wording.listed(parts, _SKILLS_SHOWN)}."


def split(result: Result) -> list[Sequence[str]]:
    """A table, header first, with a row for each model and role."""
    groups: dict[tuple[str, str], list[Spend]] = {}
    for spend in result.spending:
        groups.setdefault((spend.model, spend.role), []).append(spend)
    rows: list[Sequence[str]] = [_SPLIT_HEADER]
    for (model, role), spending in sorted(groups.items()):
        tokens, cost = _tokens(spending), total_cost(spending)
        counts = (
            sum(spend.calls for spend in spending),
            tokens.input,
            tokens.cached,
            tokens.cache_write,
            tokens.output,
        )
        price = "no price" if cost is None else wording.dollars(cost)
        rows.append([model or "default", role, *(f"{count:,}" for count in counts), price])
    return rows
