"""The `commands` and `tools` that give an agent the answers which it got in a conversation."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, takewhile

from skill_evals.agents.mocking.shims import SHELL_BUILTINS, UTILITIES
from skill_evals.domain import limits
from skill_evals.domain.mocks import arguments_text, command_text
from skill_evals.domain.text import one_line, shorten
from skill_evals.drafts.replies import Draft
from skill_evals.fixtures.mocks import BUILTIN_TOOLS, HIGHEST_EXIT_CODE
from skill_evals.init.logs.command_lines import UNKNOWN, commands_in
from skill_evals.init.logs.steps import Called, Ran

# A mock of one of these would hide the workspace, and the skill itself, from an agent program.
_FILE_PROGRAMS = {*UTILITIES, "rg", "tree"}
_SHELLS_OWN = {*SHELL_BUILTINS, "which", "sleep", "time", "env"}
_SUBCOMMAND = re.compile(r"[a-z][\w:./-]*")
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_LONGEST_ANSWER = 10_000
_LONGEST_PATTERN = 300
_LONGEST_NAME = 64


@dataclass
class MockDrafts:
    """Drafts of mocks. `left_out` names what has no mock, and `altered` what has one that differs from the log."""

    commands: list[Draft] = field(default_factory=list)
    tools: list[Draft] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    altered: list[str] = field(default_factory=list)


def draft_mocks(ran: Iterable[Ran], called: Iterable[Called], scrub: Callable[[str], str]) -> MockDrafts:
    """Mocks that answer each call as the log did, and a call that is worded a little otherwise too."""
    drafts = MockDrafts()
    _add_commands(ran, scrub, drafts)
    by_tool: dict[tuple[str, str], list[Called]] = {}
    for call in called:
        by_tool.setdefault((call.server, call.tool), []).append(call)
    for calls in by_tool.values():
        if len(drafts.tools) < limits.MOCKED_TOOLS:
            drafts.tools.append(_tool(calls, scrub, drafts))
        else:
            drafts.left_out.append(calls[0].tool)
    return drafts


def _add_commands(ran: Iterable[Ran], scrub: Callable[[str], str], drafts: MockDrafts) -> None:
    by_start: dict[str, list[tuple[str, Draft]]] = {}
    for run in ran:
        for words, answer in _answers(run, scrub, drafts):
            subcommands = takewhile(_SUBCOMMAND.fullmatch, words[1:3])
            by_start.setdefault(command_text([words[0], *subcommands]), []).append((command_text(words), answer))
    # The first match answers, so `git stash pop` must stand above `git stash`.
    for start in sorted(by_start, key=lambda start: -start.count(" ")):
        exact, usual = _exceptions_and_usual(by_start[start], start, drafts)
        entries = [*exact, {"match": f"^{_escaped(start)}( |$)", **usual}]
        if len(drafts.commands) + len(entries) <= limits.MOCKS:
            drafts.commands += entries
        else:
            drafts.left_out.append(start)


def _answers(run: Ran, scrub: Callable[[str], str], drafts: MockDrafts) -> Iterator[tuple[list[str], Draft]]:
    """Each program of a command line that can be mocked. The last gets what the whole line printed."""
    line = scrub(run.line)
    try:
        commands = commands_in(line)
    except ValueError:
        drafts.left_out.append(one_line(line, 40))
        return
    # A bare `cat` passes on a here-document, as in `git commit -m "$(cat <<EOF …)"`.
    commands = [words for words in commands if words[0] != "cd" and words != ["cat"]]
    programs = _mockable(commands, drafts)
    if not programs:
        return
    for words in programs[:-1]:
        yield words, {}
    name = command_text(programs[-1][:2])
    if len(commands) > 1:
        drafts.altered.append(name)
    answer: Draft = {}
    if output := _cut(scrub(run.output), name, drafts):
        answer["output"] = output
    if run.exit_code:
        answer["exit_code"] = run.exit_code if 0 < run.exit_code <= HIGHEST_EXIT_CODE else 1
    yield programs[-1], answer


def _mockable(commands: Iterable[list[str]], drafts: MockDrafts) -> list[list[str]]:
    programs = []
    for words in commands:
        name = command_text(words[:1])
        if not name or name in _SHELLS_OWN:
            continue
        if name not in _FILE_PROGRAMS and UNKNOWN not in name:
            programs.append(words)
        elif not words[-1].endswith("SKILL.md"):
            drafts.left_out.append(name)
    return programs


def _tool(calls: Sequence[Called], scrub: Callable[[str], str], drafts: MockDrafts) -> Draft:
    server = _fit_name(calls[0].server)
    name = own_name = _fit_name(calls[0].tool)
    taken = {*BUILTIN_TOOLS, *(tool["name"] for tool in drafts.tools)}
    prefixes = (f"{server[:20]}{number if number > 1 else ''}" for number in count(1))
    while name in taken:
        name = _fit_name(f"{next(prefixes)}_{own_name}")
    properties: Draft = {}
    answers = []
    for call in calls:
        for key, value in call.arguments.items():
            if type(value) in _JSON_TYPES:
                properties.setdefault(scrub(key), {"type": _JSON_TYPES[type(value)]})
        answer = {"error" if call.is_error else "result": _cut(scrub(call.result), name, drafts)}
        answers.append((scrub(arguments_text(call.arguments)), answer))
    tool: Draft = {"name": name, "server": server, "parameters": {"type": "object", "properties": properties}}
    exact, usual = _exceptions_and_usual(answers, name, drafts)
    if len(exact) >= limits.MOCKS:
        drafts.altered.append(name)
    if exact:
        return {**tool, "results": [*exact[: limits.MOCKS - 1], usual]}
    return {**tool, **usual}


def _exceptions_and_usual(
    calls: Sequence[tuple[str, Draft]], name: str, drafts: MockDrafts
) -> tuple[list[Draft], Draft]:
    """The first answer that is no failure serves any call. Each other answer serves just the call that got it."""
    first_answers: dict[str, Draft] = {}
    for text, answer in calls:
        if first_answers.setdefault(text, answer) != answer:
            drafts.altered.append(name)
    answers = list(first_answers.values())
    usual = next((answer for answer in answers if not answer.keys() & {"error", "exit_code"}), answers[0])
    exceptions = []
    for text, answer in first_answers.items():
        if answer != usual:
            known = text[:_LONGEST_PATTERN].partition(UNKNOWN)[0]
            end = "$" if known == text else ""
            exceptions.append({"match": f"^{_escaped(known)}{end}", **answer})
    return exceptions, usual


def _cut(answer: str, name: str, drafts: MockDrafts) -> str:
    if len(answer) > _LONGEST_ANSWER:
        drafts.altered.append(name)
    return shorten(answer, _LONGEST_ANSWER)


def _escaped(text: str) -> str:
    """Unlike `re.escape`, it leaves spaces and hyphens readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


def _fit_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_LONGEST_NAME] or "tool"
