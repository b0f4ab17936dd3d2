"""Reads the `eval.yaml` of dotnet's skill validator: `scenarios`, in a folder that is named after the skill."""

import posixpath

from skill_evals.domain.scripts import Script
from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import join
from skill_evals.fixtures.assertions import read_pattern
from skill_evals.fixtures.file import check_count
from skill_evals.importers import checks, reading, suite_files
from skill_evals.importers.cases import Cases, ImportedCase, case_name
from skill_evals.importers.format import Document, Format
from skill_evals.importers.mocks import literal
from skill_evals.importers.reading import Keys
from skill_evals.importers.scripts import in_own_shell

_HARMLESS_IN_SUITE = ("scenarios", "name", "description", "version", "tags")
_HARMLESS_IN_CONFIG = ("max_parallel_scenarios", "max_parallel_runs", "timeout", "runs", "model", "judge_model")


def _read(document: Document, cases: Cases) -> None:
    suite_files.warn_of_lost_text(document.root, cases.problems)
    scenarios = document.keys["scenarios"].items("`scenarios`")
    check_count(scenarios)
    for number, node in enumerate(scenarios, 1):
        with cases.case(f"case-{number}", node) as case:
            suite = Keys(document.root, "the file", _HARMLESS_IN_SUITE)
            suite.part("config", _HARMLESS_IN_CONFIG)
            keys = suite.within(node, "the scenario", ("timeout", "description", "tags"))
            case.name = case_name(text_of(keys.get("name")), text_of(keys.get("prompt")), number)
            case.prompt = keys.require("prompt").text("`prompt`")
            # Every skill of the repository is offered here.
            _set_up(case, keys.part("setup", ("additional_required_skills",)), document)
            if not keys.get("expect_activation") and case.skill.listed and case.skill.is_skill:
                case.add(Assertion("triggered", value=True, line=node.line))
            checks.add_rows(case, keys, _CHECKS)
            keys.add_limits(case)
            suite.add_unread(case)


def _set_up(case: ImportedCase, setup: Keys, document: Document) -> None:
    if commands := setup.get("commands"):
        # The validator goes on after a failure, since a scenario may build a broken project for its log.
        case.setup = Script("; ".join([*map(in_own_shell, commands.one_or_many()), "true"]), line=commands.line)
    if setup.flag("copy_test_files"):
        for name in case.tree.names(document.folder):
            source = join(document.folder, name)
            if source != document.file and not case.tree.is_ignored(source):
                case.copy_files(source, name, setup.require("copy_test_files"))
    for file in setup.parts("files", ("content", "source")):
        path = file.require("path").text("`path`")
        content = file.node.mapping(file.what).get("content")
        if content and not content.is_null:
            case.write_file(path, content.text("`content`"), file.node)
        else:
            case.copy_files(_source(case, file.require("source"), document), path, file.node)
    setup.refuse_unread()


def _source(case: ImportedCase, node: Node, document: Document) -> str:
    """The file that `source` names, from the skill's folder or else from the suite's."""
    from_skill = suite_files.repository_path(case.skill.folder, node)
    if case.tree.kind(from_skill):
        return from_skill
    return suite_files.repository_path(document.folder, node)


def _assertion(keys: Keys) -> Assertion:
    kind, line = keys.require("type").text("`type`").strip(), keys.node.line
    match kind:
        case "output_contains":
            return checks.contains(keys.require("value"), ignore_case=True)
        case "output_not_contains":
            return checks.lacks(keys.require("value"), ignore_case=True)
        case "output_matches" | "output_not_matches":
            pattern = read_pattern(keys.require("pattern"), "`pattern`")
            return Assertion(kind.removeprefix("output_"), pattern, ignore_case=True, line=line)
        case "exit_success":
            # The validator asks only for some output.
            return Assertion("min_length", 1, line=line)
        case "file_exists":
            return checks.file_exists(keys.require("path"))
        case "file_not_exists":
            return checks.file_absent(keys.require("path"))
        case "file_contains":
            return checks.file_contains(keys.require("path"), keys.require("value"))
        case "file_not_contains":
            pattern = literal(keys.require("value").text("`value`"))
            return checks.in_file(keys.require("path"), Assertion("not_matches", pattern, line=line))
    raise reading.unsupported(keys.node, f"the assertion type {quoted(kind)}")


_CHECKS: checks.Table = {
    "expect_activation": checks.OfAll(checks.triggered),
    "assertions": checks.of_map(_assertion, "the assertion"),
    "rubric": checks.judged,
    "expect_tools": checks.tool_called,
    "reject_tools": checks.tool_not_called,
}


def _recognises(document: Document) -> bool:
    scenarios = document.keys.get("scenarios")
    return scenarios is not None and isinstance(scenarios.value, list)


def _skill_names(document: Document) -> list[str]:
    return [posixpath.basename(document.folder).removeprefix("agent.")]


def _parts(document: Document) -> list[str]:
    return [join(document.folder, "fixtures")]


DOTNET = Format("dotnet", ("eval.yaml", "eval.yml"), _recognises, _read, _skill_names, _parts)
