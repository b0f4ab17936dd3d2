"""Reads one check of an `evals.json`: a sentence, or an object in one of many dialects."""

import re
from collections.abc import Collection

from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, canonical, text_of
from skill_evals.fixtures.assertions import read_pattern, read_typed_pattern, refuse_curly_quotes
from skill_evals.fixtures.workspace_files import workspace_path
from skill_evals.importers import reading
from skill_evals.importers.entries import first, holds_sentences, present
from skill_evals.importers.written_inputs import refuse_other_harness

# `check` leads, because beside it `text` and `description` are only a title.
_SENTENCE_KEYS = ("check", "text", "description", "assertion", "criterion", "criteria", "expectation", "rubric")
_SLUG = re.compile(r"[\w.:/-]+", re.ASCII)
_PATTERN_TYPES = {"contains_pattern": "matches", "not_contains_pattern": "not_matches"}
# These are run through `grep -i` by the harness that they come from.
_GREP_TYPES = {"content": "matches", "not_content": "not_matches"}
_PHRASE_TYPES = ("contains", "contains_phrase", "not_contains", "not_contains_phrase")
_COMMAND_TYPES = ("command", "workspace_command")
_REGEX_TYPES = {
    "regex": "matches",
    "final_regex": "matches",
    "matches": "matches",
    "not_regex": "not_matches",
    "not_matches": "not_matches",
}
_JUDGED_TYPES = ("llm", "llm_rubric", "llm_judge", "judge", "rubric", "semantic")
_AGENT = r"(?:(?:the )?(?:agent|assistant|model) )"
_LOAD = r"(?:read|load|activate|invoke|trigger|use)(?:s|d|ed)?"
_LOADS = rf"{_LOAD}(?: or {_LOAD}| \({_LOAD}\))?"
_WHEN_OR_WHY = r"(?: (?:first|(?:before|in response to|to understand) [\w -]+))?"


def checks_in(node: Node) -> list[Node]:
    """The checks under a key: a list, one check, or a map of names to checks."""
    checks = []
    for item in node.one_or_many():
        inner = list(present(item).values())
        is_map_of_checks = not _sentence_node(item) and all(isinstance(each.value, dict) for each in inner)
        if inner and is_map_of_checks and all(map(_sentence_node, inner)):
            checks += inner
        else:
            checks.append(item)
    return checks


def read_check(node: Node, skill_names: Collection[str]) -> Assertion:
    """The assertion that a check makes. Raises InputError if it cannot be run."""
    keys = present(node)
    kind = canonical(text_of(first(keys, "type", "kind")))
    if mechanical := _mechanical(node, kind):
        return mechanical
    if kind and not _sentence_node(node):
        return _without_sentence(node, kind)
    sentence = read_sentence(node)
    if (loads := skill_load(sentence, skill_names)) is not None:
        return Assertion("triggered", loads, line=node.line)
    return Assertion("judge", sentence, line=node.line)


def read_prohibition(node: Node, skill_names: Collection[str]) -> Assertion:
    """The assertion that the answer does not do what a sentence says."""
    sentence = read_sentence(node)
    if skill_load(sentence, skill_names):
        return Assertion("triggered", value=False, line=node.line)
    return Assertion("judge", f"The answer does not do this: {sentence}", line=node.line)


def read_file_state(node: Node, _skill_names: Collection[str]) -> Assertion:
    """The assertion that a sentence holds for the workspace afterwards."""
    criterion = f"This is true of the files written: {read_sentence(node)}"
    return Assertion("judge", criterion, line=node.line, judges_files=True)


def read_sentence(node: Node) -> str:
    """The words that decide a check."""
    sentence = _sentence_node(node)
    if sentence is None and isinstance(node.value, dict) and len(node.value) == 1:
        # YAML takes a sentence with a colon in it for a map.
        ((start, rest),) = node.value.items()
        if " " in start and text_of(rest):
            return f"{start}: {text_of(rest)}"
    if sentence is None:
        raise node.error("a check has no `text`", "write the check as a sentence")
    return sentence.filled_text("a check").strip()


