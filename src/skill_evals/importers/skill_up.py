"""Reads skill-up's suites: an `eval.yaml` with `schema_version: v1alpha1` that lists case files."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from skill_evals.domain.errors import InputError
from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import folders_above, join
from skill_evals.fixtures.file import check_count
from skill_evals.importers import checks, reading, suite_files
from skill_evals.importers.cases import Cases, ImportedCase, case_name
from skill_evals.importers.format import Document, Format
from skill_evals.importers.mocks import as_json, holds_fields, read_respelt, respelt
from skill_evals.importers.reading import Keys
from skill_evals.importers.scripts import ANSWER_FILE, command_for, files_around, script_check, setup_from_commands

_HARMLESS_IN_SUITE = ("schema_version", "name", "description", "skills", "engine", "benchmark", "report")
_HARMLESS_IN_ENVIRONMENT = (
    *("type", "image", "sandbox_template", "workspace_mount", "use_server_proxy", "entrypoint", "metadata", "kwargs"),
    *("ready_timeout_seconds", "sandbox_timeout_seconds", "network_policy", "allowed_egress"),
)
_HARMLESS_IN_CASE = ("title", "description", "tag", "tags", "collect_artifacts")
_HARMLESS_IN_JUDGE = ("id", "model", "timeout_seconds", "pass_threshold", "weight")
_HARMLESS_IN_JUDGE_CONTEXT = ("profile", "final_message", "transcript", "workspace_diff", "generated_files", "limits")
_RUN_LIMITS = ("timeout_seconds", "max_turns")
_GIT_NEEDS = dict.fromkeys(("apply_diff", "checkout", "remotes"), "a prepared git repository")


def _text_rows(every: str, some: str, none: str) -> checks.Table:
    return {every: checks.contains, some: checks.OfAll(checks.contains_any), none: checks.lacks}


_POST_CONDITION = _text_rows("must_contain_all", "must_contain_any", "must_not_contain")
_TURN_RESPONSE = _text_rows("contains_all", "contains_any", "not_contains")
_OUTPUT_RULES: dict[str, checks.Table] = {
    "output_contains": _text_rows("all", "any", "not"),
    "output_matches": {"all": checks.go_matches, "any": checks.OfAll(checks.go_matches), "not": checks.go_lacks_match},
}
_TURN_RULES = ("turn_response_contains", "turn_response_not_contains", "tool_called_in_turn", "tool_not_called_in_turn")
_OPPOSITES = {"contains": "not_contains", "matches": "not_matches", "file_exists": "file_not_exists"}
_OPPOSITES |= {negative: positive for positive, negative in _OPPOSITES.items()}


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
    suite_files.warn_of_lost_text(document.root, cases.problems)
    folder = _skill_folder(document)
    listed = _case_files(document)
    check_count(listed)
    for entry in listed:
        with cases.problems.collect():
            file = suite_files.existing_file(cases.tree, folder, entry)
            node = suite_files.read_part(cases, file)
            with cases.case(suite_files.stem(file), node) as case:
                _read_case(case, cases, Keys(document.root, "the file", _HARMLESS_IN_SUITE), folder)


def _read_case(case: ImportedCase, cases: Cases, suite: Keys, folder: str) -> None:
    keys = suite.within(case.node, "the case", _HARMLESS_IN_CASE)
    case.name = case_name(keys.text("id") or case.name, "", 1)
    keys.refuse({"user_simulator": reading.SIMULATED_USER})
    keys.part("constraints", _RUN_LIMITS)
    suite.allow("user_simulator", "judge", "judges")
    if steps := suite.part("environment", _HARMLESS_IN_ENVIRONMENT).parts("setup_steps"):
        case.setup = setup_from_commands((step.require("run") for step in steps), steps[0].node.line)
    _add_mocks(case, cases, suite.part("mcp").items("servers") + keys.part("mcp").items("servers"), folder)
    _add_input(case, Keys(keys.require("input"), "`input`"))
    _add_files(case, keys.part("context"), folder)
    listing = suite.part("cases", ("files", "parallelism", "retry_policy"))
    defaults = listing.part("defaults", (*_RUN_LIMITS, "collect_artifacts"))
    with case.check():
        _add_expect(case, cases, defaults.part("expect"), keys.part("expect"), folder)
    for judge in _judges(keys) or _judges(suite):
        with case.check(judge):
            _add_judge(case, judge, suite.get("judge"), folder)
    suite.add_unread(case)


def _add_input(case: ImportedCase, given: Keys) -> None:
    turns = given.parts("turns", ("timeout_seconds",))
    if not turns:
        case.prompt = given.require("prompt").text("`prompt`")
    case.add_turns(turn.require("content") for turn in turns)
    for number, turn in enumerate(turns, 1):
        turn.refuse({"capture": "text from an earlier answer"})
        if turn.text("role") not in ("", "user"):
            raise reading.unsupported(turn.node, "a turn that is not the user's")
        if node := turn.get("post_condition"):
            with case.check(), case.at_turn(number, node), reading.all_keys(case, node, "`post_condition`") as lists:
                lists.allow("on_fail")
                checks.add_rows(case, lists, _POST_CONDITION)
    given.refuse_unread()


def _add_files(case: ImportedCase, context: Keys, folder: str) -> None:
    context.part("git", ("init",)).refuse(_GIT_NEEDS)
    if fixture := context.get("repo_fixture"):
        case.copy_files(suite_files.repository_path(folder, fixture), "", fixture)
    if files := context.get("files"):
        for path, content in files.mapping("`context.files`").items():
            case.write_file(path, content.text(f"the text of {quoted(path)}"), content)
    context.refuse_unread()


def _file_contains(entry: Keys) -> Assertion:
    return checks.file_contains(entry.require("path"), entry.require("content"))


def _tool_called(rule: Keys) -> Assertion:
    call = checks.tool_called(rule.require("name"))
    arguments = reading.entries(rule.get("args"), "`args`")
    if not arguments:
        return call
    if any(not isinstance(value.value, str) for value in arguments.values()):
        raise reading.unsupported(rule.node, "`args` with a list or a map")
    pattern = holds_fields(arguments)
    rule.node.check_pattern(pattern)
    return replace(call, arguments=pattern)


# What `expect` and a rule have in common.
_CHECKS: checks.Table = {
    "must_contain": checks.contains,
    "must_not_contain": checks.lacks,
    "files_exist": checks.path_exists,
    "files_not_exist": checks.path_absent,
    "file_contains": checks.of_map(_file_contains, "an entry of `file_contains`"),
    "tool_called": checks.of_map(_tool_called, "`tool_called`"),
}


def _check_exit_code(node: Node | None) -> None:
    # An agent that exits with an error never passes here.
    if node and text_of(node) != "0":
        raise reading.unsupported(node, "an `exit_code` other than 0")


def _add_expect(case: ImportedCase, cases: Cases, defaults: Keys, own: Keys, folder: str) -> None:
    """A case's lists join the defaults, and its single values replace them."""
    for expect in (defaults, own):
        checks.add_rows(case, expect, _CHECKS)
        expect.add_limits(case)
        expect.allow("golden_file", "exit_code")
    if golden := own.get("golden_file") or defaults.get("golden_file"):
        with case.check():
            text = suite_files.read_text(cases, suite_files.existing_file(case.tree, folder, golden))
            case.add(Assertion("equals", text.strip(), line=golden.line))
    _check_exit_code(own.get("exit_code") or defaults.get("exit_code"))


