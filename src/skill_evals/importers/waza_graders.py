"""A waza task's `expected` and graders, as assertions."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial

from skill_evals.domain.suite import Assertion, Step
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, text_of
from skill_evals.fixtures.answer_schema import read_schema
from skill_evals.fixtures.assertions import read_pattern
from skill_evals.importers import checks, reading
from skill_evals.importers.cases import Cases, ImportedCase
from skill_evals.importers.waza_scripts import add_code, add_program

_CONTAINS = partial(checks.contains, ignore_case=True)
_LACKS = partial(checks.lacks, ignore_case=True)
# `llm` is the older name.
_JUDGED = ("prompt", "llm")
_VERDICT_TOOLS = "\nAnswer yes where this says to call set_waza_grade_pass, and no for set_waza_grade_fail."


def _tool(node: Node) -> Node:
    """The name in an entry of `expect_tools` or `reject_tools`."""
    return node if isinstance(node.value, str) else reading.required(node, "tool", "a tool's entry")


def _expected_tool(node: Node) -> Assertion:
    name = _tool(node)
    if not re.fullmatch(r"[\w-]+", name.text("`tool`")):
        raise reading.unsupported(name, "a pattern for a tool's name")
    assertion = checks.tool_called(name)
    if name is node:
        return assertion
    patterns = [value for key, value in reading.entries(node, "a tool's entry").items() if key != "tool"]
    if not patterns:
        return assertion
    if len(patterns) > 1:
        raise reading.unsupported(node, "a tool's entry with several patterns")
    return replace(assertion, arguments=read_pattern(patterns[0], "the pattern"), ignore_case=True)


def _rejected_tool(node: Node) -> Assertion:
    return checks.never(_expected_tool(node))


# For each type of grader, the keys of its `config` that list one check an item.
_LISTS: dict[str, dict[str, checks.CheckReader]] = {
    "text": {
        "contains": _CONTAINS,
        "not_contains": _LACKS,
        "contains_cs": checks.contains,
        "not_contains_cs": checks.lacks,
        "regex_match": checks.go_matches,
        "regex_not_match": checks.go_lacks_match,
    },
    "regex": {"must_match": checks.go_matches, "must_not_match": checks.go_lacks_match},
    "keyword": {"must_contain": _CONTAINS, "must_not_contain": _LACKS},
    "file": {"must_exist": checks.file_exists, "must_not_exist": checks.file_absent},
    "behavior": {"required_tools": checks.tool_called, "forbidden_tools": checks.tool_not_called},
    "tool_constraint": {"expect_tools": _expected_tool, "reject_tools": _rejected_tool},
}


def add_expected(case: ImportedCase, expected: dict[str, Node]) -> None:
    """Add the checks of a task's `expected`."""
    if fires := expected.get("should_trigger"):
        with case.check():
            case.add(Assertion("triggered", fires.boolean("`should_trigger`"), line=fires.line))
    lists = {"output_contains": _CONTAINS, "output_not_contains": _LACKS}
    checks.add_lists(case, expected, lists, "should_trigger", "output_contains_any", "behavior", "outcomes")
    if choices := expected.get("output_contains_any"):
        with case.check():
            case.add(checks.contains_any(choices, ignore_case=True))
    for outcome in reading.items(expected.get("outcomes")):
        with case.check():
            kind = reading.required(outcome, "type", "an outcome").text("`type`")
            # A run that does not complete never passes here.
            if kind != "task_completed":
                raise reading.unsupported(outcome, f"the outcome {quoted(kind)}")
    checks.add_lists(case, reading.entries(expected.get("behavior"), "`behavior`"), _LISTS["behavior"])


