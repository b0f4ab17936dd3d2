"""`coverage --dry-run`, as lines for a terminal and as JSON."""

from collections.abc import Iterator

from skill_evals.coverage.estimate import LIKELY_SHARE, CoveragePreview
from skill_evals.domain.text import one_line, plural
from skill_evals.estimate.text import NO_PRICE, figures_as_json, price_text
from skill_evals.render.escaping import defuse, json_for_a_log


def coverage_preview_lines(preview: CoveragePreview) -> Iterator[str]:
    for subject in preview.subjects:
        yield defuse(
            f"{one_line(subject.name)}: {plural(subject.sections, 'section')}, {plural(subject.fixtures, 'fixture')}, "
            f"{plural(subject.reused, 'trial')} in the cache, "
            f"{plural(round(subject.price.calls.expected), 'call')} to make"
        )
    yield "Nothing was called."
    yield ""
    total = preview.total
    if not total.calls.high:
        yield "Expected: no calls."
        return
    yield f"Expected: {price_text(total, high=False)}, if {LIKELY_SHARE:.0%} of the checks need a section."
    yield f"High: {price_text(total, high=True)}, if they all do."
    if total.cost is None:
        yield NO_PRICE
    if preview.max_calls is not None and preview.max_calls < total.calls.high:
        yield "max-calls is lower than that, so some sections may stay undecided."
    if preview.max_cost is not None and total.cost and preview.max_cost < total.cost.high:
        yield "max-cost is lower than that, so some sections may stay undecided."


def dump_coverage_preview(preview: CoveragePreview) -> str:
    skills = [{"name": subject.name, **figures_as_json(subject.price)} for subject in preview.subjects]
    return json_for_a_log({**figures_as_json(preview.total), "skills": skills})
