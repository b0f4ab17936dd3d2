"""What `init` would write, and what its drafts would cost."""

from collections.abc import Iterator, Sequence

from skill_evals.domain.suite import Subject
from skill_evals.domain.text import estimate_tokens, plural, printable
from skill_evals.domain.transcript import Tokens
from skill_evals.engine.project import Project
from skill_evals.init.command import existing_suite
from skill_evals.init.drafting import drafting_settings, drafting_task
from skill_evals.init.subjects import name_and_heading
from skill_evals.render.wording import dollars
from skill_evals.settings.providers import with_defaults

# An assumption for nine fixtures, where the provider sets no cap on a draft.
_TOKENS_OF_A_DRAFT = 1500


def price_lines(project: Project, subjects: Sequence[Subject], *, draft: bool) -> Iterator[str]:
    new = [subject for subject in subjects if not existing_suite(project, subject)]
    if not new:
        yield "No suite is missing."
        return
    names = ", ".join(name_and_heading(project, subject)[0] for subject in new)
    yield f"{plural(len(new), 'suite')} to write: {printable(names)}."
    if draft and project.settings.provider:
        yield _price(project, new)


def _price(project: Project, subjects: Sequence[Subject]) -> str:
    settings, prices = with_defaults(drafting_settings(project.settings)), project.prices()
    answer = min(settings.max_tokens or _TOKENS_OF_A_DRAFT, _TOKENS_OF_A_DRAFT)
    calls = [Tokens(estimate_tokens(drafting_task(subject).prompt), answer) for subject in subjects]
    costs = [prices.cost(settings.provider, settings.model, tokens, settings.base_url) for tokens in calls]
    total = sum(tokens.input + tokens.output for tokens in calls)
    text = f"Drafting takes {plural(len(calls), 'call')} and about {total:,} tokens"
    if None in costs:
        return f"{text}. The model has no known price."
    return f"{text}, or {dollars(sum(cost or 0 for cost in costs))}."
