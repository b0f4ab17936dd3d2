"""Whether a repository can be run at all, found before any model is called."""

import json
from collections.abc import Iterable

from skill_evals.agents.mocking.servers import longest_name
from skill_evals.agents.mocking.shims import programs_named
from skill_evals.domain.errors import MissingKeyError, Problems
from skill_evals.domain.instruction_files import InstructionKind, instruction_kind
from skill_evals.domain.mocks import MockedCommand, MockedTool
from skill_evals.domain.suite import Suite
from skill_evals.domain.text import quoted, suggest
from skill_evals.engine.arm import Version
from skill_evals.engine.plan import PlannedSuite
from skill_evals.grading.grade import is_model_judged
from skill_evals.models.prices import Prices
from skill_evals.settings.provider_checks import check_settings
from skill_evals.settings.providers import JUDGE_KEY_VARIABLE, PROVIDERS
from skill_evals.settings.values import Settings
from skill_evals.suites.instructions import instruction_paths
from skill_evals.suites.repository import Repository

_CLAUDE_FILES = (InstructionKind.CLAUDE.value, InstructionKind.CLAUDE_FOLDER.value)
_LONGEST_TOOL_NAME = 64
_START_WITH_PROGRAM = "start it with `^` and the program's name, as in `^gh pr create`"


def check_repository(repository: Repository, problems: Problems) -> None:
    """Adds the loader's problems, an unknown profile, and the lack of any suite."""
    problems.extend(repository.problems)
    config, profile = repository.config, repository.given.get("profile")
    if profile and profile not in config.profiles:
        fix = suggest(profile, config.profiles) if config.profiles else "add it under `profiles:`"
        problems.error(config.file, 1, f"there is no profile `{profile}`", fix)
    if not repository.suites and not any(problem.severity == "error" for problem in repository.problems):
        fix = "put a skill in .agents/skills/NAME/SKILL.md, then run `skill-evals init NAME`"
        if cause := next(filter(None, map(repository.why_untested, repository.skills)), ""):
            fix = f"mend {cause}"
        elif repository.skills:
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
        _check_program_mocks(version, problems)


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


def check_prices(suites: Iterable[PlannedSuite], prices: Prices, config: str) -> None:
    """Raises InputError where `max_cost` could not be kept, as a model that may be called has no price."""
    called = []
    for suite in suites:
        if suite.authors_reports:
            continue
        called += [version.settings for version in (suite.head, suite.base) if version and version.settings.provider]
        if suite.head.judge_identity:
            called.append(suite.head.judge)
    require_prices(called, prices, config)


def require_prices(called: Iterable[Settings], prices: Prices, config: str) -> None:
    """Raises InputError for each of these models that has no price."""
    unpriced = {(each.provider, each.model): None for each in called if not prices.covers(each)}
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
    if staged and PROVIDERS[name].shows_diff_only_by_shell and version.settings.allow_shell is False:
        message = f"provider `{name}` sees staged files, but their diff only through a shell"
        problems.warn(
            staged[0].file, staged[0].line, message, "leave `allow-shell` unset, or put the diff in the prompt"
        )
    if suite.skill.kind == "instructions":
        _check_pairing(suite, name, problems)
    if suite.skill.kind == "agent" and not PROVIDERS[name].custom_agents:
        able = ", ".join(other for other, provider in PROVIDERS.items() if provider.custom_agents)
        problems.error(suite.file, 1, f"provider `{name}` cannot run a custom agent", f"give this suite one of {able}")


def _check_pairing(suite: Suite, provider: str, problems: Problems) -> None:
    """Adds an error where the provider would never read the file, so that both modes would be the same."""
    path = suite.skill.file
    kind = instruction_kind(path)
    if kind not in PROVIDERS[provider].instruction_kinds:
        able = ", ".join(name for name, other in PROVIDERS.items() if kind in other.instruction_kinds)
        problems.error(suite.file, 1, f"provider `{provider}` does not read {path}", f"give this suite one of {able}")
    elif kind is InstructionKind.AGENTS and PROVIDERS[provider].prefers_claude_md:
        _check_not_shadowed(suite, provider, problems)


def _check_not_shadowed(suite: Suite, provider: str, problems: Problems) -> None:
    subject = suite.skill
    lack = f"provider `{provider}` does not read {subject.file} where there is a CLAUDE.md"
    if any(path in subject.links.files for path in _CLAUDE_FILES):
        problems.error(suite.file, 1, f"{lack}, and the file imports one", "test CLAUDE.md, or use another provider")
    for fixture in suite.fixtures:
        own = fixture.given_files.get(InstructionKind.CLAUDE.value)
        if own is not None and f"@{subject.file}".encode() not in own:
            fix = f"write `@{subject.file}` in that file, or remove it"
            problems.error(fixture.file, fixture.line, f"{lack}, and fixture {quoted(fixture.name)} has one", fix)


def _check_program_mocks(version: Version, problems: Problems) -> None:
    """Adds the patterns for which no shim can be made, and names that are too long."""
    name = version.settings.provider
    if PROVIDERS[name].builtin_loop or PROVIDERS[name].asks_a_person:
        return
    for fixture in version.suite.fixtures:
        for tool in fixture.mocks.tools:
            _check_name(tool, fixture.file, problems)
        for command in fixture.mocks.commands:
            _check_pattern(command, fixture.file, name, problems)


def _check_name(tool: MockedTool, file: str, problems: Problems) -> None:
    name = longest_name(tool)
    if len(name) > _LONGEST_TOOL_NAME:
        message = f"as an MCP tool this is `{name}`, which is past the limit of {_LONGEST_TOOL_NAME} characters"
        problems.error(file, tool.line, message, "shorten `server` or `name`")


def _check_pattern(command: MockedCommand, file: str, provider: str, problems: Problems) -> None:
    programs = programs_named(command.match)
    if not programs:
        message = f"provider `{provider}` cannot tell which program {quoted(command.match)} mocks"
        problems.error(file, command.line, message, _START_WITH_PROGRAM)
    elif "^" not in command.match:
        message = (
            f"provider `{provider}` takes {quoted(command.match)} to mock only `{'` and `'.join(sorted(programs))}`"
        )
        problems.warn(file, command.line, message, _START_WITH_PROGRAM)
