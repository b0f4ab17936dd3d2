"""Reads skill-up's suites: an `eval.yaml` with `schema_version: v1alpha1` that lists case files."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from skill_evals.domain.errors import InputError
from skill_evals.domain.scripts import Script
from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import folders_above, join
from skill_evals.fixtures.file import check_count
from skill_evals.importers import checks, reading
from skill_evals.importers.cases import Cases, ImportedCase, case_name
from skill_evals.importers.format import Document, Format
from skill_evals.importers.mocks import as_json, holds_fields, read_respelt, respelt
from skill_evals.importers.scripts import ANSWER_FILE, command_for, files_around, in_own_shell, script_check

_CASE_KEYS = (
    *("id", "title", "description", "tag", "input", "context", "constraints"),
    *("expect", "judge", "judges", "mcp", "collect_artifacts"),
)
_GIT_NEEDS = dict.fromkeys(("apply_diff", "checkout", "remotes"), "a prepared git repository")
# The checks for an item that must be there, for a list of which one must be, and for an item that must not be.
_Checks = tuple[checks.CheckReader, checks.CheckReader, checks.CheckReader]
_TEXT_CHECKS: _Checks = (checks.contains, checks.contains_any, checks.lacks)
_POST_CONDITION = ("must_contain_all", "must_contain_any", "must_not_contain")
_TURN_RULES = ("turn_response_contains", "turn_response_not_contains", "tool_called_in_turn", "tool_not_called_in_turn")
_OUTPUT_RULES: dict[str, _Checks] = {
    "output_contains": _TEXT_CHECKS,
    "output_matches": (checks.go_matches, checks.go_matches, checks.go_lacks_match),
}


def _recognises(document: Document) -> bool:
    return text_of(document.keys.get("schema_version")).startswith("v1alpha")


def _skill_folder(document: Document) -> str:
    """Where the suite's paths start: the nearest skill above it, or else the folder above its own."""
    for folder in folders_above(document.file):
        if document.tree.kind(join(folder, "SKILL.md")):
            return folder
    return posixpath.dirname(document.folder)


def _case_files(document: Document) -> list[Node]:
    return reading.items(reading.required(reading.required(document.root, "cases", "the file"), "files", "`cases`"))


def _read(document: Document, cases: Cases) -> None:
    reading.warn_of_lost_text(document.root, cases.problems)
    suite = reading.entries(document.root, "the file")
    folder = _skill_folder(document)
    listed = _case_files(document)
    check_count(listed)
    for entry in listed:
        with cases.problems.collect():
            file = reading.existing_file(cases.tree, folder, entry)
            node = reading.read_part(cases, file)
            with cases.case(reading.stem(file), node) as case:
                _read_case(case, cases, suite, folder)


def _read_case(case: ImportedCase, cases: Cases, suite: dict[str, Node], folder: str) -> None:
    keys = reading.entries(case.node, "a case")
    case.name = case_name(text_of(keys.get("id")) or case.name, "", 1)
    reading.refuse_needs(keys, {"user_simulator": reading.SIMULATED_USER})
    if steps := reading.entries(suite.get("environment"), "`environment`").get("setup_steps"):
        commands = [in_own_shell(reading.required(step, "run", "a setup step")) for step in steps.one_or_many()]
        case.setup = Script(" && ".join(commands), line=steps.line)
    add_mocks(case, cases, [suite.get("mcp"), keys.get("mcp")], folder)
    _add_input(case, reading.required(case.node, "input", "the case"))
    _add_files(case, cases, reading.entries(keys.get("context"), "`context`"), folder)
    defaults = reading.entries(reading.entries(suite["cases"], "`cases`").get("defaults"), "`defaults`")
    for expect in (defaults.get("expect"), keys.get("expect")):
        with case.check():
            _add_expect(case, cases, reading.entries(expect, "`expect`"), folder)
    for judge in _judges(keys) or _judges(suite):
        with case.check(judge):
            _add_judge(case, judge, suite.get("judge"), folder)
    reading.add_unread_keys(case, keys, _CASE_KEYS)


def _add_input(case: ImportedCase, node: Node) -> None:
    turns = reading.items(reading.entries(node, "`input`").get("turns"))
    if not turns:
        case.prompt = reading.required(node, "prompt", "`input`").text("`prompt`")
    case.add_turns(reading.required(turn, "content", "the turn") for turn in turns)
    for number, turn in enumerate(turns, 1):
        keys = reading.entries(turn, "a turn")
        reading.refuse_needs(keys, {"capture": "text from an earlier answer"})
        if text_of(keys.get("role")) not in ("", "user"):
            raise reading.unsupported(turn, "a turn that is not the user's")
        with case.check(), case.at_turn(number, turn):
            condition = reading.entries(keys.get("post_condition"), "`post_condition`")
            _add_demands(case, condition, _POST_CONDITION, _TEXT_CHECKS, "on_fail")


