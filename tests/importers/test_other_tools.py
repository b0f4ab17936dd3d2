"""The suites of other tools run in place, with their own meaning."""

import json

import pytest

from tests.doubles.wire import Call, Say
from tests.other_suites import CLAUDE, DOTNET, SKILL, SKILL_UP, SUITES, TESSL, WAZA

TASK = "suites/release/tasks/one.yaml"
CASE = "skills/notes/evals/cases/summary.yaml"
SCENARIOS = "tests/docs/notes/eval.yaml"
HEADING = "evals/summary/graders/heading.md"


def install(repo, files, *edits):
    repo.config(min_delta="off")
    files = SKILL | files
    for path, old, new in edits:
        assert old in files.get(path, "")
        files[path] = files.get(path, "").replace(old, new, 1)
    for path, text in files.items():
        repo.write(path, text)


def status(repo):
    repo.cli("run")
    return repo.statuses(suite="notes")["summary"]


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("claude", 'a grader of type "baseline"'),
        ("waza", "`allow-scripts`"),
        ("dotnet", "none of several files"),
        ("skill-up", "the limit `max_tokens`"),
    ],
)
def test_a_case_runs_without_the_check_that_cannot(empty, model, name, left_out):
    install(empty, SUITES[name])
    said = empty.cli("lint", "--no-allow-scripts", expect=0).text
    assert left_out in said
    assert "Checks that are not evaluated: 1, of which 0 accepted." in said
    empty.cli("run", "--accept", "--deterministic", "--no-allow-scripts", expect=0)
    assert status(empty) == "pass"
    assert empty.statuses("without", "notes")["summary"] == "fail"
    assert any("Write the notes for the café" in seen.text for seen in model.log)
    assert not any("Not this one" in seen.text or "summary.yaml" in seen.text for seen in model.log)


@pytest.mark.parametrize("name", SUITES)
def test_the_workspace_holds_the_inputs_and_not_the_checks(empty, model, name):
    install(empty, SUITES[name])
    model.brain = lambda seen: Say("done") if "log.txt" in seen.text else Call("list_files", {})
    empty.cli("run")
    assert any("log.txt" in seen.text for seen in model.log)
    assert not any(".yaml" in seen.text or "criteria.json" in seen.text for seen in model.log)


def test_a_tessl_checklist_goes_to_the_judge(empty, model):
    install(empty, TESSL)
    assert "criteria.json:3" in empty.cli("lint", expect=0).text
    empty.cli("run")
    assert any("Heading: Begins with the kind of change" in seen.text for seen in model.log)


@pytest.mark.parametrize(
    ("files", "edit", "expected"),
    [
        (CLAUDE, (HEADING, "flags: i\n", ""), "fail"),
        (CLAUDE, (HEADING, "flags: i\n", "flags: i\nmatch: not_contains\n"), "fail"),
        (CLAUDE, (HEADING, "^fixed", "^fixed[^]*B"), "pass"),
        (CLAUDE, ("evals/summary/case.yaml", "count:2", "count:1"), "fail"),
        (CLAUDE, ("evals/summary/case.yaml", "count:2", "count:3"), "fail"),
        (CLAUDE, ("evals/summary/case.yaml", "tool: Skill", "tool: Skill\n    min: 0\n    max: 0"), "fail"),
        (CLAUDE, ("evals/summary/case.yaml", "(?:[\\w-]+:)?notes", "docs:notes"), "pass"),
        (WAZA, ("suites/release/eval.yaml", "not_contains_cs: [FIXED]", "not_contains: ['ED: A']"), "fail"),
        (WAZA, ("suites/release/eval.yaml", "^Fixed", "^fixed"), "fail"),
        (WAZA, (TASK, '"a, b"', '"a. b"'), "fail"),
        (WAZA, (TASK, "expected:", "graders: [{type: llm, config: {rubric: It says zebra}}]\nexpected:"), "fail"),
        (DOTNET, (SCENARIOS, "value: sorry", "value: 'ED: a'"), "fail"),
        (DOTNET, (SCENARIOS, "timeout: 60", "expect_activation: false"), "fail"),
        (SKILL_UP, (CASE, "[Fixed]", "[fixed]"), "fail"),
        (SKILL_UP, (CASE, "cannot", "Fixed"), "fail"),
        (SKILL_UP, ("skills/notes/evals/eval.yaml", "FIXED", "'ed: A'"), "fail"),
    ],
)
def test_case_flags_and_counts_keep_their_meaning(empty, files, edit, expected):
    install(empty, files, edit)
    assert status(empty) == expected


@pytest.mark.parametrize(("bounds", "expected"), [("min: 2", "pass"), ("min: 3", "fail"), ("max: 1", "fail")])
def test_calls_are_counted_under_claude_codes_name_for_the_tool(empty, model, bounds, expected):
    grader = f"---\ntype: tool_used\ntool: Read\ninput_match: '\":\"data/'\n{bounds}\n---\n"
    case = {path: text for path, text in CLAUDE.items() if path != HEADING}
    case["evals/summary/case.yaml"] = "execution: {max_turns: 4}\ncontext: {add_dirs: [data]}\n"
    install(empty, case | {"evals/summary/graders/reads.md": grader})
    read = Call("read_file", {"path": "data/log.txt"})
    model.brain = lambda seen: Say("done") if seen.text.count("one change") == 2 else read
    assert status(empty) == expected


