"""Finds what a provider needs and the settings lack, and what they give and it ignores."""

from skill_evals.domain.errors import Problem, Problems
from skill_evals.settings.providers import PROVIDERS
from skill_evals.settings.values import Settings


def check_settings(settings: Settings, file: str, problems: Problems, prefix: str = "") -> None:
    """Report what the provider lacks or ignores. `prefix` is "judge_" when these are the judge's settings."""
    name = settings.provider
    if not name:
        fix = (
            f"add a line such as `provider: anthropic` to {file}, or pass --provider. "
            f"The providers are {', '.join(PROVIDERS)}"
        )
        problems.error(file, 1, "no provider is set", fix)
        return
    provider = PROVIDERS[name]
    if provider.example_model and not settings.model:
        fix = f"add a line such as `{prefix}model: {provider.example_model}` to the config"
        if not prefix:
            fix += ", or pass --model"
        problems.error(file, 1, f"provider `{name}` needs a model", fix)
    if provider.needs_model_with_url and settings.base_url and not settings.model:
        message = f"{name.capitalize()} needs a model when it has a `base-url`"
        problems.error(file, 1, message, f"add `{prefix}model:`")
    if provider.needs_url and not settings.base_url:
        flag = f"--{prefix.replace('_', '-')}base-url"
        fix = f"pass {flag}, or set the action's input or SKILL_EVALS_{prefix.upper()}BASE_URL"
        problems.extend([Problem(flag, 0, f"provider `{name}` needs the server's address", fix, source="flag")])
    _check_headers(settings, problems)
    if provider.runs_own_script and not settings.command:
        fix = "pass --command, or set the action's input or SKILL_EVALS_COMMAND"
        problems.extend([Problem("--command", 0, f"provider `{name}` needs a program", fix, source="flag")])
    for option in provider.unsupported:
        if getattr(settings, option) not in (None, ""):
            fix = "remove it, unless another provider needs it"
            problems.warn(file, 1, f"provider `{name}` ignores `{option}`", fix)


def _check_headers(settings: Settings, problems: Problems) -> None:
    name, provider = settings.provider, PROVIDERS[settings.provider]
    if settings.headers and provider.needs_url_for_headers and not settings.base_url:
        message = f"provider `{name}` sends `headers` only to a `base-url`"
        problems.extend([Problem("--headers", 0, message, "set one", "warning", source="flag")])
        return
    for header, value in settings.headers:
        if len(value) < provider.shortest_header:
            message = f"provider `{name}` would mask the short value of `{header}` in every answer"
            fix = f"use a value of at least {provider.shortest_header} characters, or remove the header"
            problems.extend([Problem("--headers", 0, message, fix, source="flag")])