def add_grader(case: ImportedCase, cases: Cases, node: Node, folder: str) -> None:
    """Add the checks of one grader. `folder` is that of `eval.yaml`."""
    kind = reading.required(node, "type", "a grader").text("`type`").strip()
    if kind not in (*_LISTS, *_JUDGED, "json_schema", "skill_invocation", "action_sequence", "program", "code"):
        raise reading.unsupported(node, f"a grader of type {quoted(kind)}")
    if kind in _JUDGED:
        _add_prompt(case, node)
        return
    config_node = reading.required(node, "config", f"the `{kind}` grader")
    config = reading.entries(config_node, "`config`")
    if kind == "skill_invocation":
        _add_invocations(case, cases, config)
    elif kind == "json_schema":
        if "schema_file" in config:
            schema = reading.read_part(cases, reading.existing_file(case.tree, folder, config["schema_file"]))
        else:
            schema = reading.required(config_node, "schema", "`config`")
        case.add(Assertion("json_schema", read_schema(schema, cases.problems), line=node.line))
    elif kind == "action_sequence":
        _add_sequence(case, config_node)
    elif kind == "program":
        add_program(case, node, config_node, folder)
    elif kind == "code":
        add_code(case, config_node)
    elif kind == "file":
        _add_file_checks(case, config)
    else:
        checks.add_lists(case, config, _LISTS[kind])


def _add_file_checks(case: ImportedCase, config: dict[str, Node]) -> None:
    checks.add_lists(case, config, _LISTS["file"], "content_patterns")
    for entry in reading.items(config.get("content_patterns")):
        with case.check():
            _add_content_patterns(case, entry)


def _add_content_patterns(case: ImportedCase, node: Node) -> None:
    what = "an entry of `content_patterns`"
    path = reading.required(node, "path", what)
    lists: dict[str, checks.CheckReader] = {
        "must_match": lambda item: checks.in_file(path, checks.go_matches(item)),
        "must_not_match": lambda item: checks.in_file(path, checks.go_lacks_match(item)),
    }
    checks.add_lists(case, reading.entries(node, what), lists, "path")


def _add_sequence(case: ImportedCase, config: Node) -> None:
    mode = reading.required(config, "matching_mode", "`config`")
    actions = reading.required(config, "expected_actions", "`config`")
    tools = [checks.tool_name(item) for item in actions.one_or_many()]
    if text_of(mode) not in ("in_order_match", "any_order_match"):
        raise reading.unsupported(mode, f"an `action_sequence` with {quoted(text_of(mode))}")
    if text_of(mode) == "in_order_match":
        case.add(Assertion("tool_order", steps=tuple(map(Step, tools)), line=actions.line))
        return
    for tool, count in Counter(tools).items():
        case.add(Assertion("tool_matches", tool, at_least=count, line=actions.line))


def _add_prompt(case: ImportedCase, node: Node) -> None:
    grader = reading.entries(node, "a grader")
    config = reading.entries(grader.get("config"), "`config`")
    if text_of(config.get("mode")) == "pairwise":
        raise reading.unsupported(node, "a `prompt` grader with `mode: pairwise`")
    prompt = config.get("prompt") or config.get("rubric") or grader.get("rubric")
    if prompt is None:
        raise node.error("the `prompt` grader has no `config.prompt`", "write there what the judge should check")
    assertion = checks.judged(prompt)
    if "set_waza_grade" in str(assertion.value):
        assertion = replace(assertion, value=f"{assertion.value}{_VERDICT_TOOLS}")
    checks.add_named(case, assertion, text_of(grader.get("name")))


def _add_invocations(case: ImportedCase, cases: Cases, config: dict[str, Node]) -> None:
    def loads(node: Node, *, fires: bool) -> Assertion:
        name = node.filled_text("a skill's name")
        if not cases.is_own(name):
            raise reading.unsupported(node, f"a check on another skill ({quoted(name)})")
        return Assertion("triggered", fires, line=node.line)

    lists = {"required_skills": partial(loads, fires=True), "forbidden_skills": partial(loads, fires=False)}
    checks.add_lists(case, config, lists, "mode", "allow_extra")
    if text_of(config.get("mode")) == "exact_match":
        raise reading.unsupported(config["mode"], "a check that no other skill loads (`exact_match`)")
