"""A comparison in sentences, for the terminal and the page, and as JSON."""

from collections.abc import Iterator

from skill_evals.compare.findings import ArmTotals, Compared
from skill_evals.domain.score import Score
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import one_line, plural
from skill_evals.render.escaping import defuse, json_for_a_log
from skill_evals.render.wording import dollars, name, names, points
from skill_evals.stats.comparison import Comparison


def identical_sentence(subject: Subject, against: str) -> str:
    return f"Same: {name(subject.name)} is identical in the working tree and in {name(against)}, so no call is needed."


def headline(found: Compared) -> str:
    if found.identical:
        return identical_sentence(found.subject, found.against)
    subject, other = f"{name(found.subject.name)} in the working tree", name(found.against)
    return {
        "better": f"Better: {subject} passes more often than {other}.",
        "worse": f"Worse: {subject} passes less often than {other}.",
        "same": f"Same: {subject} is within {found.margin * 100:g} points of {other}.",
        "undecided": f"Undecided: the trials do not show how {subject} stands to {other}.",
    }[found.comparison.claim]


def details(found: Compared) -> Iterator[str]:
    """The sentences between the headline and the checks."""
    if found.arms:
        own, other = found.arms
        passes = f"It passed {own.passes} trials against {other.passes}"
        yield f"{passes}: {_difference(found.comparison, exact=found.exact)}."
        yield from _cost(own, other)
    if found.added and found.added.pairs:
        yield _added(found, found.added)
    if found.left_out:
        yield f"Left out, as they cannot be decided on both arms: {names(found.left_out)}."
    if found.lost:
        yield f"{plural(found.lost, 'pair')} could not be graded and did not count: {one_line(found.error, 300)}"
    if found.unanswered:
        yield f"So nothing is known of {names(found.unanswered)}."
    if found.halt and not found.failure:
        yield f"It stopped early: {found.halt}."
    elif found.comparison.claim == "undecided" and not (found.failure or found.unanswered):
        yield "That is the most pairs that a comparison takes. A wider `--margin` decides sooner."


def _difference(comparison: Comparison, *, exact: bool) -> str:
    low, high = (points(round(bound, 2)) for bound in comparison.interval)
    difference = f"{points(round(comparison.difference, 2))} points"
    if not exact:
        return f"{difference} (95% interval {low} to {high})"
    if low == high:
        return f"{difference} (exact, as the answers are deterministic)"
    return f"{difference} ({low} to {high} with the fixtures that have no result)"


def _cost(own: ArmTotals, other: ArmTotals) -> Iterator[str]:
    if own.tokens is None or other.tokens is None:
        return
    ours, theirs = round(own.tokens), round(other.tokens)
    text = f"An answer takes {ours:,} tokens against {theirs:,} ({ours - theirs:+,})"
    if own.dollars is not None and other.dollars is not None:
        sign = "-" if own.dollars < other.dollars else "+"
        change = sign + dollars(abs(own.dollars - other.dollars))
        text += f", and {dollars(own.dollars)} against {dollars(other.dollars)} ({change}) at list price"
    yield f"{text}."


def _added(found: Compared, added: Comparison) -> str:
    effect = {
        "better": "still helps",
        "worse": "does harm",
        "same": f"changes less than {found.margin * 100:g} points",
        "undecided": "has no clear effect",
    }[added.claim]
    exact = found.exact or added.interval[0] == added.interval[1]
    return f"On {name(found.against)}, {name(found.subject.name)} {effect}: {_difference(added, exact=exact)}."


def no_move_sentence(found: Compared) -> str:
    return "No check moved." if found.exact else "No single check was shown to move."


def _moved_heading(found: Compared) -> str:
    """Says why a check can have more trials than the verdict has."""
    pairs = sum(len(each.pairs) for each in found.fixtures)
    if further := pairs - found.comparison.pairs:
        return f"The checks that moved, with {plural(further, 'more pair')} to confirm them:"
    return "The checks that moved:"


def comparison_lines(found: Compared) -> list[str]:
    lines = [headline(found), *details(found)]
    moved = [
        f"  {check.direction}: {name(each.label)}, {name(check.name)}: {check.own} against {check.other}"
        for each in found.fixtures
        for check in each.moved
    ]
    if moved:
        lines += ["", _moved_heading(found), *moved]
    elif found.fixtures:
        lines += ["", no_move_sentence(found)]
    return [defuse(line) for line in lines]


def dump_comparison(found: Compared) -> str:
    checks = [
        {
            "suite": each.suite,
            "fixture": each.fixture.name,
            "check": check.name,
            "verdict": check.direction,
            "working_tree": _score_as_json(check.own),
            "against": _score_as_json(check.other),
        }
        for each in found.fixtures
        for check in each.moved
    ]
    tokens = cost = None
    if found.arms:
        own, other = found.arms
        tokens = _amounts_as_json(own.tokens, other.tokens, places=1)
        cost = _amounts_as_json(own.dollars, other.dollars, places=9)
    return json_for_a_log(
        {
            **_comparison_as_json(found.comparison),
            "calls": found.result.calls,
            "checks": checks,
            "margin": found.margin,
            "identical": found.identical,
            "tokens": tokens,
            "cost": cost,
            "skill_adds": found.added and _comparison_as_json(found.added),
            "left_out": [*found.left_out, *found.unanswered],
            "stopped": found.halt or None,
        }
    )


def _comparison_as_json(comparison: Comparison) -> dict[str, object]:
    return {
        "verdict": comparison.claim,
        "difference": round(comparison.difference, 4),
        "interval": [round(bound, 4) for bound in comparison.interval],
        "pairs": comparison.pairs,
    }


def _score_as_json(score: Score) -> dict[str, int]:
    return {"passed": score.passed, "total": score.total}


def _amounts_as_json(own: float | None, other: float | None, places: int) -> dict[str, float] | None:
    if own is None or other is None:
        return None
    amounts = {"working_tree": own, "against": other, "difference": own - other}
    return {key: round(amount, places) for key, amount in amounts.items()}