def _judges(keys: Keys) -> list[Node]:
    return keys.items("judges") or keys.items("judge")


def _add_judge(case: ImportedCase, node: Node, suite_judge: Node | None, folder: str) -> None:
    own = reading.entries(node, "`judge`")
    if "type" not in own:
        node = replace(node, value=reading.entries(suite_judge, "`judge`") | own)
    with reading.all_keys(case, node, "the judge", _HARMLESS_IN_JUDGE) as judge:
        match judge.text("type"):
            case "":
                raise node.error("the judge has no `type`", "write `rule_based`, `agent_judge` or `script`")
            case "agent_judge":
                judge.require("criteria")
                judge.part("context", _HARMLESS_IN_JUDGE_CONTEXT)
                checks.add_rows(case, judge, {"criteria": checks.judged})
            case "rule_based":
                for key, add in (("success", _add_success), ("failure", _add_failure)):
                    for rule in judge.items(key):
                        with case.check(rule):
                            add(case, rule)
            case "script":
                _add_script(case, judge.require("script_path"), folder)
            case kind:
                raise reading.unsupported(node, f"a judge of type {quoted(kind)}")


def _add_script(case: ImportedCase, path: Node, folder: str) -> None:
    script = suite_files.existing_file(case.tree, folder, path)
    if b"EVAL_TRANSCRIPT_PATH" in case.tree.read(script):
        raise reading.unsupported(path, "a script that reads skill-up's transcript")
    run = f'EVAL_FINAL_MESSAGE="$(cat {ANSWER_FILE})" EVAL_EXIT_CODE=0 {command_for(case, script, path)}'
    checks.add_named(case, script_check(run, files_around(case, [script]), path), posixpath.basename(script))


