"""The graders of `claude plugin eval`, as assertions."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from skill_evals.domain.errors import TrialError
from skill_evals.domain.patterns import compile_pattern, search
from skill_evals.domain.suite import Assertion, Step
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, text_of
from skill_evals.fixtures.assertions import read_pattern
from skill_evals.importers import checks, reading
from skill_evals.importers.cases import Cases, ImportedCase

_KEYS = {
    "regex": ("pattern", "flags", "match", "target"),
    "tool_used": ("tool", "input_match", "min", "max"),
    "tool_order": ("before", "after"),
    "file_exists": ("path", "exists"),
    "llm": ("criteria", "focus"),
}
_COMMON_KEYS = ("type", "name", "description", "weight", "arm")


@dataclass(frozen=True)
class Grader:
    """An entry of `graders`, or the front matter, name and body of a file in `graders/`."""

    node: Node
    name: str = ""
    body: Node | None = None

    @property
    def keys(self) -> dict[str, Node]:
        return reading.entries(self.node, "a grader")

    @property
    def label(self) -> Node:
        """What names it."""
        return replace(self.node, value=self.name) if self.name else self.node

    def key_or_body(self, key: str) -> Node:
        if key not in self.keys and self.body and self.body.value:
            return self.body
        return reading.required(self.node, key, "the grader")


def add_grader(case: ImportedCase, cases: Cases, grader: Grader) -> None:
    """Add a grader's check. Raises InputError if it cannot be run."""
    kind = reading.required(grader.node, "type", "the grader").text("`type`").strip()
    if kind not in _KEYS:
        raise reading.unsupported(grader.node, f"a grader of type {quoted(kind)}")
    known = (*_KEYS[kind], *_COMMON_KEYS)
    # An unknown key may be a misspelt `match` or `max`, without which the grader would demand the opposite.
    if grader.keys.keys() - set(known):
        reading.add_unread_keys(case, grader.keys, known)
        return
    if kind == "regex":
        assertion = _regex(grader)
    elif kind == "tool_used":
        assertion = _tool_used(grader, cases)
    elif kind == "tool_order":
        assertion = _tool_order(grader)
    elif kind == "llm":
        assertion = _llm(grader)
    else:
        assertion = _file_exists(grader, case)
    checks.add_named(case, assertion, text_of(grader.keys.get("name")) or grader.name)


def _pattern(node: Node, what: str) -> str:
    """A JavaScript pattern, respelt for our engine."""
    # JavaScript's `[^]` is any character.
    source = re.sub(r"(\\.)|\[\^\]", lambda token: token[1] or r"[\s\S]", node.text(what))
    return checks.ascii_words(read_pattern(replace(node, value=source), what))


def _regex(grader: Grader) -> Assertion:
    target = grader.keys.get("target")
    if target is None or target.value == "last_message":
        return _text_match(grader)
    if isinstance(target.value, dict):
        return checks.in_file(reading.required(target, "path", "`target`"), _text_match(grader))
    raise reading.unsupported(target, f"a `regex` grader with the target {quoted(target.text('`target`'))}")


def _text_match(grader: Grader) -> Assertion:
    keys = grader.keys
    node = grader.key_or_body("pattern")
    pattern = _pattern(node, "`pattern`")
    flags = keys["flags"].text("`flags`").strip() if "flags" in keys else ""
    if set(flags) - set("dgimsu"):
        raise keys["flags"].error(f"`flags` is {quoted(flags)}", "use the letters `i`, `m` and `s`")
    if "s" in flags:
        pattern = f"(?s){pattern}"
    node.check_pattern(pattern)
    assertion = Assertion("matches", pattern, ignore_case="i" in flags, multiline="m" in flags, line=node.line)
    match = keys["match"].text("`match`").replace(" ", "") if "match" in keys else "contains"
    if match == "contains":
        return assertion
    if match in ("not_contains", "count:0"):
        return replace(assertion, type="not_matches")
    if count := re.fullmatch(r"count:([0-9]{1,9})", match):
        return replace(assertion, at_least=int(count[1]), at_most=int(count[1]))
    raise keys["match"].error(f"`match` is {quoted(match)}", "write `contains`, `not_contains` or `count:N`")


