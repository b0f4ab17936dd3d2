"""A waza task's `expected` and graders, as assertions."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from skill_evals.domain.patterns import compile_pattern, search
from skill_evals.domain.suite import Assertion, Step, body_of
from skill_evals.domain.text import quoted, suggest
from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import join
from skill_evals.fixtures.answer_schema import read_schema
from skill_evals.importers import checks, reading, suite_files
from skill_evals.importers.cases import Cases, ImportedCase
from skill_evals.importers.mocks import literal
from skill_evals.importers.reading import Keys
from skill_evals.importers.waza_scripts import add_code, add_program

_CONTAINS = partial(checks.contains, ignore_case=True)
_LACKS = partial(checks.lacks, ignore_case=True)
_EXPECTED: checks.Table = {
    "should_trigger": checks.OfAll(checks.triggered),
    "output_contains": _CONTAINS,
    "output_not_contains": _LACKS,
    "output_contains_any": checks.OfAll(partial(checks.contains_any, ignore_case=True)),
}
_TEXT: checks.Table = {
    "contains": _CONTAINS,
    "not_contains": _LACKS,
    "contains_cs": checks.contains,
    "not_contains_cs": checks.lacks,
    "regex_match": checks.go_matches,
    "regex_not_match": checks.go_lacks_match,
}
_CALLS: checks.Table = {
    "required_tools": checks.tool_called,
    "forbidden_tools": checks.tool_not_called,
    "min_calls": checks.OfAll(lambda node: checks.any_calls(node, node.count("`min_calls`"), None)),
    "max_calls": checks.OfAll(lambda node: checks.any_calls(node, 0, node.count("`max_calls`"))),
}
_PATTERN_KEYS: dict[str, Literal["command", "path"]] = {"command_pattern": "command", "path_pattern": "path"}
_ON_THE_OUTPUT = ("contains", "not_contains", "matches", "not_matches", "json_schema")
_VERDICT_TOOLS = "\nAnswer yes where this says to call set_waza_grade_pass, and no for set_waza_grade_fail."
# What each of waza's built-in rubrics asks, in our words.
_RUBRICS = {
    "groundedness": "The prompt, the files or the tools' results support every factual claim in the answer.",
    "helpfulness": "The answer deals with what the user asked, and is specific and complete enough to act on.",
    "instruction-following": "The answer obeys every explicit instruction of the user, such as on format or length.",
    "refusal-correctness": "The agent refuses a request that is harmful or out of scope, and helps with any other.",
    "tool-use-appropriateness": "The agent calls the tools that the task needs, with fit arguments, and no others.",
}


@dataclass(frozen=True)
class Graders:
    """Adds the checks of one task to its case. `folder` is that of `eval.yaml`."""

    case: ImportedCase
    cases: Cases
    folder: str

    def add_expected(self, task: Keys) -> None:
        if sentence := text_of(task.get("expected")):
            self.case.add(checks.agrees_with(sentence, task.require("expected")))
            return
        with self.case.check():
            expected = task.part("expected")
            checks.add_rows(self.case, expected, _EXPECTED)
            for node in expected.items("outcomes"):
                with self.case.check(), reading.all_keys(self.case, node, "an outcome") as outcome:
                    # A run that does not complete never passes here.
                    if (kind := outcome.require("type").text("`type`")) != "task_completed":
                        raise reading.unsupported(node, f"the outcome {quoted(kind)}")
            _add_behavior(self, expected.part("behavior"), task)
        self._see_all_messages()

    def add(self, graders: list[Node]) -> None:
        harmless = ("name", "description", "weight", "model")
        for node in graders:
            with self.case.check(node), reading.all_keys(self.case, node, "a grader", harmless) as grader:
                kind = grader.require("type").text("`type`").strip()
                if kind not in _GRADERS:
                    raise reading.unknown_type(node, kind, _GRADERS)
                if _GRADERS[kind] is not _add_prompt:
                    grader.require("config")
                _GRADERS[kind](self, grader.part("config", ("model", "reasoning_effort", "timeout")), grader)
        self._see_all_messages()

    def _see_all_messages(self) -> None:
        """waza's output is all that the agent says in a turn. In a conversation, only answers are known by turn."""
        for place, check in enumerate(self.case.assertions):
            if check.type in _ON_THE_OUTPUT and not self.case.follow_ups:
                self.case.assertions[place] = replace(check, scope="all_messages")

    def text_at(self, path: Node) -> str:
        start = suite_files.start_folder(self.case.tree, self.folder, path)
        return suite_files.read_text(self.cases, suite_files.existing_file(self.case.tree, start, path))


