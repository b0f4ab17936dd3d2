"""The table of providers, and the agents that a run builds from it."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from skill_evals.agents import harness
from skill_evals.agents.agent import Agent
from skill_evals.agents.builtin import BuiltinAgent
from skill_evals.agents.processes import Processes
from skill_evals.core import limits
from skill_evals.core.errors import HaltError, MissingKeyError, Problems
from skill_evals.core.meter import Meter
from skill_evals.core.text import content_digest, digest
from skill_evals.files.writing import file_named
from skill_evals.models.chat import ChatModel
from skill_evals.models.retrying import Retrier
from skill_evals.models.throttle import Throttle
from skill_evals.settings.table import PROVIDERS as PROVIDER_NAMES
from skill_evals.settings.values import Settings

if TYPE_CHECKING:
    import requests

KEY_VARIABLE = "SKILL_EVALS_API_KEY"
JUDGE_KEY_VARIABLE = "SKILL_EVALS_JUDGE_API_KEY"
EMBEDDED_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_SAMPLING = ("routing", "max_tokens", "temperature", "top_p")


@dataclass(frozen=True)
class Provider:
    """`implementation` is imported on first use, so a run that calls nothing loads no HTTP or torch."""

    implementation: str
    key_variables: tuple[str, ...] = ()
    needs_key: bool = False
    default_url: str = ""
    # Set where a model must be named.
    example_model: str = ""
    # False for a program with its own loop and prompts.
    builtin_loop: bool = True
    custom_agents: bool = True
    unsupported: tuple[str, ...] = ()


PROVIDERS = {
    "openai": Provider(
        "models.openai_responses.OpenAIResponses",
        ("OPENAI_API_KEY",),
        needs_key=True,
        default_url="https://api.openai.com/v1",
        example_model="gpt-6-luna",
    ),
    "anthropic": Provider(
        "models.anthropic_messages.AnthropicMessages",
        ("ANTHROPIC_API_KEY",),
        needs_key=True,
        default_url="https://api.anthropic.com",
        example_model="claude-haiku-5-5",
    ),
    "openai-compatible": Provider(
        "models.chat_completions.ChatCompletions", ("OPENAI_API_KEY",), example_model="gemini-3.8-flash"
    ),
    "local": Provider("models.local.LocalModel", unsupported=("reasoning_effort",)),
    "copilot": Provider(
        "agents.clis.copilot.Copilot",
        ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"),
        needs_key=True,
        builtin_loop=False,
        unsupported=_SAMPLING,
    ),
    "claude-code": Provider(
        "agents.clis.claude_code.ClaudeCode",
        ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"),
        needs_key=True,
        builtin_loop=False,
        custom_agents=False,
        unsupported=_SAMPLING,
    ),
    "codex": Provider(
        "agents.clis.codex.Codex",
        ("CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_ACCESS_TOKEN"),
        needs_key=True,
        builtin_loop=False,
        custom_agents=False,
        unsupported=_SAMPLING,
    ),
    "command": Provider(
        "agents.clis.command.Command",
        builtin_loop=False,
        custom_agents=False,
        unsupported=(*_SAMPLING, "reasoning_effort"),
    ),
}
# An endpoint that has a variable of its own is never sent another vendor's key.
_HOST_VARIABLES = {"//openrouter.ai/": "OPENROUTER_API_KEY", "//generativelanguage.googleapis.com/": "GEMINI_API_KEY"}
_COPILOT_ENDPOINT_VARIABLE = "COPILOT_PROVIDER_API_KEY"
SECRET_VARIABLES = (
    KEY_VARIABLE,
    JUDGE_KEY_VARIABLE,
    _COPILOT_ENDPOINT_VARIABLE,
    *_HOST_VARIABLES.values(),
    *(name for provider in PROVIDERS.values() for name in provider.key_variables),
)


@dataclass(frozen=True)
class Credential:
    variable: str = ""
    value: str = field(default="", repr=False)


def with_defaults(settings: Settings) -> Settings:
    if settings.provider != "local":
        return settings
    deterministic = settings.deterministic or not settings.temperature
    return replace(settings, model=settings.model or EMBEDDED_MODEL, routing="prompt", deterministic=deterministic)


def judge_settings(settings: Settings) -> Settings:
    """The judge gets none of the options under test: a tight `max_tokens` would cut its verdict."""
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
    return with_defaults(judge)


def check_settings(settings: Settings, file: str, problems: Problems, prefix: str = "") -> None:
    """`prefix` is "judge_" when these are the judge's settings."""
    name = settings.provider
    if not name:
        fix = (
            f"add a line such as `provider: anthropic` to {file}, or pass --provider. "
            f"The providers are {', '.join(PROVIDER_NAMES)}"
        )
        problems.error(file, 1, "no provider is set", fix)
        return
    provider = PROVIDERS[name]
    if provider.example_model and not settings.model:
        fix = f"add a line such as `{prefix}model: {provider.example_model}`"
        problems.error(file, 1, f"provider `{name}` needs a model", fix)
    if name == "copilot" and settings.base_url and not settings.model:
        problems.error(file, 1, "Copilot needs a model when it has a `base-url`", f"add `{prefix}model:`")
    if name == "openai-compatible" and not settings.base_url:
        flag = f"--{prefix.replace('_', '-')}base-url"
        fix = f"pass {flag}, or set the action's input or SKILL_EVALS_{prefix.upper()}BASE_URL"
        problems.error(flag, 0, "provider `openai-compatible` needs the server's address", fix)
    if name == "command" and not settings.command:
        fix = "pass --command, or set the action's input or SKILL_EVALS_COMMAND"
        problems.error("--command", 0, "provider `command` needs a program", fix)
    for option in provider.unsupported:
        if getattr(settings, option) not in (None, ""):
            problems.warn(
                file, 1, f"provider `{name}` ignores `{option}`", "remove it, unless another provider needs it"
            )


