"""Reads the `eval.yaml` of dotnet's skill validator: `scenarios`, in a folder that is named after the skill."""

import posixpath

from skill_evals.domain.scripts import Script
from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import join
from skill_evals.fixtures.assertions import read_pattern
from skill_evals.fixtures.file import check_count
from skill_evals.importers import checks, reading
from skill_evals.importers.cases import Cases, ImportedCase, case_name
from skill_evals.importers.format import Document, Format
from skill_evals.importers.mocks import literal
from skill_evals.importers.scripts import in_own_shell

_LISTS = {"rubric": checks.judged, "expect_tools": checks.tool_called, "reject_tools": checks.tool_not_called}
_OTHER_KEYS = ("name", "prompt", "setup", "expect_activation", "timeout")


def _read(document: Document, cases: Cases) -> None:
    reading.warn_of_lost_text(document.root, cases.problems)
    scenarios = document.keys["scenarios"].items("`scenarios`")
    check_count(scenarios)
    for number, node in enumerate(scenarios, 1):
        with cases.case(f"case-{number}", node) as case:
            keys = reading.entries(node, "a scenario")
            case.name = case_name(text_of(keys.get("name")), text_of(keys.get("prompt")), number)
            case.prompt = reading.required(node, "prompt", "the scenario").text("`prompt`")
            _set_up(case, cases, reading.entries(keys.get("setup"), "`setup`"), document)
            _add_checks(case, keys)


def _set_up(case: ImportedCase, cases: Cases, setup: dict[str, Node], document: Document) -> None:
    reading.warn_of_others(cases, setup, ("copy_test_files", "files", "commands"))
    if commands := setup.get("commands"):
        # The validator goes on after a failure, since a scenario may build a broken project for its log.
        case.setup = Script("; ".join([*map(in_own_shell, commands.one_or_many()), "true"]), line=commands.line)
    if (copies := setup.get("copy_test_files")) and copies.boolean("`copy_test_files`"):
        for name in case.tree.names(document.folder):
            source = join(document.folder, name)
            if source != document.file and not case.tree.is_ignored(source):
                case.copy_files(source, name, copies)
    for item in reading.items(setup.get("files")):
        what = "an entry of `setup.files`"
        path = reading.required(item, "path", what).text("`path`")
        content = item.mapping(what).get("content")
        if content and not content.is_null:
            case.write_file(path, content.text("`content`"), item)
        else:
            case.copy_files(_source(case, reading.required(item, "source", what), document), path, item)


def _source(case: ImportedCase, node: Node, document: Document) -> str:
    """The file that `source` names, from the skill's folder or else from the suite's."""
    from_skill = reading.repository_path(case.skill.folder, node)
    if case.tree.kind(from_skill):
        return from_skill
    return reading.repository_path(document.folder, node)


def _add_checks(case: ImportedCase, keys: dict[str, Node]) -> None:
    with case.check():
        if expected := keys.get("expect_activation"):
            case.add(Assertion("triggered", expected.boolean("`expect_activation`"), line=expected.line))
        elif case.skill.listed and case.skill.is_skill:
            case.add(Assertion("triggered", value=True, line=case.node.line))
    checks.add_lists(case, keys, {"assertions": _assertion, **_LISTS}, *_OTHER_KEYS)


def _assertion(node: Node) -> Assertion:
    kind = reading.required(node, "type", "an assertion").text("`type`").strip()

    def field(key: str) -> Node:
        return reading.required(node, key, f"the `{kind}` assertion")

    match kind:
        case "output_contains":
            return checks.contains(field("value"), ignore_case=True)
        case "output_not_contains":
            return checks.lacks(field("value"), ignore_case=True)
        case "output_matches" | "output_not_matches":
            pattern = read_pattern(field("pattern"), "`pattern`")
            return Assertion(kind.removeprefix("output_"), pattern, ignore_case=True, line=node.line)
        case "exit_success":
            # The validator asks only for some output.
            return Assertion("min_length", 1, line=node.line)
        case "file_exists":
            return checks.file_exists(field("path"))
        case "file_not_exists":
            return checks.file_absent(field("path"))
        case "file_contains":
            return checks.file_contains(field("path"), field("value"))
        case "file_not_contains":
            pattern = literal(field("value").text("`value`"))
            return checks.in_file(field("path"), Assertion("not_matches", pattern, line=node.line))
    raise reading.unsupported(node, f"the assertion type {quoted(kind)}")


def _recognises(document: Document) -> bool:
    scenarios = document.keys.get("scenarios")
    return scenarios is not None and isinstance(scenarios.value, list)


def _skill_names(document: Document) -> list[str]:
    return [posixpath.basename(document.folder).removeprefix("agent.")]


def _parts(document: Document) -> list[str]:
    return [join(document.folder, "fixtures")]


DOTNET = Format("dotnet", ("eval.yaml", "eval.yml"), _recognises, _read, _skill_names, _parts)