@pytest.mark.parametrize(
    ("files", "edit", "said"),
    [
        (CLAUDE, ("evals/summary/case.yaml", "add_dirs: [data]", "history_file: a.jsonl"), "a recorded session"),
        (WAZA, (TASK, "  files:", "  responder: {instructions: Agree}\n  files:"), "a model that plays the user"),
        (DOTNET, (SCENARIOS, "setup:", "setup:\n      commands: [make]"), "`allow-scripts`"),
        (SKILL_UP, (CASE, "input:", "input:\n  turns: [{content: a, capture: [x]}]"), "text from an earlier answer"),
        (SKILL_UP, (CASE, "input:", "mcp: {servers: [{name: a, mode: real}]}\ninput:"), "a running MCP server"),
        (TESSL, ("evals/summary/setup.sh", "", "make"), "`allow-scripts`"),
    ],
)
def test_a_case_that_needs_more_is_named(empty, files, edit, said):
    install(empty, files, edit)
    assert said in empty.cli("lint", "--no-allow-scripts", expect=0).text


@pytest.mark.parametrize(
    ("files", "edit", "place", "said"),
    [
        (CLAUDE, ("evals/summary/case.yaml", "tool: Skill", "tool: Skill."), "case.yaml:11", "not the name of a tool"),
        (CLAUDE, (HEADING, "flags: i", "flags: q"), f"{HEADING}:3", '`flags` is "q"'),
        (CLAUDE, (HEADING, "flags: i", "flag: i"), f"{HEADING}:3", "did you mean `flags`?"),
        (CLAUDE, (HEADING, "^fixed", "(fixed"), f"{HEADING}:5", "not a valid regular expression"),
        (CLAUDE, (HEADING, "i\n---", "i"), f"{HEADING}:1", "never closed"),
        (WAZA, (TASK, "output_contains:", "output_contain:"), f"{TASK}:9", "did you mean `output_contains`?"),
        (WAZA, (TASK, "log.txt", "gone.txt"), f"{TASK}:5", "fixtures/gone.txt"),
        (WAZA, (TASK, "the café", "issue #12"), f"{TASK}:3", "as a comment"),
        (WAZA, ("suites/release/eval.yaml", "tasks/*", "task/*"), "eval.yaml:11", "no task file matches"),
        (DOTNET, (SCENARIOS, "value: FIXED", "text: FIXED"), f"{SCENARIOS}:8", "has no `value`"),
        (DOTNET, (SCENARIOS, "../../tests", "../../../tests"), f"{SCENARIOS}:6", "not inside the repository"),
        (SKILL_UP, (CASE, "[Fixed]", "[Fixed"), f"{CASE}:", "YAML"),
        (SKILL_UP, ("skills/notes/evals/eval.yaml", "summary", "gone"), "eval.yaml:3", "gone.yaml"),
        (TESSL, ("evals/summary/task.md", TESSL["evals/summary/task.md"], ""), "criteria.json:1", "`task.md`"),
    ],
)
def test_a_mistake_is_named_in_the_words_of_its_format(empty, files, edit, place, said):
    install(empty, files, edit)
    text = empty.cli("lint").text
    assert place in text and said in text, text


def test_skillgrade_and_promptfoo_are_named_as_not_read(empty):
    skillgrade = "defaults: {agent: a}\ntasks:\n  - {name: a, instruction: Do it}\n"
    install(empty, WAZA | {"eval.yaml": skillgrade, "promptfooconfig.yaml": "prompts: [a]\n"})
    text = empty.cli("lint", "--format", "json", expect=0).text
    assert "skillgrade, which is not read" in text and "promptfoo, which is not read" in text


each_tile = pytest.mark.parametrize(
    "tile", [{"tile.json": {"skills": {"notes": {}, "release": {}}}}, {".tessl-plugin/plugin.json": {"name": "docs"}}]
)
RELEASE = {"skills/release/SKILL.md": "---\nname: release\ndescription: Tagging releases.\n---\nPush tagz.\n"}


@each_tile
def test_a_scenario_of_a_tile_goes_to_the_skill_that_it_names(empty, tile):
    install(empty, TESSL | tile | RELEASE | {"evals/summary/scenario.json": {"skill": "release"}})
    linted = empty.cli("lint", "--format", "json", expect=0).out
    assert [each["name"] for each in json.loads(linted)["suites"]] == ["release"]


@each_tile
def test_no_verdict_rests_on_a_scenario_that_is_only_like_a_skill(empty, model, tile):
    install(empty, TESSL | tile | RELEASE | {"evals/summary/scenario.json": {"description": "Tagging a release"}})
    empty.suite("notes", [{"name": "quiet", "prompt": "Hello", "assertions": [{"type": "triggered", "value": False}]}])
    empty.start_branch()
    empty.write("skills/release/SKILL.md", empty.read("skills/release/SKILL.md").replace("tagz", "tags"))
    empty.cli("check", expect=0)
    assert not model.requests
    assert 'add `"skill": "NAME"` to the `scenario.json`' in " ".join(empty.cli("lint", expect=0).out.split())