class Agents:
    """Builds each agent once. Those on one endpoint share its connections and its back-off."""

    def __init__(
        self,
        root: Path,
        environ: Mapping[str, str],
        meter: Meter,
        processes: Processes,
        clock: Callable[[], float],
        installs: bool,
    ) -> None:
        self._root, self._environ, self._meter, self._processes, self._clock = (root, environ, meter, processes, clock)
        self._installs = installs
        self._agents: dict[tuple[Settings, Credential], Agent] = {}
        self._throttles: dict[str, Throttle] = {}
        self._session: requests.Session | None = None
        self._lock = threading.Lock()

    def identity(self, settings: Settings) -> str:
        """All that shapes an answer but the task. Not the address, which a fork could not know."""
        provider = PROVIDERS[settings.provider]
        options = {
            name: value
            for name in (*_SAMPLING, "reasoning_effort")
            if (value := getattr(settings, name)) not in (None, "", "tools") and name not in provider.unsupported
        }
        program = [self._argument(word) for word in settings.command] if settings.provider == "command" else []
        loop = harness.DIGEST if provider.builtin_loop else ""
        permissions = (settings.allow_write, settings.allow_shell)
        return digest(settings.provider, settings.model, options, loop, program, permissions)

    def _argument(self, word: str) -> str:
        """A script counts by its text, so that editing the agent makes its answers stale."""
        if not (file := file_named(word, self._root)):
            return word
        with file.open("rb") as opened:
            data = opened.read(limits.FILE_BYTES)
        # An interpreter differs from machine to machine, and is not the agent.
        return file.name if b"\0" in data else content_digest(data)

    def _key_variables(self, settings: Settings, judging: Settings | None) -> list[str]:
        own = list(PROVIDERS[settings.provider].key_variables)
        if settings.provider == "openai-compatible":
            own = [name for host, name in _HOST_VARIABLES.items() if host in settings.base_url] or own
        if settings.provider == "copilot" and settings.base_url:
            own = [_COPILOT_ENDPOINT_VARIABLE]
        if judging is None:
            return [KEY_VARIABLE, *own]
        same_place = (judging.provider, judging.base_url) == (settings.provider, settings.base_url)
        return [JUDGE_KEY_VARIABLE, *([KEY_VARIABLE] if same_place else []), *own]

    def credential(self, settings: Settings, judging: Settings | None = None) -> Credential:
        """`judging` holds the settings under test when `settings` are their judge's."""
        variables = self._key_variables(settings, judging)
        for variable in variables:
            if value := self._environ.get(variable, "").strip():
                if not (value.isascii() and value.isprintable()):
                    raise HaltError(f"{variable} holds a line break or a character that no key has. Set it again")
                return Credential(variable, value)
        provider = PROVIDERS[settings.provider]
        if provider.needs_key and (provider.builtin_loop or not settings.base_url):
            names = " or ".join(variables)
            raise MissingKeyError(f"provider `{settings.provider}` has no key. Set {names}, or the `api-key` input")
        return Credential()

    def get(self, settings: Settings, judging: Settings | None = None) -> Agent:
        credential = self.credential(settings, judging)
        with self._lock:
            if (settings, credential) not in self._agents:
                self._agents[settings, credential] = self._build(settings, credential)
            return self._agents[settings, credential]

    def _build(self, settings: Settings, credential: Credential) -> Agent:
        provider = PROVIDERS[settings.provider]
        module, _, name = provider.implementation.rpartition(".")
        build = getattr(import_module(f"skill_evals.{module}"), name)
        url = settings.base_url or provider.default_url
        throttle = Throttle(settings.concurrency, self._meter, self._clock)
        throttle = self._throttles.setdefault(url or settings.provider, throttle)
        retrier = Retrier(throttle, self._meter, settings.retries)
        if not provider.builtin_loop:
            from skill_evals.agents.clis.driver import Driver, Setup

            key = (credential.variable, credential.value)
            setup = Setup(settings, *key, self._root, self._environ, self._processes, self._installs)
            return Driver(build(setup), setup, retrier)
        model: ChatModel
        if settings.provider == "local":
            model = build(settings, self._root, self._meter)
        else:
            from skill_evals.models.endpoint import Endpoint, open_session

            self._session = self._session or open_session(settings.concurrency)
            model = build(Endpoint(url, credential.value, settings, self._session, retrier, self._clock), settings)
        return BuiltinAgent(model, settings, self._processes, self._environ.get("PATH", ""))
