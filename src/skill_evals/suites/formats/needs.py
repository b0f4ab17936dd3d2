"""What a case of another tool needs of a run. Nobody asked for it to be read, so a lack is never an error."""

from skill_evals.core.suite import Assertion, Fixture
from skill_evals.settings.mock_support import Obstacle, obstacle_to
from skill_evals.settings.providers import provider_of
from skill_evals.settings.values import Settings

Lack = tuple[str, str]
_ALLOW_SCRIPTS = "pass --allow-scripts, or set the `allow-scripts` input"
_ANOTHER_PROVIDER = "use another provider"


def lack_for_case(fixture: Fixture, settings: Settings) -> Lack | None:
    """Why a case cannot run with these settings, and the fix."""
    if fixture.setup and not settings.allow_scripts:
        return "it needs `allow-scripts`, for its setup", _ALLOW_SCRIPTS
    if fixture.setup and provider_of(settings).asks_a_person:
        return f"it needs a workspace for its setup, which provider `{settings.provider}` lacks", _ANOTHER_PROVIDER
    match obstacle_to(fixture.mocks, settings):
        case Obstacle.PROVIDER:
            return f"it needs mocks, which provider `{settings.provider}` cannot take", _ANOTHER_PROVIDER
        case Obstacle.PROMPT_ROUTING:
            return "it needs mocks, which `routing: prompt` cannot take", "set `routing: tools` for this suite"
        case Obstacle.NO_SHELL:
            return "it needs `allow-shell`, for its mocked commands", "pass --allow-shell, or use an API provider"
    return None


def lack_for_check(assertion: Assertion, settings: Settings) -> Lack | None:
    """Why a check cannot run with these settings, and the fix."""
    if assertion.type == "script" and not settings.allow_scripts:
        return "it needs `allow-scripts`, for a script that grades it", _ALLOW_SCRIPTS
    if provider_of(settings).asks_a_person and assertion.type.startswith(("tool_", "script")):
        return f"provider `{settings.provider}` sees only the answer", _ANOTHER_PROVIDER
    return None