def _add_demands(
    case: ImportedCase, lists: dict[str, Node], keys: tuple[str, str, str], kinds: _Checks, *also_read: str
) -> None:
    """Add the checks of three lists: what must all be there, what one of must be, and what must not be."""
    every, some, none = keys
    has, has_any, lacks = kinds
    if every in lists:
        checks.add_each(case, lists[every], has)
    if some in lists:
        with case.check():
            case.add(has_any(lists[some]))
    if none in lists:
        checks.add_each(case, lists[none], lacks)
    reading.add_unread_keys(case, lists, (*keys, *also_read))


def _add_files(case: ImportedCase, cases: Cases, context: dict[str, Node], folder: str) -> None:
    reading.refuse_needs(reading.entries(context.get("git"), "`git`"), _GIT_NEEDS)
    reading.warn_of_others(cases, context, ("repo_fixture", "git", "files"))
    if fixture := context.get("repo_fixture"):
        case.copy_files(reading.repository_path(folder, fixture), "", fixture)
    if files := context.get("files"):
        for path, content in files.mapping("`context.files`").items():
            case.write_file(path, content.text(f"the text of {quoted(path)}"), content)


def _file_contains(node: Node) -> Assertion:
    what = "an entry of `file_contains`"
    return checks.file_contains(reading.required(node, "path", what), reading.required(node, "content", what))


def _tool_called(node: Node) -> Assertion:
    call = checks.tool_called(reading.required(node, "name", "`tool_called`"))
    arguments = reading.entries(reading.entries(node, "`tool_called`").get("args"), "`args`")
    if not arguments:
        return call
    if any(not isinstance(value.value, str) for value in arguments.values()):
        raise reading.unsupported(node, "`args` with a list or a map")
    pattern = holds_fields(arguments)
    node.check_pattern(pattern)
    return replace(call, arguments=pattern)


_LISTS: dict[str, checks.CheckReader] = {
    "must_contain": checks.contains,
    "must_not_contain": checks.lacks,
    "files_exist": checks.file_exists,
    "files_not_exist": checks.file_absent,
    "file_contains": _file_contains,
    "tool_called": _tool_called,
}


def _add_lists(case: ImportedCase, keys: dict[str, Node], *also_read: str) -> None:
    """Add the checks that `expect` and a rule have in common."""
    checks.add_lists(case, keys, _LISTS, "exit_code", *also_read)
    # An agent that exits with an error never passes here.
    if "exit_code" in keys and text_of(keys["exit_code"]) != "0":
        raise reading.unsupported(keys["exit_code"], "an `exit_code` other than 0")


def _add_expect(case: ImportedCase, cases: Cases, expect: dict[str, Node], folder: str) -> None:
    if golden := expect.get("golden_file"):
        with case.check():
            file = reading.existing_file(case.tree, folder, golden)
            text = reading.read_text(cases, file)
            case.add(Assertion("equals", text.strip(), line=golden.line))
    _add_lists(case, expect, "golden_file")


def _judges(keys: dict[str, Node]) -> list[Node]:
    return reading.items(keys.get("judges") or keys.get("judge"))


def _add_judge(case: ImportedCase, node: Node, suite_judge: Node | None, folder: str) -> None:
    judge = reading.entries(node, "`judge`")
    if "type" not in judge:
        judge = reading.entries(suite_judge, "`judge`") | judge
    kind = text_of(judge.get("type"))
    if not kind:
        raise node.error("the judge has no `type`", "write `rule_based`, `agent_judge` or `script`")
    if kind == "agent_judge":
        if "criteria" not in judge:
            raise node.error("the `agent_judge` has no `criteria`", "list what it should check")
        checks.add_each(case, judge["criteria"], checks.judged)
    elif kind == "rule_based":
        for key, add in (("success", _add_success), ("failure", _add_failure)):
            for rule in reading.items(judge.get(key)):
                with case.check(rule):
                    add(case, rule)
        reading.add_unread_keys(case, judge, ("id", "type", "model", "timeout_seconds", "success", "failure"))
    elif kind == "script":
        _add_script(case, reading.required(replace(node, value=judge), "script_path", "the judge"), folder)
    else:
        raise reading.unsupported(node, f"a judge of type {quoted(kind)}")