def _sentence_node(node: Node) -> Node | None:
    if isinstance(node.value, str):
        return node
    keys = present(node)
    texts = [keys[key] for key in _SENTENCE_KEYS if text_of(keys.get(key))]
    if "name" in keys and not texts and "type" not in keys and holds_sentences(keys["name"]):
        return keys["name"]
    for text in texts:
        if not _SLUG.fullmatch(text_of(text)):
            return text
    return first(keys, "text", "description")


def _mechanical(node: Node, kind: str) -> Assertion | None:
    """The check, if its type decides it whatever sentence stands beside that."""
    keys = present(node)
    pattern = first(keys, "pattern", "value")
    if kind in _PATTERN_TYPES and "pattern" in keys:
        return Assertion(_PATTERN_TYPES[kind], read_typed_pattern(keys["pattern"], "`pattern`", kind), line=node.line)
    if kind in _GREP_TYPES and pattern:
        value = read_pattern(pattern, "`pattern`")
        return Assertion(_GREP_TYPES[kind], value, ignore_case=True, multiline=True, line=node.line)
    if kind == "tool_use" and "tool" in keys:
        return _tool_use(keys["tool"], pattern)
    phrase = first(keys, "phrase", "value")
    # `text` is the check as a sentence, unless it is a single word.
    if not phrase and len(text_of(keys.get("text")).split()) == 1:
        phrase = keys["text"]
    if kind in _PHRASE_TYPES and phrase:
        refuse_curly_quotes(phrase)
        return Assertion(kind.removesuffix("_phrase"), phrase.text("`phrase`"), line=node.line)
    return None


def _tool_use(tool: Node, pattern: Node | None) -> Assertion:
    name = tool.filled_text("`tool`").strip()
    arguments = read_pattern(pattern, "`pattern`") if pattern else ""
    return Assertion("tool_matches", name, arguments=arguments, ignore_case=True, line=tool.line)


def _without_sentence(node: Node, kind: str) -> Assertion:
    keys = present(node)
    value = first(keys, "pattern", "value", "path", "prompt")
    if "expect" in keys:
        raise reading.unsupported(keys["expect"], "a check with `expect`")
    if "command" in keys and kind in _COMMAND_TYPES:
        refuse_other_harness(keys["command"])
        return Assertion("script", keys["command"].filled_text("`command`"), line=node.line)
    if value and kind == "bash_regex":
        pattern = read_pattern(value, "`pattern`")
        return Assertion("tool_matches", "Bash", arguments=pattern, multiline=True, line=node.line)
    if value and kind in _REGEX_TYPES:
        return Assertion(_REGEX_TYPES[kind], read_typed_pattern(value, "`pattern`", kind), line=node.line)
    if value and kind in _JUDGED_TYPES:
        return Assertion("judge", value.filled_text("a check").strip(), line=node.line)
    if value and kind == "file_exists" and "pattern" not in keys:
        return Assertion("file_exists", path=workspace_path(value.filled_text("`path`"), value), line=node.line)
    raise node.error(f"a check of type {quoted(kind)} cannot be run", "add `text`, with the check as a sentence")


def skill_load(criterion: str, names: Collection[str]) -> bool | None:
    """What the sentence demands, if all that it says is that this skill is loaded, or is not."""
    if "skill" not in criterion.lower():
        return None
    name = "|".join(map(re.escape, names))
    owner = rf"(?:\S+/)?(?:{name})`?(?:/| |'s )`?"
    skill = rf"(?:the |its |this )?`?(?:{owner}(?:skill(?:'s)? )?(?:SKILL\.md|skill)|SKILL\.md)`?"
    sentences = {
        True: rf"{_AGENT}?{_LOADS} {skill}|{skill} (?:is|was) {_LOADS}",
        False: rf"{_AGENT}?(?:did|does|must|should) not {_LOADS} {skill}|{skill} (?:is|was) not {_LOADS}",
    }
    for loads, sentence in sentences.items():
        if re.fullmatch(rf"(?:{sentence}){_WHEN_OR_WHY}\.?", criterion, re.IGNORECASE):
            return loads
    return None
