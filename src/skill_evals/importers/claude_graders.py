"""The graders of `claude plugin eval`, as assertions."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from skill_evals.domain.errors import TrialError
from skill_evals.domain.patterns import compile_pattern, search
from skill_evals.domain.suite import Assertion, Step
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, entries_of, text_of
from skill_evals.fixtures.assertions import read_pattern, text_to_find
from skill_evals.importers import checks, reading
from skill_evals.importers.cases import Cases, ImportedCase
from skill_evals.importers.dialects import javascript_pattern
from skill_evals.importers.reading import Keys

# These shape only that tool's score, and here every check must pass.
_HARMLESS = ("description", "weight", "arm")


@dataclass(frozen=True)
class Grader:
    """An entry of `graders`, or the front matter, name and body of a file in `graders/`."""

    node: Node
    name: str = ""
    body: Node | None = None

    @property
    def label(self) -> Node:
        """What names it."""
        return replace(self.node, value=self.name) if self.name else self.node

    def key_or_body(self, keys: Keys, key: str) -> Node:
        if not keys.get(key) and self.body and self.body.value:
            return self.body
        return keys.require(key)


def add_grader(case: ImportedCase, cases: Cases, grader: Grader) -> None:
    """Add a grader's check. Raises InputError if it cannot be run."""
    with reading.all_keys(case, grader.node, "the grader", _HARMLESS) as keys:
        kind = keys.require("type").text("`type`").strip()
        if kind == "regex":
            assertion = _regex(keys, grader.key_or_body(keys, "pattern"))
        elif kind == "tool_used":
            assertion = _tool_used(keys, cases)
        elif kind == "tool_order":
            assertion = _tool_order(keys)
        elif kind == "llm":
            assertion = _llm(keys, grader.key_or_body(keys, "criteria"))
        elif kind == "file_exists":
            assertion = _file_exists(keys)
        else:
            raise reading.unsupported(grader.node, f"a grader of type {quoted(kind)}")
        checks.add_named(case, assertion, keys.text("name") or grader.name)


def _pattern(node: Node | None, what: str, flags: str = "") -> str:
    """A JavaScript pattern, respelt for our engine. A missing one is empty."""
    if node is None:
        return ""
    written = text_to_find(node, what)
    try:
        pattern = javascript_pattern(written, flags)
    except ValueError as error:
        message = f"the pattern {quoted(written)} is not a valid regular expression: {error}"
        raise node.error(message, "write it as JavaScript's `RegExp` takes it") from None
    return read_pattern(replace(node, value=pattern), what)


def _input_pattern(call: Keys) -> str:
    """The pattern for a call's arguments as JSON, in which other agents say `path` for `file_path`."""
    return _pattern(call.get("input_match"), "`input_match`").replace('"file_path"', '"(?:file_)?path"')


def _regex(keys: Keys, pattern: Node) -> Assertion:
    target = keys.get("target")
    if target is None or target.value == "last_message":
        return _text_match(keys, pattern)
    if isinstance(target.value, dict):
        return checks.in_file(_file_of(keys.part("target")), _text_match(keys, pattern))
    raise reading.unsupported(target, f"a `regex` grader with the target {quoted(target.text('`target`'))}")


def _file_of(place: Keys) -> Node:
    """The path in `{source: file, path: …}`."""
    if place.text("source") not in ("file", ""):
        raise reading.unsupported(place.require("source"), f"the source {quoted(place.text('source'))}")
    return place.require("path")


def _text_match(keys: Keys, node: Node) -> Assertion:
    flags = keys.text("flags")
    if set(flags) - set("dgimsuvy"):
        raise keys.require("flags").error(f"`flags` is {quoted(flags)}", "use the letters `i`, `m` and `s`")
    pattern = _pattern(node, "`pattern`", flags.replace("i", ""))
    assertion = Assertion("matches", pattern, ignore_case="i" in flags, multiline="m" in flags, line=node.line)
    match = keys.text("match").replace(" ", "") or "contains"
    if match == "contains":
        return assertion
    if match in ("not_contains", "count:0"):
        return replace(assertion, type="not_matches")
    if count := re.fullmatch(r"count:([0-9]{1,9})", match):
        return replace(assertion, at_least=int(count[1]), at_most=int(count[1]))
    raise keys.require("match").error(f"`match` is {quoted(match)}", "write `contains`, `not_contains` or `count:N`")