def _add_success(case: ImportedCase, node: Node) -> None:
    with reading.all_keys(case, node, "a rule") as rule:
        _check_exit_code(rule.get("exit_code"))
        for key, table in _OUTPUT_RULES.items():
            checks.add_rows(case, rule.part(key), table)
        for key in filter(rule.get, _TURN_RULES):
            _add_turn_rule(case, key, rule.part(key))
        checks.add_rows(case, rule, _CHECKS)


def _add_turn_rule(case: ImportedCase, key: str, rule: Keys) -> None:
    turn = rule.require("turn")
    with case.at_turn(turn.count("`turn`"), turn):
        if key == "tool_called_in_turn":
            case.add(_tool_called(rule))
        elif key == "tool_not_called_in_turn":
            case.add(checks.never(_tool_called(rule)))
        else:
            checks.add_rows(case, rule, _TURN_RESPONSE)


def _add_failure(case: ImportedCase, node: Node) -> None:
    """Add the opposite of a rule. Ours cannot say "not all of these", so the rule must make a single demand."""
    met = ImportedCase(case.name, node, case.tree, case.skill, follow_ups=case.follow_ups)
    _add_success(met, node)
    if met.unread:
        raise InputError(met.unread[0].cause)
    if [each.type for each in met.assertions] == ["tool_matches"] and not met.assertions[0].counts:
        case.add(checks.never(met.assertions[0]))
        return
    if len(met.assertions) != 1 or met.assertions[0].type not in _OPPOSITES:
        raise reading.unsupported(node, "a `failure` rule that is more than one demand on the output")
    (demand,) = met.assertions
    case.add(replace(demand, type=_OPPOSITES[demand.type]))


def _skill_names(document: Document) -> list[str]:
    folder = _skill_folder(document)
    paths = [reading.entries(item, "a skill").get("path") for item in reading.items(document.keys.get("skills"))]
    return [suite_files.repository_path(folder, path) for path in paths if path]


def _parts(document: Document) -> list[str]:
    folder = _skill_folder(document)
    parts = [join(document.folder, "fixtures")]
    for entry in _case_files(document):
        with suppress(InputError):  # Reading reports it.
            parts.append(suite_files.repository_path(folder, entry))
    return parts


SKILL_UP = Format("skill-up", ("eval*.yaml", "eval*.yml"), _recognises, _read, _skill_names, _parts)


def _add_mocks(case: ImportedCase, cases: Cases, nodes: list[Node], folder: str) -> None:
    """Give a case its mocked tools. Of the servers with one name, the last counts."""
    listed = [Keys(node, "a server", ("transport",)) for node in nodes]
    servers = {server.require("name").text("`name`"): server for server in listed}
    tools = [tool for name, server in servers.items() for tool in _tools(cases, name, server, folder)]
    case.mocks = read_respelt(case.node, tools=tools)


def _tools(cases: Cases, name: str, server: Keys, folder: str) -> Iterator[Node]:
    file = server.get("config_ref")
    if server.text("mode") != "mocked" or not file:
        raise reading.needs_more(server.node, f"`{name}`", "a running MCP server")
    root = suite_files.read_part(cases, suite_files.existing_file(cases.tree, folder, file))
    config = server.within(root, "the mock", ("name", "description"))
    for tool, node in config.require("tool_responses").mapping("`tool_responses`").items():
        default = config.within(node, "the mocked tool").require("default")
        result = default.value if isinstance(default.value, str) else as_json(default)
        if "{{params." in result:
            raise reading.unsupported(default, "a mock with `{{…}}` in its answer")
        yield respelt(node, name=tool, server=name, result=result)
    server.refuse_unread()
