"""Sends a request for drafts, and says how large it will be."""

from dataclasses import replace

from skill_evals.agents.agent import Task
from skill_evals.domain.spending import Account
from skill_evals.domain.text import estimate_tokens
from skill_evals.domain.transcript import Tokens
from skill_evals.engine.caller import Caller
from skill_evals.estimate.trial_sizes import PROGRAM_TOKENS
from skill_evals.settings.providers import provider_of
from skill_evals.settings.values import Settings

# An assumption for a reply, where the provider sets no cap on one.
_TOKENS_OF_A_REPLY = 1500


def drafting_settings(settings: Settings) -> Settings:
    """The settings of a request for drafts. A cap that suits the skill's answers would cut those short."""
    return replace(settings, max_tokens=provider_of(settings).draft_tokens)


def ask_for_drafts(caller: Caller, settings: Settings, suite: str, task: Task) -> str:
    """The model's reply, at the suite's expense. Raises TrialError or HaltError if there is none."""
    with caller.meter.charging(Account(suite, "answer")):
        return caller.answer(drafting_settings(settings), task).answer


def drafting_tokens(settings: Settings, task: Task) -> Tokens:
    """What a request for drafts is expected to take."""
    provider = provider_of(settings)
    own = 0 if provider.builtin_loop else PROGRAM_TOKENS
    reply = min(provider.draft_tokens or _TOKENS_OF_A_REPLY, _TOKENS_OF_A_REPLY)
    return Tokens(own + estimate_tokens(task.prompt), reply)
