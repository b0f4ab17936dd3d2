"""The one rule for whether a run's settings let a fixture's mocks work."""

from enum import Enum, auto

from skill_evals.core.mocks import Mocks
from skill_evals.settings.providers import provider_of
from skill_evals.settings.values import Settings


class Obstacle(Enum):
    """What keeps mocks from working."""

    # The provider offers the agent no tools, whatever the other settings are.
    PROVIDER = auto()
    # The built-in loop offers none with `routing: prompt`.
    PROMPT_ROUTING = auto()
    # An agent program runs mocked commands in a real shell, which is not allowed.
    NO_SHELL = auto()


def obstacle_to(mocks: Mocks, settings: Settings) -> Obstacle | None:
    """What keeps these mocks from working with these settings, if anything does."""
    provider = provider_of(settings)
    if not mocks or not settings.provider:
        return None
    if provider.asks_a_person or provider.embedded_model:
        return Obstacle.PROVIDER
    if provider.builtin_loop and settings.routing == "prompt":
        return Obstacle.PROMPT_ROUTING
    if mocks.commands and not provider.builtin_loop and not settings.allow_shell:
        return Obstacle.NO_SHELL
    return None
