"""The calls that no mock answered, each with the entry that would answer it."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile

from skill_evals.domain.result import FixtureResult, SkillResult
from skill_evals.domain.text import literal, one_line, plural
from skill_evals.domain.transcript import ToolUse
from skill_evals.render.wording import name, noun

_SHOWN = 5
_CALL_CHARACTERS = 200
_SUBCOMMANDS = 2
_SCRIPT = re.compile(r"\.(py|sh|m?js|ts|rb)$")


def unmatched_calls(skill: SkillResult) -> Iterator[str]:
    """One sentence for each entry that a fixture lacks. Calls made with the skill come first."""
    sentences: dict[tuple[str, str], str] = {}
    for mode, aside in (("with_skill", ""), ("without_skill", f" without the {noun(skill)}")):
        for fixture in skill.fixtures:
            for use in _unmatched(fixture, mode):
                fix = _fix(use)
                sentence = f"No mock answered {_call(use)} in {name(fixture.name)}{aside}. To answer it, {fix}."
                sentences.setdefault((fixture.name, fix), sentence)
    yield from list(sentences.values())[:_SHOWN]
    if len(sentences) > _SHOWN:
        yield f"No mock answered {plural(len(sentences) - _SHOWN, 'more call')}."


def _unmatched(fixture: FixtureResult, mode: str) -> tuple[ToolUse, ...]:
    trial = fixture.with_skill if mode == "with_skill" else fixture.without_skill
    return trial.transcript.unmatched if trial else ()


def _call(use: ToolUse) -> str:
    text = use.arguments if use.name == "shell" else f"{use.name} {use.arguments}"
    return literal(one_line(text, _CALL_CHARACTERS))


def _fix(use: ToolUse) -> str:
    if use.name != "shell":
        return f"add `- {{result: ''}}` to the `results` of {literal(use.name)}"
    program, *arguments = use.arguments[:_CALL_CHARACTERS].split() or [""]
    subcommands = list(takewhile(re.compile(r"[a-z][a-z-]*").fullmatch, arguments))[:_SUBCOMMANDS]
    # Without a subcommand, as in `git -C app push`, the program alone would answer far too much.
    words = [program, *(subcommands or arguments[:1])]
    pattern = "^" + " ".join(map(_as_pattern, words))
    # So would `uv run` or `python` without the script, whose folder differs from trial to trial.
    if script := next(filter(_SCRIPT.search, arguments[: _SUBCOMMANDS + 1]), None):
        before = " ".join(map(_as_pattern, [program, *arguments[: arguments.index(script)]]))
        pattern = f"^{before} \\S*{_as_pattern(script.rpartition('/')[2])}"
    entry = f"- {{match: {_as_yaml(pattern)}, output: ''}}"
    return f"add {literal(entry)} to `commands`"


def _as_pattern(word: str) -> str:
    # A backtick could not be shown between backticks.
    return re.escape(word).replace("\\-", "-").replace("`", ".")


def _as_yaml(text: str) -> str:
    if not text.isprintable():
        return json.dumps(text)
    return "'" + text.replace("'", "''") + "'"
