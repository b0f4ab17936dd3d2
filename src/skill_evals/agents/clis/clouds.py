"""The clouds that Claude Code signs in to by itself, in place of an API key."""

from collections.abc import Iterable, Mapping

# Each switch, with the beginnings of the names of the variables that it needs.
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ("AWS_", "ANTHROPIC_BEDROCK_", "CLAUDE_CODE_SKIP_BEDROCK_AUTH"),
    "CLAUDE_CODE_USE_VERTEX": (
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_CLOUD_PROJECT",
        "CLOUD_ML_REGION",
        "VERTEX_REGION_",
        "ANTHROPIC_VERTEX_",
        "CLAUDE_CODE_SKIP_VERTEX_AUTH",
    ),
    "CLAUDE_CODE_USE_FOUNDRY": (
        "AZURE_CLIENT_",
        "AZURE_TENANT_ID",
        "AZURE_FEDERATED_TOKEN_FILE",
        "ANTHROPIC_FOUNDRY_",
        "CLAUDE_CODE_SKIP_FOUNDRY_AUTH",
    ),
}


def switch_among(names: Iterable[str], environ: Mapping[str, str]) -> str:
    """The first of these variables that turns a cloud on, if any does."""
    for name in names:
        if environ.get(name, "").lower() in ("1", "true", "yes", "on"):
            return name
    return ""


def cloud_variables(switch: str, environ: Mapping[str, str]) -> dict[str, str]:
    """A switch with its cloud's variables. It is empty for a name that is no switch."""
    if switch not in _CLOUDS:
        return {}
    beginnings = (switch, "ANTHROPIC_DEFAULT_", *_CLOUDS[switch])
    return {name: value for name, value in environ.items() if name.startswith(beginnings)}