def _add_script(case: ImportedCase, path: Node, folder: str) -> None:
    script = reading.existing_file(case.tree, folder, path)
    if b"EVAL_TRANSCRIPT_PATH" in case.tree.read(script):
        raise reading.unsupported(path, "a script that reads skill-up's transcript")
    run = f'EVAL_FINAL_MESSAGE="$(cat {ANSWER_FILE})" EVAL_EXIT_CODE=0 {command_for(case, script, path)}'
    checks.add_named(case, script_check(run, files_around(case, [script]), path), posixpath.basename(script))


def _add_success(case: ImportedCase, node: Node) -> None:
    rule = reading.entries(node, "a rule")
    for key, kinds in _OUTPUT_RULES.items():
        _add_demands(case, reading.entries(rule.get(key), f"`{key}`"), ("all", "any", "not"), kinds)
    for key in _TURN_RULES:
        if key in rule:
            _add_turn_rule(case, key, rule[key])
    _add_lists(case, rule, *_OUTPUT_RULES, *_TURN_RULES)


def _add_turn_rule(case: ImportedCase, key: str, node: Node) -> None:
    turn = reading.required(node, "turn", f"`{key}`")
    with case.at_turn(turn.count("`turn`"), turn):
        if key == "tool_called_in_turn":
            case.add(_tool_called(node))
        elif key == "tool_not_called_in_turn":
            case.add(checks.never(_tool_called(node)))
        else:
            lists = reading.entries(node, f"`{key}`")
            _add_demands(case, lists, ("contains_all", "contains_any", "not_contains"), _TEXT_CHECKS, "turn")


def _add_failure(case: ImportedCase, node: Node) -> None:
    """Add the opposite of a rule. Ours cannot say "not all of these", so the rule must make a single demand."""
    met = ImportedCase(case.name, node, case.tree, case.skill, follow_ups=case.follow_ups)
    _add_success(met, node)
    if met.unread:
        raise InputError(met.unread[0].cause)
    if [each.type for each in met.assertions] == ["tool_matches"] and not met.assertions[0].counts:
        case.add(checks.never(met.assertions[0]))
        return
    opposites = {"contains": "not_contains", "matches": "not_matches"}
    opposites |= {negative: positive for positive, negative in opposites.items()}
    if len(met.assertions) != 1 or met.assertions[0].type not in opposites:
        raise reading.unsupported(node, "a `failure` rule that is more than one demand on the output")
    (demand,) = met.assertions
    case.add(replace(demand, type=opposites[demand.type]))


def _skill_names(document: Document) -> list[str]:
    folder = _skill_folder(document)
    paths = [reading.entries(item, "a skill").get("path") for item in reading.items(document.keys.get("skills"))]
    return [reading.repository_path(folder, path) for path in paths if path]


def _parts(document: Document) -> list[str]:
    folder = _skill_folder(document)
    parts = [join(document.folder, "fixtures")]
    for entry in _case_files(document):
        with suppress(InputError):  # Reading reports it.
            parts.append(reading.repository_path(folder, entry))
    return parts


SKILL_UP = Format("skill-up", ("eval*.yaml", "eval*.yml"), _recognises, _read, _skill_names, _parts)


def add_mocks(case: ImportedCase, cases: Cases, sections: list[Node | None], folder: str) -> None:
    """Give a case its mocked tools. Of the servers with one name in these `mcp` sections, the last counts."""
    servers = {}
    for section in sections:
        for server in reading.items(reading.entries(section, "`mcp`").get("servers")):
            servers[reading.required(server, "name", "a server").text("`name`")] = server
    tools = [tool for name, server in servers.items() for tool in _tools(cases, name, server, folder)]
    case.mocks = read_respelt(case.node, tools=tools)


def _tools(cases: Cases, server: str, node: Node, folder: str) -> Iterator[Node]:
    keys = reading.entries(node, "a server")
    if text_of(keys.get("mode")) != "mocked" or "config_ref" not in keys:
        raise reading.needs_more(node, f"`{server}`", "a running MCP server")
    config = reading.read_part(cases, reading.existing_file(cases.tree, folder, keys["config_ref"]))
    for name, tool in reading.required(config, "tool_responses", "the mock").mapping("`tool_responses`").items():
        reading.refuse_others(reading.entries(tool, "a tool"), ("default",), "a mocked tool")
        default = reading.required(tool, "default", "the mocked tool")
        result = default.value if isinstance(default.value, str) else as_json(default)
        if "{{params." in result:
            raise reading.unsupported(default, "a mock with `{{…}}` in its answer")
        yield respelt(tool, name=name, server=server, result=result)
