"""The table of providers, and the settings that follow from a row.

A new provider is a row here and the class that the row names.
"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal
from urllib.parse import urlsplit

from skill_evals.domain.instruction_files import InstructionKind
from skill_evals.settings.model_options import MODEL_OPTIONS
from skill_evals.settings.tool_names import BUILTIN_TOOLS, CLAUDE_CODE_TOOLS, CODEX_TOOLS, COPILOT_TOOLS, ToolNames
from skill_evals.settings.values import Settings

KEY_VARIABLE = "SKILL_EVALS_API_KEY"
JUDGE_KEY_VARIABLE = "SKILL_EVALS_JUDGE_API_KEY"
CA_VARIABLE = "SSL_CERT_FILE"
# What it holds is sent as a Bearer token, and not as an API key.
ANTHROPIC_TOKEN_VARIABLE = "ANTHROPIC_AUTH_TOKEN"
EMBEDDED_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


@dataclass(frozen=True)
class Provider:
    """An API or a program that answers fixtures, with all that sets it apart from the others."""

    # Its class. It is imported on first use, so a run that calls nothing loads no HTTP or torch.
    implementation: str
    _: KW_ONLY
    # False for a program with its own loop and prompts.
    builtin_loop: bool = True
    # It runs the `command` setting, whose tools and permissions are its own affair.
    runs_own_script: bool = False
    # A person pastes its answers. Only `run` and `init` wait for one, and the gate grades what was recorded.
    asks_a_person: bool = False

    default_url: str = ""
    needs_url: bool = False
    key_variables: tuple[str, ...] = ()
    needs_key: bool = False
    # (part of a `base_url`, variable). An endpoint with a variable of its own is never sent another vendor's key.
    url_key_variables: tuple[tuple[str, str], ...] = ()
    # Variables that make the program sign in to a cloud by itself.
    cloud_switches: tuple[str, ...] = ()
    # (header, the variable that gives it).
    header_variables: tuple[tuple[str, str], ...] = ()
    needs_url_for_headers: bool = False
    # It masks every header's value wherever that occurs in its output, so a shorter one would garble answers.
    shortest_header: int = 0

    # Set where a model must be named.
    example_model: str = ""
    # Set where the model runs in this process: the one that runs unless another is named.
    embedded_model: str = ""
    # Its default model exists only at its own service.
    needs_model_with_url: bool = False
    # The model options that it ignores.
    unsupported: tuple[str, ...] = ()
    # A program with its own loop that heeds `max_turns`.
    takes_max_turns: bool = False
    # The cap on a reply when it drafts fixtures.
    draft_tokens: int | None = None
    # What it says of its spending: token counts, dollars besides, or nothing.
    reports: Literal["tokens", "dollars", "nothing"] = "tokens"

    # None where they are not known.
    tools: ToolNames | None = BUILTIN_TOOLS
    # It can run a skill's script without `allow_shell`.
    always_runs_commands: bool = False
    # It sees staged files, but needs a shell for their diff.
    shows_diff_only_by_shell: bool = False
    custom_agents: bool = True
    # A program whose catalog shows a skill's `when_to_use`.
    lists_when_to_use: bool = False
    # It lists a skill with `paths` only after it reads a matching file.
    heeds_paths: bool = False
    # The instruction files that it reads.
    instruction_kinds: frozenset[InstructionKind] = frozenset(InstructionKind)
    # It reads an instruction file only for the files that this holds for.
    scopes_instructions: bool = False
    # It passes over AGENTS.md in a workspace that has a CLAUDE.md.
    prefers_claude_md: bool = False

    # In a workflow, the job's token is its key.
    takes_workflow_token: bool = False
    # Comment lines above the inputs of the workflow that `init` writes.
    workflow_comments: tuple[str, ...] = ()


def _options_except(*supported: str) -> tuple[str, ...]:
    return tuple(option.name for option in MODEL_OPTIONS if option.name not in supported)


_ANY_URL = ""
_WORKSPACE_HEADER = ("anthropic-workspace-id", "ANTHROPIC_WORKSPACE_ID")
PROVIDERS = {
    "openai": Provider(
        "models.openai_responses.OpenAIResponses",
        key_variables=("OPENAI_API_KEY",),
        needs_key=True,
        default_url="https://api.openai.com/v1",
        example_model="gpt-6-luna",
    ),
    "anthropic": Provider(
        "models.anthropic_messages.AnthropicMessages",
        key_variables=("ANTHROPIC_API_KEY", ANTHROPIC_TOKEN_VARIABLE),
        needs_key=True,
        default_url="https://api.anthropic.com",
        example_model="claude-haiku-5-5",
        header_variables=(_WORKSPACE_HEADER,),
    ),
    "openai-compatible": Provider(
        "models.chat_completions.ChatCompletions",
        key_variables=("OPENAI_API_KEY",),
        example_model="gemini-3.8-flash",
        needs_url=True,
        url_key_variables=(
            ("//openrouter.ai/", "OPENROUTER_API_KEY"),
            ("//generativelanguage.googleapis.com/", "GEMINI_API_KEY"),
        ),
    ),
    "local": Provider(
        "models.local.LocalModel",
        unsupported=("reasoning_effort",),
        embedded_model=EMBEDDED_MODEL,
        draft_tokens=600,
        workflow_comments=("The image holds no embedded model. Name a hosted provider and its model here.",),
    ),
    "copilot": Provider(
        "agents.clis.copilot.Copilot",
        key_variables=("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"),
        needs_key=True,
        builtin_loop=False,
        unsupported=_options_except("reasoning_effort"),
        needs_model_with_url=True,
        url_key_variables=((_ANY_URL, "COPILOT_PROVIDER_API_KEY"),),
        shows_diff_only_by_shell=True,
        tools=COPILOT_TOOLS,
        scopes_instructions=True,
        takes_workflow_token=True,
        instruction_kinds=frozenset(InstructionKind) - {InstructionKind.CLAUDE_FOLDER},
        shortest_header=8,
        needs_url_for_headers=True,
    ),
    "claude-code": Provider(
        "agents.clis.claude_code.ClaudeCode",
        key_variables=("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", ANTHROPIC_TOKEN_VARIABLE),
        needs_key=True,
        builtin_loop=False,
        custom_agents=False,
        unsupported=_options_except("reasoning_effort"),
        shows_diff_only_by_shell=True,
        tools=CLAUDE_CODE_TOOLS,
        heeds_paths=True,
        scopes_instructions=True,
        takes_max_turns=True,
        instruction_kinds=frozenset([InstructionKind.AGENTS, InstructionKind.CLAUDE, InstructionKind.CLAUDE_FOLDER]),
        prefers_claude_md=True,
        lists_when_to_use=True,
        reports="dollars",
        header_variables=(_WORKSPACE_HEADER,),
        cloud_switches=("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
    ),
    "codex": Provider(
        "agents.clis.codex.Codex",
        key_variables=("CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_ACCESS_TOKEN"),
        needs_key=True,
        builtin_loop=False,
        custom_agents=False,
        unsupported=_options_except("reasoning_effort"),
        always_runs_commands=True,
        tools=CODEX_TOOLS,
        instruction_kinds=frozenset([InstructionKind.AGENTS]),
        needs_url_for_headers=True,
    ),
    "command": Provider(
        "agents.clis.command.Command",
        builtin_loop=False,
        custom_agents=False,
        unsupported=_options_except(),
        tools=None,
        runs_own_script=True,
        always_runs_commands=True,
        lists_when_to_use=True,
        reports="nothing",
    ),
    "manual": Provider(
        "agents.manual.ManualAgent",
        builtin_loop=False,
        unsupported=_options_except(),
        reports="nothing",
        tools=ToolNames(),
        asks_a_person=True,
        workflow_comments=("Nobody pastes answers here, so the gate grades those that are committed.",),
    ),
}
SECRET_VARIABLES = (
    KEY_VARIABLE,
    JUDGE_KEY_VARIABLE,
    *(variable for provider in PROVIDERS.values() for _, variable in provider.url_key_variables),
    *(variable for provider in PROVIDERS.values() for variable in provider.key_variables),
)
_NO_PROVIDER = Provider("")


def provider_of(settings: Settings) -> Provider:
    """The row of the settings' provider. Where none is set, a row with nothing special about it."""
    return PROVIDERS.get(settings.provider, _NO_PROVIDER)


