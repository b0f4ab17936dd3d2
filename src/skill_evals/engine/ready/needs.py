"""What a fixture or a check needs of a run, and what to do where the run lacks it."""

from dataclasses import dataclass

from skill_evals.domain.errors import Problems
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.suite import Assertion, Fixture, Subject, Suite
from skill_evals.domain.text import closest, literal, quoted
from skill_evals.grading.behaviour import means_tool, tools_named
from skill_evals.settings.providers import PROVIDERS, Provider, provider_of
from skill_evals.settings.tool_names import ToolNames
from skill_evals.settings.values import Settings
from skill_evals.suites.scoping import is_in_scope

_ANOTHER_PROVIDER = "give this suite a provider that calls tools"
_SCRIPT_SUFFIXES = (".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".rb", ".ps1")


@dataclass(frozen=True)
class Lack:
    """Why something cannot be decided, and one fix. Both are clauses."""

    cause: str
    fix: str


def _permission(flag: str) -> str:
    return f"pass `--{flag}`, or set the input `{flag}`"


@dataclass(frozen=True)
class Setup:
    """What the trials of one suite are given. With `replays_scripts`, recorded results stand in for its scripts."""

    subject: Subject
    catalog: tuple[Subject, ...]
    settings: Settings
    replays_scripts: bool

    @property
    def _provider(self) -> Provider:
        return provider_of(self.settings)

    def lack_for_fixture(self, fixture: Fixture) -> Lack | None:
        """What keeps a whole fixture from running, or from reaching its subject."""
        if fixture.setup and (lack := self._lack_of_scripts(fixture.known_failure)):
            return lack
        if fixture.mocks and (lack := self._lack_of_tools()):
            return lack
        if fixture.mocks.commands and not (self._provider.builtin_loop or self.settings.allow_shell):
            cause = f"provider `{self.settings.provider}` runs mocked commands in a real shell, which is not allowed"
            return Lack(cause, _permission("allow-shell"))
        return self._lack_of_subject(fixture)

    def lack_for_check(self, check: Assertion, fixture: Fixture) -> Lack | None:
        """What keeps one check from being run, or fixes its outcome in advance."""
        if check.type == "script":
            return self._lack_of_scripts(check.known_failure or fixture.known_failure)
        if check.type == "triggered":
            return self._lack_for_loading(check, fixture)
        if check.path or check.judges_files:
            return self._lack_of_writing()
        for tool in tools_named(check):
            if lack := self._lack_of_tools() or self._lack_of_tool(tool, check, fixture):
                return lack
        return None

    def _lack_of_subject(self, fixture: Fixture) -> Lack | None:
        subject = self.subject
        if fixture.must_not_fire or invocation_of(subject, fixture.prompt):
            return None
        if subject.is_skill and not subject.listed:
            cause = "the skill has `disable-model-invocation`, and the prompt does not call it by name"
            return Lack(cause, f"start the prompt with {literal(f'/{subject.name}')}")
        heeds_scope = self._provider.heeds_paths if subject.is_skill else self._provider.scopes_instructions
        if heeds_scope and not is_in_scope(subject, fixture):
            cause = f"provider `{self.settings.provider}` reads {subject.file} only beside a file that it holds for"
            return Lack(cause, "give the fixture such a file in `files`, and name it in the prompt")
        return None

    def _lack_for_loading(self, check: Assertion, fixture: Fixture) -> Lack | None:
        if not check.value and invocation_of(self.subject, fixture.prompt):
            return Lack("the prompt calls the skill by name, so it always loads", "reword the prompt")
        other = check.arguments
        if other and not any(skill.name == other and skill.listed for skill in self.catalog):
            return Lack(f"the agent is offered no skill {literal(other)}", "correct the name, or remove it")
        if other and self._provider.builtin_loop and self.settings.routing == "prompt":
            return Lack("`routing: prompt` loads only one skill", "set `routing: tools` for this suite")
        return None

    def _lack_of_scripts(self, known_failure: str) -> Lack | None:
        if self._provider.asks_a_person:
            return Lack(f"provider `{self.settings.provider}` has no workspace for a script", _ANOTHER_PROVIDER)
        # An accepted script was not run when the results were recorded.
        if self.settings.allow_scripts or (self.replays_scripts and not known_failure):
            return None
        return Lack("it runs a script of this repository, which is not allowed", _permission("allow-scripts"))

    def _lack_of_tools(self) -> Lack | None:
        if self._provider.asks_a_person or self._provider.embedded_model:
            return Lack(f"provider `{self.settings.provider}` offers the agent no tools", _ANOTHER_PROVIDER)
        if self._provider.builtin_loop and self.settings.routing == "prompt":
            return Lack("`routing: prompt` offers the agent no tools", "set `routing: tools` for this suite")
        return None

    def _lack_of_writing(self) -> Lack | None:
        if lack := self._lack_of_tools():
            return lack
        if self.settings.allow_write or self.settings.allow_shell or self._provider.runs_own_script:
            return None
        return Lack("it looks at files, and the agent may not write any", _permission("allow-write"))

    def _lack_of_tool(self, wanted: str, check: Assertion, fixture: Fixture) -> Lack | None:
        # Where only the workflow names the provider, any of them may be meant.
        providers = [self._provider] if self.settings.provider else list(PROVIDERS.values())
        tables = [provider.tools for provider in providers if provider.tools]
        offered = [tool for tools in tables for tool in self._offered(tools, fixture)]
        if not tables or any(means_tool(check, wanted, tool) for tool in offered):
            return None

        fix = f"name one that it has: {', '.join(offered)}"
        if near := closest(wanted, offered):
            fix = f"did you mean `{near}`?"
        for tools in tables:
            fixes = (
                (tools.with_workspace, "give the fixture `files`"),
                (tools.writing, _permission("allow-write")),
                (tools.shell, _permission("allow-shell")),
            )
            fix = next((own for names, own in fixes if any(means_tool(check, wanted, each) for each in names)), fix)
        return Lack(f"the agent is not offered the tool {literal(wanted)}", fix)

    def _offered(self, tools: ToolNames, fixture: Fixture) -> list[str]:
        settings = self.settings
        offered = [*tools.always, *(tool.name for tool in fixture.mocks.tools)]
        if fixture.files or fixture.staged or fixture.setup or settings.allow_write or settings.allow_shell:
            offered += tools.with_workspace
        if settings.allow_write:
            offered += tools.writing
        if settings.allow_shell or fixture.mocks.commands:
            offered += tools.shell
        return offered


def check_script_in_reach(suite: Suite, settings: Settings, problems: Problems) -> None:
    """Warns where the agent is told to run a script and has no shell. The checks may well pass without it."""
    lacks_shell = any(fixture.in_delta and not fixture.mocks.commands for fixture in suite.fixtures)
    if lacks_shell and (script := _script_out_of_reach(suite.skill, settings)):
        message = f"the skill names its script {quoted(script)}, and the agent has no shell to run it"
        fix = "mock the script under `commands` in the fixtures that need it, or pass `--allow-shell`"
        problems.warn(suite.skill.file, 1, message, fix)


def _script_out_of_reach(skill: Subject, settings: Settings) -> str:
    """A script of the skill that its instructions name, where the agent has no shell to run it. Otherwise ""."""
    can_have_shell = settings.routing != "prompt" or not provider_of(settings).builtin_loop
    if (settings.allow_shell and can_have_shell) or provider_of(settings).always_runs_commands:
        return ""
    files = {**skill.files, **{place: linked.file for place, linked in skill.links.files.items()}}
    for place, file in files.items():
        is_script = file.executable or place.endswith(_SCRIPT_SUFFIXES)
        if is_script and place.lstrip("./") in skill.body:
            return place
    return ""
