"""What a fixture or a check needs of a run, and what to do where the run lacks it."""

from dataclasses import dataclass

from skill_evals.agents.providers import Agents
from skill_evals.agents.rights import Right, Rights, rights_of
from skill_evals.domain.errors import Problems
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.suite import Assertion, Fixture, Subject, Suite
from skill_evals.domain.text import closest, literal, quoted
from skill_evals.grading.behaviour import means_tool, tools_named
from skill_evals.settings.providers import PROVIDERS, Provider, offers_tools, provider_of, routes_by_prompt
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


def _allowing(flag: str) -> str:
    return f"leave `{flag}` unset, which allows it inside the sandbox"


@dataclass(frozen=True)
class Setup:
    """What the trials of one suite are given.

    `replays` says whether recorded results stand in for its trials. Without `agents`, no trial is about to run.
    """

    subject: Subject
    catalog: tuple[Subject, ...]
    settings: Settings
    replays: bool
    agents: Agents | None

    @property
    def _provider(self) -> Provider:
        return provider_of(self.settings)

    def lack_for_fixture(self, fixture: Fixture) -> Lack | None:
        """What keeps a whole fixture from running, or from reaching its subject."""
        if fixture.setup and (lack := self._lack_of_scripts(fixture.known_failure)):
            return lack
        if fixture.mocks and (lack := self._lack_of_tools()):
            return lack
        if fixture.mocks.commands and self._provider.runs_own_script and not self.settings.allow_shell:
            cause = "provider `command` runs mocked commands in a shell of its own, which is not confined"
            return Lack(cause, "pass `--allow-shell`, or set the input `allow-shell`")
        return self._lack_of_subject(fixture) or self._lack_for_acting(rights_of(self.settings, fixture))

    def _lack_for_acting(self, rights: Rights) -> Lack | None:
        if rights.shell != "none":
            return self._lack_for_code(rights.shell, "the agent's shell", "allow-shell")
        # The built-in loop writes for the agent, and only inside the workspace.
        if rights.write == "confined" and not self._provider.builtin_loop:
            return self._lack_of_sandbox("the agent's writing", "allow-write")
        return None

    def _lack_for_code(self, right: Right, what: str, flag: str) -> Lack | None:
        if self.agents and self.agents.exposed_event and not self.replays:
            cause = f"{what} would run a fork's code beside the secrets of a `{self.agents.exposed_event}` job"
            return Lack(cause, "gate on `pull_request`, and start a live run after review")
        return self._lack_of_sandbox(what, flag) if right == "confined" else None

    def _lack_of_sandbox(self, what: str, flag: str) -> Lack | None:
        if self.agents and not self.replays and (reason := self.agents.why_no_sandbox()):
            fix = f"use a machine on which the sandbox works, or pass `--{flag}` to do without it"
            return Lack(f"{what} needs the sandbox, which does not work here ({reason})", fix)
        return None

    def lack_for_check(self, check: Assertion, fixture: Fixture) -> Lack | None:
        """What keeps one check from being run, or fixes its outcome in advance."""
        if check.type == "script":
            return self._lack_of_scripts(check.known_failure or fixture.known_failure)
        if check.type == "triggered":
            return self._lack_for_loading(check, fixture)
        if check.path or check.judges_files:
            return self._lack_of_writing(fixture)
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
        if other and routes_by_prompt(self.settings):
            return Lack("`routing: prompt` loads only one skill", "set `routing: tools` for this suite")
        return None

    def _lack_of_scripts(self, known_failure: str) -> Lack | None:
        if self._provider.asks_a_person:
            return Lack(f"provider `{self.settings.provider}` has no workspace for a script", _ANOTHER_PROVIDER)
        if self.settings.allow_scripts is not False:
            return self._lack_for_code(
                "open" if self.settings.allow_scripts else "confined", "its script", "allow-scripts"
            )
        # An accepted script was not run when the results were recorded.
        if self.replays and not known_failure:
            return None
        return Lack("it runs a script of this repository, and `allow-scripts` is false", _allowing("allow-scripts"))

    def _lack_of_tools(self) -> Lack | None:
        if self._provider.asks_a_person or self._provider.embedded_model:
            return Lack(f"provider `{self.settings.provider}` offers the agent no tools", _ANOTHER_PROVIDER)
        if routes_by_prompt(self.settings):
            return Lack("`routing: prompt` offers the agent no tools", "set `routing: tools` for this suite")
        return None

    def _lack_of_writing(self, fixture: Fixture) -> Lack | None:
        if lack := self._lack_of_tools():
            return lack
        rights = rights_of(self.settings, fixture)
        if rights.write != "none" or rights.shell == "open" or self._provider.runs_own_script:
            return None
        return Lack("it looks at files, and `allow-write` is false", _allowing("allow-write"))

    def _lack_of_tool(self, wanted: str, check: Assertion, fixture: Fixture) -> Lack | None:
        # Where only the workflow names the provider, any of them may be meant.
        providers = [self._provider] if self.settings.provider else list(PROVIDERS.values())
        tables = [provider.tools for provider in providers if provider.tools]
        offered = [tool for tools in tables for tool in self._offered(tools, fixture)]
        if not tables or any(means_tool(check, wanted, tool) for tool in offered):
            return None

        fix = f"name one that it has: {', '.join(dict.fromkeys(offered))}"
        if near := closest(wanted, offered):
            fix = f"did you mean `{near}`?"
        for tools in tables:
            fixes = (
                (tools.with_workspace, "give the fixture `files`"),
                (tools.writing, _allowing("allow-write")),
                (tools.shell, _allowing("allow-shell")),
            )
            fix = next((own for names, own in fixes if any(means_tool(check, wanted, each) for each in names)), fix)
        return Lack(f"the agent is not offered the tool {literal(wanted)}", fix)

    def _offered(self, tools: ToolNames, fixture: Fixture) -> list[str]:
        rights = rights_of(self.settings, fixture)
        offered = [*tools.always, *(tool.name for tool in fixture.mocks.tools)]
        if fixture.files or fixture.staged or fixture.setup or rights.acts:
            offered += tools.with_workspace
        if rights.write != "none":
            offered += tools.writing
        if rights.shell != "none":
            offered += tools.shell
        return offered


def check_script_in_reach(suite: Suite, settings: Settings, problems: Problems) -> None:
    """Warns where the agent is told to run a script and no fixture has a shell. The checks may well pass without it."""
    shells = {rights_of(settings, fixture).shell for fixture in suite.fixtures if fixture.in_delta}
    if shells != {"none"} or provider_of(settings).always_runs_commands:
        return
    if script := _named_script(suite.skill):
        message = f"the skill names its script {quoted(script)}, and the agent has no shell to run it"
        problems.warn(suite.skill.file, 1, message, _how_to_get_a_shell(settings))


def _how_to_get_a_shell(settings: Settings) -> str:
    if not offers_tools(settings):
        return "give this suite a provider that calls tools, with `routing: tools`"
    if settings.allow_shell is False:
        return _allowing("allow-shell")
    return "give the fixtures that need it `files: {}`"


def _named_script(skill: Subject) -> str:
    """A script of the skill that its instructions name, or ""."""
    for place, file in skill.all_files.items():
        is_script = file.executable or place.endswith(_SCRIPT_SUFFIXES)
        if is_script and place.lstrip("./") in skill.body:
            return place
    return ""
