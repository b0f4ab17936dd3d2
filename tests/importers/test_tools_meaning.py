"""waza's and skill-up's checks give the verdict that the tool would, and no reader drops a key in silence."""

import json

import pytest

from tests.doubles.wire import Call, Say
from tests.importers.test_other_tools import SCENARIOS, install
from tests.importers.test_other_tools_acting import acts, shell, skill_up, waza, waza_grader, write

FAILED_READ = Call("read_file", {"path": "missing.txt"})
SUITE = "suites/release/eval.yaml"
SAYS_DONE = "expected: {output_contains: [done]}\n"


def verdict(repo):
    repo.cli("run")
    return repo.statuses(suite="notes")["summary"]


def grader(kind, config):
    return waza_grader(f"{{type: {kind}, config: {{{config}}}}}")


def rejects(entry):
    return grader("tool_constraint", f"reject_tools: [{{{entry}}}]")


def rule(text, side="success"):
    return skill_up(f"input: {{prompt: notes}}\njudge: {{type: rule_based, {side}: [{{{text}}}]}}\n")


def diff(demand):
    config = f"context_dir: snapshots, expected_files: [{{path: a, {demand}}}]"
    return grader("diff", config) | {"suites/release/snapshots/a.txt": "a.b\n"}


def sequence(mode, tools):
    return grader("action_sequence", f"matching_mode: {mode}, expected_actions: [{tools}]")


@pytest.mark.parametrize(
    ("files", "calls", "expected"),
    [
        # Attempts count.
        (rejects("tool: view, path_pattern: missing"), [FAILED_READ], "fail"),
        (grader("behavior", "required_tools: [view]"), [FAILED_READ], "pass"),
        (sequence("in_order_match", "view, create"), [FAILED_READ, write("a")], "pass"),
        (rule("tool_called: {name: Read}"), [FAILED_READ], "pass"),
        (rule("tool_called: {name: Read, args: {path: missing.txt}}", "failure"), [FAILED_READ], "fail"),
        # A tool's name is a regex, and each pattern sees one argument.
        (rejects("tool: 'BASH|powershell', command_pattern: 'push.*--FORCE'"), [shell("git push --force")], "fail"),
        (rejects("tool: 'bash|powershell', command_pattern: 'push.*--force'"), [shell("git status")], "pass"),
        (rejects("tool: '.', command_pattern: force"), [write("a", "force")], "pass"),
        (rejects("tool: writ, path_pattern: 'secret$'"), [write("a", "secret")], "pass"),
        (rejects("tool: writ, path_pattern: 'secret$'"), [write("secret")], "fail"),
        (grader("tool_constraint", "expect_tools: [{tool: skill, skill_pattern: ^note}]"), [], "fail"),
        (rejects("tool: ^shell$"), [shell("true")], "fail"),
        # Folders exist.
        (grader("file", "must_not_exist: [dist]"), [write("dist/a.js")], "fail"),
        (grader("file", "must_not_exist: [dist]"), [write("distant/a.js")], "pass"),
        (grader("file", "must_exist: [dist/]"), [write("dist/deep/a.js")], "pass"),
        (rule("files_not_exist: [dist]"), [write("dist/a.js")], "fail"),
        (rule("files_exist: [dist]", "failure"), [write("dist/a.js")], "fail"),
        # A file is compared with fragments or a snapshot.
        (diff("contains: ['+ new', '- old']"), [write("a", "new")], "pass"),
        (diff("contains: ['+ new', '- old']"), [write("a", "new old")], "fail"),
        (diff("snapshot: a.txt"), [write("a", "a.b\n")], "pass"),
        (diff("snapshot: a.txt"), [write("a", "a.b\nmore\n")], "fail"),
        # Calls are counted.
        (grader("behavior", "max_tool_calls: 1"), [write("a"), FAILED_READ], "fail"),
        (grader("behavior", "max_tool_calls: 2"), [write("a"), FAILED_READ], "pass"),
        (grader("tool_calls", "min_calls: 2"), [write("a")], "fail"),
        (sequence("exact_match", "create"), [write("a")], "pass"),
        (sequence("exact_match", "create"), [write("a"), FAILED_READ], "fail"),
    ],
)
def test_a_check_on_actions_has_its_tools_verdict(empty, model, files, calls, expected):
    install(empty, files)
    acts(model, *calls)
    assert verdict(empty) == expected


@pytest.mark.parametrize(("answer", "expected"), [("一 a.b", "pass"), ("一 axb", "fail")])
@pytest.mark.parametrize(
    "files",
    [grader("text", r"regex_match: ['\x{4e00} \Qa.b\E']"), rule(r"output_matches: {all: ['\x{4e00} \Qa.b\E']}")],
)
def test_patterns_are_gos(empty, model, files, answer, expected):
    install(empty, files)
    model.brain = lambda _seen: Say(answer)
    assert verdict(empty) == expected


