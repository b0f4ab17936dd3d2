"""Keeps a change from sending the caller's secrets to a provider of its own choosing."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from skill_evals.agents.providers import Agents
from skill_evals.domain.errors import HaltError, Problems
from skill_evals.domain.suite import Suite
from skill_evals.engine.base_commit import Base
from skill_evals.grading.grade import is_model_judged
from skill_evals.settings.providers import JUDGE_KEY_VARIABLE, KEY_VARIABLE, judge_settings, provider_of
from skill_evals.settings.reading import CONFIG_FILES
from skill_evals.settings.table import SETTINGS
from skill_evals.settings.values import Settings
from skill_evals.suites.repository import Repository

# These go to whichever provider is set. A vendor's own variable goes only to that vendor.
_GENERAL_KEYS = {
    KEY_VARIABLE: "`api-key`",
    JUDGE_KEY_VARIABLE: "`judge-api-key`",
    SETTINGS["key_command"].variable: "the token of `key-command`",
}


@dataclass(frozen=True)
class _Delivery:
    """A secret of the caller's, and the provider that gets it."""

    secret: str
    provider: str


def check_key_destinations(head: Repository, base: Base, agents: Agents) -> None:
    """Raises InputError where a general key would go to a provider that neither the base nor the caller names."""
    if _has_no_gate_yet(base.repository):
        return
    allowed: set[_Delivery] = set()
    for old in (base.repository, replace(base.repository, given=head.given)):
        for settings in {old.settings(suite) for suite in (None, *old.suites)}:
            allowed.update(_deliveries(agents, settings), _deliveries(agents, judge_settings(settings), settings))
    problems = Problems()
    for suite in head.suites:
        settings = head.settings(suite)
        sent = {"provider": list(_deliveries(agents, settings))}
        if any(map(is_model_judged, suite.fixtures)):
            setting = "judge_provider" if settings.judge_provider else "provider"
            sent.setdefault(setting, []).extend(_deliveries(agents, judge_settings(settings), settings))
        for setting, deliveries in sent.items():
            if stray := next((each for each in deliveries if each not in allowed), None):
                flag = SETTINGS[setting].flag
                message = f"this change would send {stray.secret} to `{stray.provider}`, and the base does not"
                fix = f"if it is meant for that provider, pass `--{flag} {stray.provider}` or set the `{flag}` input"
                problems.error(_file_with(setting, head, suite), 1, message, fix)
    if "provider" in base.workflow.spelled_out:
        _check_pin(head, base.repository, problems)
    problems.raise_errors()


def _has_no_gate_yet(old: Repository) -> bool:
    """The change that first names a provider has no other to take the key from."""
    if any(problem.file in CONFIG_FILES and problem.severity == "error" for problem in old.problems):
        return False
    layers = [old.given, old.config.values, *old.config.profiles.values(), *(suite.settings for suite in old.suites)]
    return not any("provider" in layer for layer in layers)


def _deliveries(agents: Agents, settings: Settings, judging: Settings | None = None) -> Iterator[_Delivery]:
    provider = provider_of(settings)
    if not settings.provider or provider.embedded_model or provider.asks_a_person:
        return
    # With no usable key, nothing is sent.
    with suppress(HaltError):
        if secret := _GENERAL_KEYS.get(agents.credential(settings, judging).variable):
            yield _Delivery(secret, settings.provider)
        if settings.headers:
            yield _Delivery("`headers`", settings.provider)


def _file_with(setting: str, head: Repository, suite: Suite) -> str:
    return suite.file if setting in suite.settings else head.config.file


def _check_pin(head: Repository, old: Repository, problems: Problems) -> None:
    """The workflow's input would overrule a move in the config, and the gate would pass without testing it."""
    pinned, moved_to = head.given.get("provider"), head.config.values.get("provider")
    if old.config.values.get("provider") == pinned and moved_to not in (None, pinned):
        message = f"this change moves to the provider `{moved_to}`, but the workflow's key is for `{pinned}`"
        problems.error(head.config.file, 1, message, "change the workflow's `provider` input and its key too")