def _tool_used(keys: Keys, cases: Cases) -> Assertion:
    tool, least, most = keys.require("tool"), keys.get("min"), keys.get("max")
    at_least = least.count("`min`") if least else 1
    at_most = most.count("`max`") if most else None
    if most and at_most is not None and at_least > at_most:
        raise most.error(f"`max` is below `min`, which is {at_least}", f"add `min: {at_most}`")
    if text_of(tool).lower() == "skill":
        if (at_least, at_most) not in ((1, None), (0, 0)):
            raise reading.unsupported(keys.node, "counting the calls of `Skill`")
        return _skill_used(keys, cases, fires=at_least == 1)
    call = replace(checks.tool_called(tool), at_least=at_least, at_most=at_most)
    if pattern := _input_pattern(keys):
        call = replace(call, arguments=pattern, looks_in="json")
    return replace(checks.never(call) if at_most == 0 else call, counts_attempts=True)


def _tool_order(keys: Keys) -> Assertion:
    """The first call of `before` comes before the first of `after`."""
    before, after = _step(keys, "before"), _step(keys, "after")
    if "skill" in (before.tool.lower(), after.tool.lower()):
        raise reading.unsupported(keys.node, "the place of `Skill` among the calls")
    steps = (before, replace(after, never_sooner=True))
    return Assertion("tool_order", steps=steps, counts_attempts=True, looks_in="json", line=keys.node.line)


def _step(keys: Keys, key: str) -> Step:
    if isinstance(keys.require(key).value, str):
        return Step(checks.tool_name(keys.require(key)))
    call = keys.part(key)
    pattern = _input_pattern(call)
    return Step(checks.tool_name(call.require("tool")), pattern, is_pattern=bool(pattern))


def _skill_used(keys: Keys, cases: Cases, *, fires: bool) -> Assertion:
    if node := keys.get("input_match"):
        if not any(_accepts(node, name) for name in cases.own_names):
            raise reading.unsupported(node, "a `Skill` grader for another skill")
        named = [word for word in _words(node) if word in cases.others and not cases.is_own(word)]
        if fires and any(_accepts(node, name) for name in named):
            raise reading.unsupported(node, "a `Skill` grader that accepts any of several skills")
    return Assertion("triggered", fires, line=keys.node.line)


def _accepts(input_match: Node, skill: str) -> bool:
    """Whether a pattern matches a call of the skill. Any of its words may be the plugin's name."""
    pattern = compile_pattern(_pattern(input_match, "`input_match`"))
    names = [skill, *(f"{plugin}:{skill}" for plugin in _words(input_match))]
    calls = [json.dumps({"skill": name}, separators=(",", ":"), ensure_ascii=False) for name in names]
    try:
        return any(search(pattern, call) for call in calls)
    except TrialError as error:
        raise input_match.error("`input_match` takes too long to match", "remove nested repeats from it") from error


def _words(pattern: Node) -> list[str]:
    """The words that a pattern spells out, the last first, as a skill's name follows its plugin's."""
    literal = re.sub(r"\\[A-Za-z]|\[[^\]]*\]", " ", text_of(pattern).replace("\\-", "-"))
    return [word for word in reversed(re.findall(r"\w[\w-]*", literal)) if word != "skill"]


def skill_words(graders: Iterable[Grader]) -> list[str]:
    """What may be skills' names in the `Skill` graders. A skill that must load comes before one that must not."""
    wanted: list[str] = []
    unwanted: list[str] = []
    for grader in graders:
        keys = entries_of(grader.node)
        if text_of(keys.get("tool")).lower() == "skill" and "input_match" in keys:
            words = unwanted if text_of(keys.get("max")) == "0" else wanted
            words += _words(keys["input_match"])
    return wanted + unwanted


def _llm(keys: Keys, criteria: Node) -> Assertion:
    assertion = checks.judged(criteria)
    focus = keys.get("focus")
    if focus is None or focus.value in ("last_message", "trace"):
        return assertion
    if isinstance(focus.value, dict):
        about = f"the written file {_file_of(keys.part('focus')).text('`path`')}"
    elif focus.value == "files":
        about = "the paths of the written files"
    else:
        raise reading.unsupported(focus, f"an `llm` grader with the focus {quoted(focus.text('`focus`'))}")
    return replace(assertion, value=f"Judge only {about}. {assertion.value}")


def _file_exists(keys: Keys) -> Assertion:
    node = keys.require("path")
    check = checks.file_exists(node) if keys.flag("exists", default=True) else checks.file_absent(node)
    if check.path != text_of(node):
        raise node.error(f"its own tool finds no file at {quoted(text_of(node))}", f"write {quoted(check.path)}")
    # There `**.md` reaches into folders too.
    path = re.sub(r"(?<![^/])\*\*(?=[^/])", "**/*", check.path)
    if re.search(r"[^/]\*\*", path):
        raise reading.unsupported(node, "`**` after the start of a name")
    return replace(check, path=path, only_made=True)