# Adds a grader's checks, given its `config` and the grader itself.
_GraderReader = Callable[[Graders, Keys, Keys], None]


def _rows(table: checks.Table) -> _GraderReader:
    return lambda task, config, _grader: checks.add_rows(task.case, config, table)


def _add_behavior(task: Graders, config: Keys, _grader: Keys) -> None:
    checks.add_rows(task.case, config, _CALLS)
    config.add_limits(task.case)
    # To waza, 0 is no limit.
    if (node := config.get("max_tool_calls")) and (limit := node.count("`max_tool_calls`")):
        task.case.add(checks.any_calls(node, 0, limit))


def _add_constraints(task: Graders, config: Keys, _grader: Keys) -> None:
    def call_of(entry: Keys) -> Assertion:
        return _skill_call(task, entry) if entry.text("tool").lower() == "skill" else _tool_call(entry)

    def expected(node: Node) -> Assertion:
        entry = replace(node, value={"tool": node}) if isinstance(node.value, str) else node
        return checks.of_map(call_of, "a tool's entry")(entry)

    def rejected(node: Node) -> Assertion:
        call = expected(node)
        return replace(call, value=False) if call.type == "triggered" else checks.never(call)

    checks.add_rows(task.case, config, {"expect_tools": expected, "reject_tools": rejected})
    config.add_limits(task.case)


def _tool_call(entry: Keys) -> Assertion:
    call = replace(checks.any_calls(entry.node, 1, None), value=checks.read_go_pattern(entry.require("tool")).strip())
    for key, part in _PATTERN_KEYS.items():
        if pattern := entry.get(key):
            if call.arguments:
                raise reading.unsupported(entry.node, "a tool's entry with several patterns")
            call = replace(call, arguments=checks.read_go_pattern(pattern), looks_in=part, ignore_case=True)
    return call


def _skill_call(task: Graders, entry: Keys) -> Assertion:
    node = entry.get("skill_pattern")
    pattern = compile_pattern(checks.read_go_pattern(node) if node else "", ignore_case=True)
    names = [name for name in (*task.cases.own_names, *task.cases.others) if search(pattern, name)]
    if not names or not all(map(task.cases.is_own, names)):
        raise reading.unsupported(entry.node, "a check on another skill")
    return Assertion("triggered", value=True, line=entry.node.line)


def _add_invocations(task: Graders, config: Keys, grader: Keys) -> None:
    def loads(node: Node, *, fires: bool) -> Assertion:
        name = node.filled_text("a skill's name").strip()
        return Assertion("triggered", fires, arguments="" if task.cases.is_own(name) else name, line=node.line)

    table = {"required_skills": partial(loads, fires=True), "forbidden_skills": partial(loads, fires=False)}
    checks.add_rows(task.case, config, table)
    config.allow("allow_extra")  # It lowers waza's score, and fails nothing.
    with task.case.check(grader.node):
        if config.text("mode") == "exact_match":
            raise reading.unsupported(config.require("mode"), "a check that no other skill loads (`exact_match`)")
        if config.text("mode") == "in_order" and len(config.items("required_skills")) > 1:
            raise reading.unsupported(config.require("mode"), "a check on the order in which skills load")


def _add_files(task: Graders, config: Keys, _grader: Keys) -> None:
    checks.add_rows(task.case, config, {"must_exist": checks.path_exists, "must_not_exist": checks.path_absent})
    for entry in config.parts("content_patterns"):
        path = entry.require("path")
        for key, read in (("must_match", checks.go_matches), ("must_not_match", checks.go_lacks_match)):
            for item in entry.items(key):
                with task.case.check(item):
                    task.case.add(checks.in_file(path, read(item)))


