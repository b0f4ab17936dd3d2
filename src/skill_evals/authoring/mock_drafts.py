"""The `commands` and `tools` that give an agent the answers which it got in a conversation."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from skill_evals.authoring.drafting import Draft
from skill_evals.authoring.logs.steps import Called, Ran
from skill_evals.core import limits
from skill_evals.core.mock_matching import arguments_text, command_text
from skill_evals.core.text import shorten
from skill_evals.suites.mocks import BUILTIN_TOOLS, HIGHEST_EXIT_CODE

# A mock of one of these would hide the workspace, and the skill itself, from an agent program.
_READS_FILES = {"cat", "ls", "head", "tail", "grep", "rg", "find", "sed", "awk", "wc", "nl", "tree", "stat", "jq"}
_WRITES_FILES = {"mkdir", "cp", "mv", "rm", "touch", "chmod", "tee"}
_SHELLS_OWN = {"cd", "echo", "printf", "export", "set", "pwd", "true", "false", "test", "[", "[[", "source", "."}
_SHELLS_OWN |= {"for", "done", "fi", "}", "exit", "command", "which", "sleep"}
_BEFORE_THE_PROGRAM = re.compile(r"\w+=.*|if|then|elif|else|while|do|!|\{|time|env", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?^\s*\1$", re.DOTALL | re.MULTILINE)
_REDIRECTION = re.compile(r"\d?>&\d|&>")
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
        pipelines = _pipelines(line)
    except ValueError:
        drafts.left_out.append(line.split()[0])
        return
    programs = []
    for words, *_ in pipelines:
        name = command_text(words[:1])
        if name in _READS_FILES | _WRITES_FILES and not words[-1].endswith("SKILL.md"):
            drafts.left_out.append(name)
        elif name not in _READS_FILES | _WRITES_FILES | _SHELLS_OWN:
            programs.append(words)
    if not programs:
        return
    for words in programs[:-1]:
        yield words, {}
    name = command_text(programs[-1][:2])
    if sum(len(pipeline) for pipeline in pipelines if pipeline[0][0] != "cd") > 1:
        drafts.altered.append(name)
    answer: Draft = {}
    if output := _cut(scrub(run.output), name, drafts):
        answer["output"] = output
    if run.exit_code:
        answer["exit_code"] = run.exit_code if 0 < run.exit_code <= HIGHEST_EXIT_CODE else 1
    yield programs[-1], answer


def _pipelines(line: str) -> list[list[list[str]]]:
    """The words of each command of each pipeline, without redirections. Raises ValueError for an open quote."""
    line = _HERE_DOCUMENT.sub(r"\2", line).replace("\\\n", " ")
    line = _REDIRECTION.sub(lambda found: ">" if found[0] == "&>" else "", re.sub(r"(?m)^[ \t]*#.*", "", line))
    lexer = shlex.shlex(re.sub(r"(?<= )2>", ">", line), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    pipelines: list[list[list[str]]] = [[[]]]
    for word in lexer:
        if word.rstrip("\n") == "|":
            pipelines[-1].append([])
        elif word in ("<", ">", ">>", "<<<"):
            lexer.get_token()
        elif word and not word.strip(lexer.punctuation_chars):
            pipelines.append([[]])
        elif pipelines[-1][-1] or (word.strip("/ ") and not _BEFORE_THE_PROGRAM.fullmatch(word)):
            pipelines[-1][-1].append(word)
    return [pipeline for pipeline in pipelines if pipeline[0]]


def _tool(calls: Sequence[Called], scrub: Callable[[str], str], drafts: MockDrafts) -> Draft:
    server = _fit_name(calls[0].server)
    name = _fit_name(calls[0].tool)
    taken = {*BUILTIN_TOOLS, *(tool["name"] for tool in drafts.tools)}
    while name in taken:
        name = _fit_name(f"{server[:20]}_{name}")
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
            end = "$" if len(text) <= _LONGEST_PATTERN else ""
            exceptions.append({"match": f"^{_escaped(text[:_LONGEST_PATTERN])}{end}", **answer})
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
