"""Whether a repository can be run at all, found before any model is called."""

import json
from collections.abc import Iterable

from skill_evals.domain.errors import MissingKeyError, Problems
from skill_evals.domain.text import quoted, suggest
from skill_evals.engine.arm import Version
from skill_evals.engine.event import Event
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.ready.instruction_needs import check_pairing
from skill_evals.engine.ready.program_mocks import check_program_mocks
from skill_evals.grading.grade import is_model_judged
from skill_evals.models.prices import Prices
from skill_evals.settings.provider_checks import check_settings
from skill_evals.settings.providers import JUDGE_KEY_VARIABLE, PROVIDERS
from skill_evals.suites.instructions import instruction_paths
from skill_evals.suites.repository import Repository


def check_repository(repository: Repository, problems: Problems) -> None:
    """Adds the loader's problems, an unknown profile, and the lack of any suite."""
    problems.extend(repository.problems)
    config, profile = repository.config, repository.given.get("profile")
    if profile and profile not in config.profiles:
        fix = suggest(profile, config.profiles) if config.profiles else "add it under `profiles:`"
        problems.error(config.file, 1, f"there is no profile `{profile}`", fix)
    if not repository.suites and not any(problem.severity == "error" for problem in repository.problems):
        fix = "put a skill in .agents/skills/NAME/SKILL.md, then run `skill-evals init NAME`"
        if repository.skills:
            fix = f"run `skill-evals init {repository.skills[0].name}`"
        elif paths := instruction_paths(repository.tree):
            fix += f", or test an instruction file with `skill-evals init {min(paths, key=len)}`"
        problems.error("evals", 0, "there is no suite, so nothing would be evaluated", fix)


def check_versions(repository: Repository, versions: Iterable[Version], problems: Problems) -> None:
    """Adds what keeps a suite from running on the provider that it has."""
    config = repository.config.file
    misspelt_in = {problem.file for problem in repository.problems if problem.setting == "provider"}
    for version in versions:
        suite, settings = version.suite, version.settings
        # A misspelt provider has its own error already, and is not a missing one.
        if settings.provider or misspelt_in.isdisjoint([config, suite.file]):
            check_settings(settings, suite.file if "provider" in suite.settings else config, problems)
        if not settings.provider:
            continue
        # A judge on the suite's own server lacks only what has just been reported.
        if (settings.judge_provider or settings.judge_base_url) and any(map(is_model_judged, suite.fixtures)):
            check_settings(version.judge, config, problems, "judge_")
        _check_abilities(version, problems)
        check_program_mocks(version, problems)


def check_judge_keys(versions: Iterable[Version], *, withheld: bool = False) -> None:
    """Raises InputError where answers would be paid for that no judge could grade.

    A run with no key at all passes, since recorded answers stand in for its calls. `withheld` is set on a fork.
    """
    problems = Problems()
    for version in versions:
        if not version.judge_identity or not _can_call(version, withheld=withheld):
            continue
        try:
            version.agents.credential(version.judge, version.settings)
        except MissingKeyError:
            message = f"the judge's provider `{version.judge.provider}` has no key"
            problems.error(JUDGE_KEY_VARIABLE, 0, message, "set this variable, or the `judge-api-key` input")
    problems.raise_errors()


def check_scripts(suites: Iterable[PlannedSuite], event: Event) -> None:
    """Raises InputError where a fork's scripts would run beside secrets. A run with no key runs no script."""
    if not event.from_fork or event.name == "pull_request":
        return
    problems = Problems()
    for suite in suites:
        scripted = next((fixture for fixture in suite.fixtures if fixture.scripts), None)
        if scripted and not suite.authors_reports:
            message = f"`allow-scripts` would run a fork's code beside the secrets of a `{event.name}` job"
            fix = "gate on `pull_request`, and start a live run after review"
            problems.error(scripted.file, scripted.scripts[0].line or scripted.line, message, fix)
    problems.raise_errors()


def check_prices(suites: Iterable[PlannedSuite], prices: Prices, config: str) -> None:
    """Raises InputError where `max_cost` could not be kept, as a model that may be called has no price."""
    unpriced: dict[tuple[str, str], None] = {}
    for suite in suites:
        if suite.authors_reports:
            continue
        called = [version.settings for version in (suite.head, suite.base) if version and version.settings.provider]
        if suite.head.judge_identity:
            called.append(suite.head.judge)
        unpriced |= {(each.provider, each.model): None for each in called if not prices.covers(each)}
    problems = Problems()
    for provider, model in unpriced:
        if PROVIDERS[provider].reports == "nothing":
            lack, fix = f"provider `{provider}` does not say what it spends", "use `max_calls`"
        elif not model:
            lack, fix = f"provider `{provider}` has no model to price", "set `model`, or use `max_calls`"
        else:
            lack = f"the model {quoted(model)} has no price"
            example = f"prices: {{{json.dumps(model)}: {{input: 1, output: 5}}}}"
            fix = f"add its US dollars per million tokens, as in `{example}`, or use `max_calls`"
        problems.error(config, 1, f"`max_cost` is set, but {lack}", fix)
    problems.raise_errors()


def _can_call(version: Version, *, withheld: bool) -> bool:
    try:
        credential = version.agents.credential(version.settings)
    except MissingKeyError:
        return False
    if withheld and credential.signs_in:
        return False
    takes_no_key = not PROVIDERS[version.settings.provider].key_variables
    return bool(credential.variable) or (takes_no_key and not withheld)


def _check_abilities(version: Version, problems: Problems) -> None:
    suite, name = version.suite, version.settings.provider
    staged = [fixture for fixture in suite.fixtures if fixture.staged]
    if staged and PROVIDERS[name].shows_diff_only_by_shell and not version.settings.allow_shell:
        message = f"provider `{name}` sees staged files, but their diff only through a shell"
        problems.warn(staged[0].file, staged[0].line, message, "pass --allow-shell, or put the diff in the prompt")
    if suite.skill.is_instructions:
        check_pairing(suite, name, problems)
    if suite.skill.is_agent and not PROVIDERS[name].custom_agents:
        able = ", ".join(other for other, provider in PROVIDERS.items() if provider.custom_agents)
        problems.error(suite.file, 1, f"provider `{name}` cannot run a custom agent", f"give this suite one of {able}")
