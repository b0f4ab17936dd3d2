"""What a run will do, fixed before any model is called."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from skill_evals.agents.providers import Agents
from skill_evals.core.errors import Problems
from skill_evals.core.result import Result, Shard
from skill_evals.core.suite import WITH, WITHOUT, Fixture, Mode, Suite
from skill_evals.core.text import suggest
from skill_evals.gate.evidence import Rules
from skill_evals.grading.grade import is_model_judged
from skill_evals.settings.providers import PROVIDERS, check_settings, judge_settings, with_defaults
from skill_evals.settings.values import Settings
from skill_evals.store.baseline import Baseline
from skill_evals.store.fingerprints import Conditions, Roster
from skill_evals.suites.repository import Repository


@dataclass(frozen=True, eq=False)
class Version:
    """One suite's skills and settings, at the head or at the base."""

    suite: Suite
    settings: Settings
    roster: Roster
    agents: Agents

    @cached_property
    def identity(self) -> str:
        return self.agents.identity(self.settings)

    @cached_property
    def judge(self) -> Settings:
        return judge_settings(self.settings)

    @cached_property
    def judge_identity(self) -> str:
        return self.agents.identity(self.judge) if any(map(is_model_judged, self.suite.fixtures)) else ""

    @cached_property
    def conditions(self) -> dict[Mode, Conditions]:
        return {mode: Conditions(self.identity, self.roster, self.suite.skill, mode) for mode in (WITH, WITHOUT)}


@dataclass(frozen=True, eq=False)
class SuitePlan:
    head: Version
    fixtures: tuple[Fixture, ...]
    rules: Rules
    why: str
    baseline: Baseline
    base: Version | None = None
    # With no key: the reports that the change itself commits, which stand in for every call.
    recorded: Baseline | None = None
    # Only another skill changed. Then only `answers_needed` need more than a check of their routing.
    routing_only: bool = False
    answers_needed: frozenset[str] = frozenset()
    # The catalog is as it was, so `fixtures` holds only those.
    borrowed_only: bool = False
    notes: tuple[str, ...] = ()

    @property
    def suite(self) -> Suite:
        return self.head.suite


@dataclass(frozen=True)
class Plan:
    """`outline` is the result without its skills."""

    suites: tuple[SuitePlan, ...]
    outline: Result
    flags: tuple[str, ...] = ()


def head_versions(repository: Repository, agents: Agents) -> dict[Suite, Version]:
    roster = Roster(repository.skills)
    own = {skill: Roster(repository.skills_around(skill)) for skill in repository.namesakes}
    return {
        suite: Version(suite, with_defaults(repository.settings(suite)), own.get(suite.skill, roster), agents)
        for suite in repository.suites
    }


def check_repository(repository: Repository, problems: Problems) -> None:
    problems.extend(repository.problems)
    config, profile = repository.config, repository.given.get("profile")
    if profile and profile not in config.profiles:
        fix = suggest(profile, config.profiles) if config.profiles else "add it under `profiles:`"
        problems.error(config.file, 1, f"there is no profile `{profile}`", fix)
    if not repository.suites and not any(problem.severity == "error" for problem in repository.problems):
        fix = "put a skill in .agents/skills/NAME/SKILL.md, then run `skill-evals init NAME`"
        if repository.skills:
            fix = f"run `skill-evals init {repository.skills[0].name}`"
        problems.error("evals", 0, "there is no suite, so nothing would be evaluated", fix)


def check_versions(repository: Repository, versions: Iterable[Version], problems: Problems) -> None:
    """Whether each suite can run on the provider that it has."""
    unreadable = {each.file for each in repository.problems if each.setting == "provider"}
    for version in versions:
        suite, settings = version.suite, version.settings
        # A misspelt provider has its own error already, and is not a missing one.
        if settings.provider or not unreadable & {repository.config.file, suite.file}:
            check_settings(settings, suite.file if "provider" in suite.settings else repository.config.file, problems)
        if not settings.provider:
            continue
        if any(map(is_model_judged, suite.fixtures)):
            check_settings(version.judge, repository.config.file, problems, "judge_")
        needs_shell = settings.provider in ("copilot", "claude-code") and not settings.allow_shell
        if staged := needs_shell and next((fixture for fixture in suite.fixtures if fixture.staged), None):
            message = f"provider `{settings.provider}` sees staged files, but their diff only through a shell"
            problems.warn(staged.file, staged.line, message, "pass --allow-shell, or put the diff in the prompt")
        if suite.skill.is_agent and not PROVIDERS[settings.provider].custom_agents:
            able = ", ".join(name for name, provider in PROVIDERS.items() if provider.custom_agents)
            message = f"provider `{settings.provider}` cannot run a custom agent"
            problems.error(suite.file, 1, message, f"give this suite one of {able}")


def take_shard(suites: Sequence[Suite], shard: Shard | None) -> set[Suite]:
    """Largest first, each to the shard with the fewest fixtures so far."""
    if shard is None:
        return set(suites)
    loads, mine = [0] * shard.count, set()
    for suite in sorted(suites, key=lambda suite: (-len(suite.fixtures), suite.name)):
        lightest = loads.index(min(loads))
        loads[lightest] += len(suite.fixtures)
        if lightest == shard.index - 1:
            mine.add(suite)
    return mine