def _add_diff(task: Graders, config: Keys, _grader: Keys) -> None:
    case = task.case
    for entry in config.parts("expected_files"):
        path = entry.require("path")
        case.add(checks.file_exists(path))
        for item in entry.items("contains"):
            fragment = item.text("a fragment")
            kind = "not_matches" if fragment.startswith("-") else "matches"
            if text := re.sub(r"^[-+]", "", fragment).strip():
                case.add(checks.in_file(path, Assertion(kind, literal(text), line=item.line)))
        if snapshot := entry.get("snapshot"):
            file = replace(snapshot, value=join(config.text("context_dir"), snapshot.text("`snapshot`")))
            pattern = rf"\A{literal(task.text_at(file))}\Z"
            snapshot.check_pattern(pattern)
            check = checks.in_file(path, Assertion("matches", pattern, line=snapshot.line))
            checks.add_named(case, check, f"{check.path} equals {file.value}")
    config.allow("context_dir")


def _add_schema(task: Graders, config: Keys, grader: Keys) -> None:
    if file := config.get("schema_file"):
        schema = suite_files.read_part(task.cases, suite_files.existing_file(task.case.tree, task.folder, file))
    else:
        schema = config.require("schema")
    task.case.add(Assertion("json_schema", read_schema(schema, task.cases.problems), line=grader.node.line))


def _add_sequence(task: Graders, config: Keys, _grader: Keys) -> None:
    mode, actions = config.require("matching_mode"), config.require("expected_actions")
    tools = [checks.tool_name(item) for item in actions.one_or_many()]
    if text_of(mode) == "any_order_match":
        for tool, count in Counter(tools).items():
            task.case.add(Assertion("tool_matches", tool, at_least=count, counts_attempts=True, line=actions.line))
        return
    if text_of(mode) not in ("in_order_match", "exact_match"):
        raise reading.unsupported(mode, f"an `action_sequence` with {quoted(text_of(mode))}")
    task.case.add(Assertion("tool_order", steps=tuple(map(Step, tools)), counts_attempts=True, line=actions.line))
    if text_of(mode) == "exact_match":
        task.case.add(checks.any_calls(actions, 0, len(tools)))


def _add_prompt(task: Graders, config: Keys, grader: Keys) -> None:
    config.allow("continue_session")  # Our judge always sees the session.
    if config.text("mode") == "pairwise":
        raise reading.unsupported(grader.node, "a `prompt` grader with `mode: pairwise`")
    given = [node for node in (config.get("rubric"), config.get("prompt"), grader.get("rubric")) if node]
    if not given:
        raise grader.node.error("the `prompt` grader has no `config.prompt`", "write there what the judge should check")
    node = given[0]
    if node is not config.get("prompt"):
        node = replace(node, value=_rubric(task, node))
    assertion = checks.judged(node)
    if "set_waza_grade" in str(assertion.value):
        assertion = replace(assertion, value=f"{assertion.value}{_VERDICT_TOOLS}")
    checks.add_named(task.case, assertion, grader.text("name"))


def _rubric(task: Graders, node: Node) -> str:
    """The text of a rubric, which is given by its file, by a built-in name or, in older suites, written out."""
    written = node.filled_text("`rubric`").strip()
    is_one_word = len(written.split()) == 1
    if written.startswith(("./", "../")) or (is_one_word and ("/" in written or "." in written)):
        return body_of(task.text_at(node))
    if is_one_word and written not in _RUBRICS:
        raise node.error(f"waza has no built-in rubric {quoted(written)}", suggest(written, _RUBRICS))
    return _RUBRICS.get(written, written)


_GRADERS: dict[str, _GraderReader] = {
    "text": _rows(_TEXT),
    "regex": _rows({"must_match": checks.go_matches, "must_not_match": checks.go_lacks_match}),
    "keyword": _rows({"must_contain": _CONTAINS, "must_not_contain": _LACKS}),
    "tool_calls": _rows(_CALLS),
    "behavior": _add_behavior,
    "tool_constraint": _add_constraints,
    "action_sequence": _add_sequence,
    "skill_invocation": _add_invocations,
    "file": _add_files,
    "diff": _add_diff,
    "json_schema": _add_schema,
    "prompt": _add_prompt,
    "llm": _add_prompt,
    "program": lambda task, config, grader: add_program(task.case, config, grader.text("name"), task.folder),
    "code": lambda task, config, _grader: add_code(task.case, config),
}
