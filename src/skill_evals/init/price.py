"""What `init` would write, and what its drafts would cost."""

from collections.abc import Iterator, Sequence
from math import ceil

from skill_evals.domain.suite import Subject
from skill_evals.domain.text import plural, printable
from skill_evals.drafts.asking import drafting_settings, drafting_tokens
from skill_evals.engine.project import Project
from skill_evals.init.command import existing_suite, has_price
from skill_evals.init.drafting import drafting_task
from skill_evals.init.subjects import name_and_heading
from skill_evals.render.wording import dollars
from skill_evals.settings.providers import provider_of, with_defaults

# The default cap, for each draft. It has room for the dearest model, or for retries.
_DOLLARS_OF_A_DRAFT, _CALLS_OF_A_DRAFT = 0.5, 5


def default_cap(project: Project, drafts: int) -> dict[str, str]:
    """The flag that bounds so many drafts, unless the user has set a cap or pastes them by hand."""
    settings = with_defaults(project.settings)
    if settings.max_cost is not None or settings.max_calls is not None or provider_of(settings).asks_a_person:
        return {}
    if has_price(settings, project.prices()):
        return {"max_cost": str(ceil(drafts * _DOLLARS_OF_A_DRAFT))}
    return {"max_calls": str(drafts * _CALLS_OF_A_DRAFT)}


def price_lines(project: Project, subjects: Sequence[Subject], *, draft: bool) -> Iterator[str]:
    new = [subject for subject in subjects if not existing_suite(project, subject)]
    if not new:
        yield "No suite is missing."
        return
    names = ", ".join(name_and_heading(project, subject)[0] for subject in new)
    yield f"{plural(len(new), 'suite')} to write: {printable(names)}."
    if draft and project.settings.provider:
        yield _price(project, new)
        if project.settings.max_cost is not None:
            yield f"It stops at {dollars(project.settings.max_cost)}, which `--max-cost` sets."
        if project.settings.max_calls is not None:
            yield f"It stops at {plural(project.settings.max_calls, 'call')}, which `--max-calls` sets."


def _price(project: Project, subjects: Sequence[Subject]) -> str:
    settings, prices = with_defaults(drafting_settings(project.settings)), project.prices()
    provider = provider_of(settings)
    if provider.asks_a_person:
        return f"Drafting takes {plural(len(subjects), 'paste')}."
    calls = [drafting_tokens(settings, drafting_task(subject)) for subject in subjects]
    costs = [prices.cost(settings.provider, settings.model, tokens, settings.base_url) for tokens in calls]
    total = sum(tokens.input + tokens.output for tokens in calls)
    text = f"Drafting takes {plural(len(calls), 'call')} and about {total:,} tokens"
    if None in costs:
        return f"{text}. The model has no known price."
    return f"{text}, or {dollars(sum(cost or 0 for cost in costs))}."