def routes_by_prompt(settings: Settings) -> bool:
    """Whether the built-in loop answers, and asks the model in plain text which skill to load."""
    return provider_of(settings).builtin_loop and settings.routing == "prompt"


def loops_over_tools(settings: Settings) -> bool:
    """Whether the built-in loop answers, and offers the model its tools."""
    return provider_of(settings).builtin_loop and not routes_by_prompt(settings)


def offers_tools(settings: Settings) -> bool:
    """Whether the agent can call tools at all."""
    provider = provider_of(settings)
    if provider.asks_a_person or provider.embedded_model:
        return False
    return not routes_by_prompt(settings)


def turn_limit(settings: Settings) -> int | None:
    """`max_turns`, where the agent heeds it."""
    return settings.max_turns if loops_over_tools(settings) or provider_of(settings).takes_max_turns else None


def with_defaults(settings: Settings) -> Settings:
    """The settings with what their provider implies filled in."""
    if provider_of(settings).asks_a_person:
        # Nobody would paste the dozens of repeats that confirm a result.
        return replace(settings, deterministic=True)
    embedded_model = provider_of(settings).embedded_model
    if not embedded_model:
        return settings
    deterministic = settings.deterministic or not settings.temperature
    return replace(settings, model=settings.model or embedded_model, routing="prompt", deterministic=deterministic)


def judge_settings(settings: Settings) -> Settings:
    """The judge's settings. It gets none of the options under test: a tight `max_tokens` would cut its verdict."""
    provider = settings.judge_provider or settings.provider
    inherited = settings if provider == settings.provider else Settings()
    judge = Settings(
        provider=provider,
        model=settings.judge_model or inherited.model,
        base_url=settings.judge_base_url or inherited.base_url,
        command=settings.command,
        pass_env=settings.pass_env,
        timeout=settings.timeout,
        retries=settings.retries,
        concurrency=settings.concurrency,
    )
    if _server(judge) == _server(settings):
        judge = replace(judge, headers=settings.headers, key_command=settings.key_command)
    return with_defaults(judge)


def _server(settings: Settings) -> tuple[str, ...]:
    """Whom the requests go to. One gateway can serve several providers' formats, under different paths."""
    if settings.base_url:
        return urlsplit(settings.base_url)[:2]
    return (settings.provider,)
