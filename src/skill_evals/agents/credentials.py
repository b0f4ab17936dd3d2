"""Finds what gets a provider's requests in: a key, a token's program, a cloud's sign-in or a header."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from skill_evals.agents.clis.clouds import cloud_variables, switch_among
from skill_evals.agents.key_command import CommandKey
from skill_evals.agents.processes import Processes
from skill_evals.domain.errors import HaltError, MissingKeyError
from skill_evals.models.access import Access, Key
from skill_evals.redaction.redactor import Redactor, holds_credential, is_sendable, secrets_among
from skill_evals.settings.providers import ANTHROPIC_TOKEN_VARIABLE, JUDGE_KEY_VARIABLE, KEY_VARIABLE, PROVIDERS
from skill_evals.settings.table import SETTINGS
from skill_evals.settings.values import Settings

_KEY_COMMAND = SETTINGS["key_command"].variable
_HEADERS = SETTINGS["headers"].variable


@dataclass(frozen=True)
class Credential:
    """A key, and the variable that it came from. With a variable and no value, that variable is the way in."""

    variable: str = ""
    value: str = field(default="", repr=False)

    @property
    def signs_in(self) -> bool:
        """Whether a program must sign in first, which it cannot do where secrets are withheld, as on a fork."""
        return not self.value and self.variable not in ("", _HEADERS)


class Credentials:
    """The credentials of one run. Each secret that it hands out is made known to `redact` first."""

    def __init__(self, root: Path, environ: Mapping[str, str], processes: Processes, redact: Redactor) -> None:
        self._root = root
        self._environ = environ
        self._processes = processes
        self._redact = redact
        self._command_keys: dict[tuple[str, ...], CommandKey] = {}

    def find(self, settings: Settings, judging: Settings | None) -> Credential:
        """The credential for these settings. It starts no program, so a run that calls nothing needs no token."""
        if credential := self._given(settings, judging):
            return credential
        provider = PROVIDERS[settings.provider]
        # An agent program that is pointed at another server may need no key there.
        is_redirected_program = settings.base_url and not provider.builtin_loop
        if provider.needs_key and not is_redirected_program:
            names = " or ".join(_key_variables(settings, judging))
            if judging:
                raise MissingKeyError(f"the judge's provider `{settings.provider}` has no key. Set {names}")
            raise MissingKeyError(f"provider `{settings.provider}` has no key. Set {names}, or the `api-key` input")
        return Credential()

    def _given(self, settings: Settings, judging: Settings | None) -> Credential | None:
        if judging and (value := self._variable(JUDGE_KEY_VARIABLE)):
            return Credential(JUDGE_KEY_VARIABLE, value)
        switch = switch_among(PROVIDERS[settings.provider].cloud_switches, self._environ)
        if switch in settings.pass_env:
            return Credential(switch)
        if settings.key_command:
            return Credential(_KEY_COMMAND)
        for variable in _key_variables(settings, judging):
            if value := self._variable(variable):
                return Credential(variable, value)
        if switch and not settings.base_url:
            return Credential(switch)
        if holds_credential(settings.headers):
            return Credential(_HEADERS)
        return None

    def _variable(self, name: str) -> str:
        """The value of a variable that will be sent in a header."""
        value = self._environ.get(name, "").strip()
        if not is_sendable(value):
            raise HaltError(f"{name} holds a line break or a character that no key has. Set it again")
        return value

    def access(self, settings: Settings, credential: Credential) -> Access:
        """The key and the headers to send. Agents with the same `key-command` share its token."""
        key = Key(credential.value)
        if credential.variable == _KEY_COMMAND:
            command = CommandKey(settings.key_command, self._root, self._environ, self._processes, self._redact)
            key = self._command_keys.setdefault(settings.key_command, command)
        headers = list(settings.headers)
        named = {name.lower() for name, _ in headers}
        for name, variable in PROVIDERS[settings.provider].header_variables:
            if name not in named and (value := self._variable(variable)):
                headers.append((name, value))
        passed_on = (*settings.pass_env, *cloud_variables(credential.variable, self._environ))
        self._redact.add([credential.value, *secrets_among(passed_on, self._environ)])
        self._redact.add_headers(settings.headers)
        is_token = credential.variable in (_KEY_COMMAND, ANTHROPIC_TOKEN_VARIABLE)
        return Access(key, tuple(headers), is_token, self._redact)


def _key_variables(settings: Settings, judging: Settings | None) -> list[str]:
    """The variables that may hold the key. The first that is set wins."""
    own = _provider_key_variables(settings)
    if judging is None:
        return [KEY_VARIABLE, *own]
    if (judging.provider, judging.base_url) == (settings.provider, settings.base_url):
        return [JUDGE_KEY_VARIABLE, KEY_VARIABLE, *own]
    return [JUDGE_KEY_VARIABLE, *own]


def _provider_key_variables(settings: Settings) -> list[str]:
    provider = PROVIDERS[settings.provider]
    if settings.base_url:
        of_endpoint = [variable for part, variable in provider.url_key_variables if part in settings.base_url]
        if of_endpoint:
            return of_endpoint
    return list(provider.key_variables)