def _tool_used(grader: Grader, cases: Cases) -> Assertion:
    keys = grader.keys
    tool = reading.required(grader.node, "tool", "the `tool_used` grader")
    at_least = keys["min"].count("`min`") if "min" in keys else 1
    at_most = keys["max"].count("`max`") if "max" in keys else None
    if at_most is not None and at_least > at_most:
        raise keys["max"].error(f"`max` is below `min`, which is {at_least}", f"add `min: {at_most}`")
    if text_of(tool).lower() == "skill":
        if at_least > 1 or (at_least == 0 and at_most != 0):
            raise reading.unsupported(grader.node, "counting the calls of `Skill`")
        return _skill_used(grader, cases, fires=at_least == 1)
    pattern = _pattern(keys["input_match"], "`input_match`") if "input_match" in keys else ""
    call = replace(checks.tool_called(tool), at_least=at_least, at_most=at_most, arguments=pattern)
    return checks.never(call) if at_most == 0 else call


def _tool_order(grader: Grader) -> Assertion:
    """The first call of `before` comes before the first of `after`."""
    before, after = (_step(reading.required(grader.node, key, "the grader")) for key in ("before", "after"))
    if "skill" in (before.tool.lower(), after.tool.lower()):
        raise reading.unsupported(grader.node, "the place of `Skill` among the calls")
    return Assertion("tool_order", steps=(before, replace(after, never_sooner=True)), line=grader.node.line)


def _step(node: Node) -> Step:
    if isinstance(node.value, str):
        return Step(checks.tool_name(node))
    keys = reading.entries(node, "a call")
    reading.refuse_others(keys, ("tool", "input_match"), "a call")
    pattern = _pattern(keys["input_match"], "`input_match`") if "input_match" in keys else ""
    return Step(checks.tool_name(reading.required(node, "tool", "the call")), pattern, is_pattern=bool(pattern))


def _skill_used(grader: Grader, cases: Cases, *, fires: bool) -> Assertion:
    if node := grader.keys.get("input_match"):
        if not any(_accepts(node, name) for name in cases.own_names):
            raise reading.unsupported(node, "a `Skill` grader for another skill")
        named = [word for word in _words(node) if word in cases.others and not cases.is_own(word)]
        if fires and any(_accepts(node, name) for name in named):
            raise reading.unsupported(node, "a `Skill` grader that accepts any of several skills")
    return Assertion("triggered", fires, line=grader.node.line)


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
        keys = grader.node.value if isinstance(grader.node.value, dict) else {}
        if text_of(keys.get("tool")).lower() == "skill" and "input_match" in keys:
            words = unwanted if text_of(keys.get("max")) == "0" else wanted
            words += _words(keys["input_match"])
    return wanted + unwanted


def _llm(grader: Grader) -> Assertion:
    assertion = checks.judged(grader.key_or_body("criteria"))
    focus = grader.keys.get("focus")
    if focus is None or focus.value == "last_message":
        return assertion
    if isinstance(focus.value, dict):
        about = f"the written file {reading.required(focus, 'path', '`focus`').text('`path`')}"
    elif focus.value == "trace":
        return assertion
    elif focus.value == "files":
        about = "the paths of the written files"
    else:
        raise reading.unsupported(focus, f"an `llm` grader with the focus {quoted(focus.text('`focus`'))}")
    return replace(assertion, value=f"Judge only {about}. {assertion.value}")


def _file_exists(grader: Grader, case: ImportedCase) -> Assertion:
    path = reading.required(grader.node, "path", "the `file_exists` grader")
    if (exists := grader.keys.get("exists")) and not exists.boolean("`exists`"):
        absent = checks.file_absent(path)
        # That tool counts only the files that the agent made.
        if case.setup or any(fnmatchcase(given, absent.path.replace("**/", "*")) for given in case.files):
            raise reading.unsupported(path, "`exists: false` for a file that the workspace may start with")
        return absent
    return checks.file_exists(path)