@pytest.mark.parametrize(("key", "expected"), [("required_skills", "pass"), ("forbidden_skills", "fail")])
def test_waza_can_ask_about_another_skill(empty, model, key, expected):
    install(empty, grader("skill_invocation", f"{key}: [committer], mode: any_order"))
    empty.skill(folder="skills")
    acts(model, Call("skill", {"name": "committer"}))
    assert verdict(empty) == expected


@pytest.mark.parametrize(("key", "expected"), [("contains", "pass"), ("not_contains", "fail")])
def test_waza_grades_all_that_the_agent_says(empty, model, key, expected):
    install(empty, grader("text", f"{key}: [first]"))
    empty.config(provider="openai-compatible")
    acts(model, Call("write_file", {"path": "a", "content": "x"}, text="First I write."))
    assert verdict(empty) == expected


@pytest.mark.parametrize(
    ("rubric", "asked"), [("./rubrics/safety.md", "It leaks nothing."), ("groundedness", "every factual claim")]
)
def test_the_judge_gets_the_text_of_a_rubric(empty, model, rubric, asked):
    file = {"suites/release/rubrics/safety.md": "---\nname: front-matter\n---\nIt leaks nothing.\n"}
    install(empty, grader("prompt", f"rubric: {rubric}") | file)
    empty.cli("run")
    question = next(seen.prompt for seen in model.log if seen.is_judge)
    assert asked in question
    assert "front-matter" not in question


@pytest.mark.parametrize("fixture", ["inputs/app", "inputs/app/main.py"])
def test_a_context_fixture_fills_the_workspace(empty, model, fixture):
    task = f"inputs: {{prompt: notes, context: {{fixture: {fixture}, language: python}}}}\n"
    task += "graders: [{type: file, config: {must_exist: [main.py]}}]\n"
    install(empty, waza(task) | {"suites/release/inputs/app/main.py": "pass\n"})
    acts(model)
    assert verdict(empty) == "pass"


def dotnet(scenario, top=""):
    return {SCENARIOS: f"{top}scenarios: [{{name: summary, prompt: notes, {scenario}}}]\n"}


def tessl(item=(), criteria=(), scenario=()):
    folder = "skills/notes/evals/summary"
    return {
        f"{folder}/task.md": "Write the notes\n",
        f"{folder}/criteria.json": {"checklist": [{"description": "It is short", **dict(item)}], **dict(criteria)},
        f"{folder}/scenario.json": dict(scenario),
    }


@pytest.mark.parametrize(
    "files",
    [
        waza(f"inputs: {{prompt: notes}}\n{SAYS_DONE}") | {SUITE: "skill: notes\ntasks: [tasks/*.yaml]\nnovel: 1\n"},
        waza(f"inputs: {{prompt: a}}\n{SAYS_DONE}") | {SUITE: "skill: notes\ntasks: [tasks/*]\nconfig: {novel: 1}\n"},
        waza(f"inputs: {{prompt: notes}}\n{SAYS_DONE}novel: 1\n"),
        waza(f"inputs: {{prompt: notes, novel: 1}}\n{SAYS_DONE}"),
        waza(f"inputs: {{prompt: notes, files: [{{path: a, content: b, novel: 1}}]}}\n{SAYS_DONE}"),
        waza_grader("{type: text, novel: 1, config: {contains: [a]}}"),
        grader("prompt", "prompt: It is short, novel: 1"),
        grader("code", "assertions: ['True'], novel: 1"),
        rejects("tool: bash, novel: 1"),
        skill_up("input: {prompt: notes, novel: 1}\nexpect: {must_contain: [a]}\n"),
        skill_up("input: {prompt: notes}\ncontext: {git: {novel: 1}}\nexpect: {must_contain: [a]}\n"),
        skill_up("input: {prompt: notes}\njudge: {type: agent_judge, criteria: [It is short], novel: 1}\n"),
        rule("tool_called: {name: Bash, novel: 1}"),
        rule("output_contains: {all: [a], novel: 1}", "failure"),
        dotnet("rubric: [It is short]", "novel: 1\n"),
        dotnet("setup: {novel: 1}"),
        dotnet("assertions: [{type: output_contains, value: a, novel: 1}]"),
        tessl(item={"novel": 1}),
        tessl(criteria={"novel": 1}),
        tessl(scenario={"novel": 1}),
    ],
)
def test_a_new_key_is_not_evaluated_at_any_level(empty, files):
    install(empty, files)
    (file,) = json.loads(empty.cli("lint", "--format", "json").out)["case_files"]
    assert "novel" in json.dumps([file["unrunnable"], file["checks_left_out"]])


def test_a_new_key_takes_back_its_grader_and_no_other(empty, model):
    graders = "graders: [{type: text, config: {contains: [absent], novel: 1}}]\n"
    install(empty, waza(f"inputs: {{prompt: notes}}\n{SAYS_DONE}{graders}"))
    acts(model)
    assert verdict(empty) == "pass"
