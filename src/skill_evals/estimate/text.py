"""`--dry-run`, as lines for a terminal and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.not_evaluated import by_cause, not_evaluated_as_json
from skill_evals.domain.result import Result
from skill_evals.domain.text import one_line, plural
from skill_evals.engine.answers.source import Work
from skill_evals.estimate.preview import Preview, SuitePreview
from skill_evals.estimate.rehearsal import Purpose
from skill_evals.estimate.totals import Estimate, Figures, Range
from skill_evals.estimate.trial_sizes import ASSUMED_ANSWER_TOKENS
from skill_evals.render.escaping import defuse, json_for_a_log
from skill_evals.render.remarks import stopped_lines
from skill_evals.render.sentences import say
from skill_evals.render.wording import dollars, listed

_PURPOSES: dict[Purpose, str] = {
    "first": "for first answers",
    "routing": "to check routing",
    "repeats": "for repeats that settle the delta or the record",
    "confirming": "to confirm or clear failed checks",
    "search": "to find the cause of a red",
    "judge": "to the judge",
}
NO_PRICE = "A model has no known price, so no dollars are given. Add it to `prices` in evals/config.yml."
_LINES_SHOWN, _NAMES_SHOWN = 8, 5


def _first_round_lines(suites: Sequence[SuitePreview], outline: Result) -> Iterator[str]:
    """Why each suite runs, and what its first round lacks."""
    neighbours = [suite for suite in suites if suite.why is Code.CATALOG_CHANGED]
    if len(neighbours) <= _NAMES_SHOWN:
        neighbours = []
    in_detail = len(suites) - len(neighbours) <= _LINES_SHOWN
    for suite in suites:
        if suite not in neighbours:
            reused = f"{suite.work['reuse']} of {plural(suite.work.total(), 'trial')} reused"
            yield defuse(f"{suite.name}: {say(Fact.of(suite.why))}; {reused}")
            yield from map(defuse, _needs(suite) if in_detail else ())
        yield from (defuse(f"  {one_line(say(fact), 2000)}") for fact in by_cause(suite.not_evaluated))
    if neighbours:
        yield f"{plural(len(neighbours), 'other suite')}: {say(Fact.of(Code.CATALOG_CHANGED))}"
    if outline.left_out:
        yield defuse(f"{listed(outline.left_out, _NAMES_SHOWN)}: left out, as nothing that decides a verdict changed")
    totals: Counter[Work] = sum((suite.work for suite in suites), Counter())
    yield (
        f"Would run {plural(totals['call'], 'trial')} and {plural(totals['route'], 'routing check')} at first, "
        f"and reuse {plural(totals['reuse'], 'answer')}. Nothing was called."
    )


def _needs(suite: SuitePreview) -> Iterator[str]:
    """A line for each fixture, or for each cause where there are many."""
    if len(suite.needs) <= _LINES_SHOWN:
        for need in suite.needs:
            times = f" ×{need.trials}" if need.trials > 1 else ""
            yield f"  {one_line(need.fixture)} {need.mode}{times}: {say(Fact.of(need.cause))}"
        return
    trials: Counter[tuple[str, Code]] = Counter()
    for need in suite.needs:
        trials[need.mode, need.cause] += need.trials
    for (mode, cause), count in trials.items():
        yield f"  {plural(count, 'trial')} {mode}: {say(Fact.of(cause))}"


def dry_run_lines(preview: Preview) -> Iterator[str]:
    yield from _first_round_lines(preview.suites, preview.outline)
    yield from (defuse(one_line(line, 2000)) for line in stopped_lines(preview.outline))
    for name in preview.replayed:
        yield defuse(f"{name}: red in the cache already, which costs nothing unless its search was cut short")
    total = preview.total
    yield ""
    if not total.calls.high:
        yield "Expected: no calls."
        return
    if total.pastes:
        yield f"Expected: {plural(total.pastes, 'paste')}, each a prompt that you carry to the chat and its answer."
        if total.pastes >= round(total.calls.high):
            return
        total = _without_pastes(total)
    yield f"Expected: {price_text(total, high=False)}."
    yield f"High: {price_text(total, high=True)}. {_meaning_of_high(preview)}"
    parts = sorted(total.purposes.items(), key=lambda part: -part[1])
    uses = ", ".join(f"{n:,.0f} {_PURPOSES[name]}" for name, n in parts if round(n))
    yield f"The expected {'pastes and calls' if total.pastes else 'calls'}: {uses}."
    if len(preview.by_suite) > 1:
        dearest = sorted(preview.by_suite.items(), key=lambda suite: -suite[1].tokens.expected)
        figures = [f"{name} ({plural(round(each.calls.expected), 'call')})" for name, each in dearest]
        yield defuse(f"The costliest suites: {listed(figures, _NAMES_SHOWN)}.")
    yield from _unrecorded_neighbours(preview.suites)
    yield from _assumptions(total)
    yield from _caps(preview)


def _without_pastes(estimate: Estimate) -> Estimate:
    calls = estimate.calls
    return replace(estimate, calls=Range(calls.expected - estimate.pastes, calls.high - estimate.pastes))


def price_text(estimate: Figures, *, high: bool) -> str:
    def figure(of: Range) -> float:
        return of.high if high else of.expected

    text = f"{plural(round(figure(estimate.calls)), 'call')}, about {round(figure(estimate.tokens), -2):,.0f} tokens"
    if estimate.cost:
        text += f", {dollars(figure(estimate.cost))} at list price"
    return text


def closing_lines(estimate: Figures, max_calls: int | None, max_cost: float | None, risk: str) -> Iterator[str]:
    """Says if there is no price, and which caps are too low. `risk` is what such a cap may lead to."""
    if estimate.cost is None:
        yield NO_PRICE
    if max_calls is not None and max_calls < estimate.calls.high:
        yield f"max-calls is lower than that, so {risk}."
    if max_cost is not None and estimate.cost and max_cost < estimate.cost.high:
        yield f"max-cost is lower than that, so {risk}."


def _meaning_of_high(preview: Preview) -> str:
    if preview.total.purposes["confirming"]:
        return "Nine runs in ten cost less, even if the change breaks a check."
    return "Nine runs in ten cost less."


def _unrecorded_neighbours(suites: Sequence[SuitePreview]) -> Iterator[str]:
    neighbours = [suite for suite in suites if suite.why in (Code.CATALOG_CHANGED, Code.LOADED_SKILL_CHANGED)]
    lacking = [suite for suite in neighbours if any(need.cause is Code.ANSWER_MISSING for need in suite.needs)]
    if lacking:
        yield (
            f"The baseline lacks answers of {plural(len(lacking), 'other suite')}, so more is run than the change "
            "may touch. Record them once with `skill-evals run`, and later changes will cost less."
        )


def _assumptions(estimate: Estimate) -> list[str]:
    lines = []
    if estimate.assumed_rates:
        lines.append(
            f"For {plural(estimate.assumed_rates, 'fixture')} with checks that have no record, this assumes the pass "
            "rates of the suite's other checks, or else about 85% with the skill and 50% without."
        )
    if estimate.assumed_sizes:
        lines.append(
            f"For {plural(estimate.assumed_sizes, 'fixture')} with no tokens on record, this assumes answers as long "
            f"as the suite's others, or else of {ASSUMED_ANSWER_TOKENS} tokens."
        )
    if estimate.cost and estimate.assumed_caching:
        lines.append("The dollars assume that the provider caches the catalog. If not, expect several times more.")
    if estimate.cost is None:
        lines.append(NO_PRICE)
    return lines


def _caps(preview: Preview) -> Iterator[str]:
    total = preview.total
    if preview.max_calls is not None and preview.max_calls < total.calls.high:
        yield f"max-calls is {preview.max_calls:,}, so the run may stop without a verdict."
    if preview.max_cost is not None and total.cost and preview.max_cost < total.cost.high:
        yield f"max-cost is {dollars(preview.max_cost)}, so the run may stop without a verdict."


def dump_preview(preview: Preview) -> str:
    suites = []
    for suite in preview.suites:
        why = say(Fact.of(suite.why))
        not_evaluated = not_evaluated_as_json(suite.not_evaluated)
        suites.append(
            {"name": suite.name, "why": why, "not_evaluated": not_evaluated, **_as_json(preview.by_suite[suite.name])}
        )
    return json_for_a_log({**_as_json(preview.total), "suites": suites})


def figures_as_json(estimate: Figures) -> dict[str, object]:
    cost = estimate.cost
    return {
        "calls": {"expected": round(estimate.calls.expected), "high": round(estimate.calls.high)},
        "cost": cost and {"expected": round(cost.expected, 6), "high": round(cost.high, 6)},
        "tokens": {"expected": round(estimate.tokens.expected), "high": round(estimate.tokens.high)},
    }


def _as_json(estimate: Estimate) -> dict[str, object]:
    return {
        **figures_as_json(estimate),
        "calls_by_purpose": {purpose: round(calls) for purpose, calls in estimate.purposes.items()},
        "pastes": estimate.pastes,
        "assumptions": _assumptions(estimate),
    }
