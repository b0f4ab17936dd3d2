"""The turns, mocks, order checks and scripts of other tools' suites keep their meaning."""

import json

import pytest

from tests.doubles.wire import Call, Say
from tests.importers.test_other_tools import CASE, SCENARIOS, TASK, install
from tests.other_suites import DOTNET, SKILL_UP, TESSL, WAZA, WAZA_MOCKS
from tests.repo import GOOD

UP = "skills/notes/evals"
PROMPT = {"evals/summary/prompt.md": "Write the notes\n"}
SAYS_DONE = {"evals/summary/graders/done.md": "---\ntype: regex\n---\ndone\n"}


def waza(task, **more):
    return {"suites/release/eval.yaml": "skill: notes\ntasks: [tasks/*.yaml]\n", TASK: f"id: summary\n{task}", **more}


def waza_grader(grader):
    return waza(f"inputs: {{prompt: notes}}\ngraders:\n  - {grader}\n")


def skill_up(case):
    return {f"{UP}/eval.yaml": "schema_version: v1alpha1\ncases: {files: [evals/cases/summary.yaml]}\n", CASE: case}


def claude(grader):
    return PROMPT | {"evals/summary/graders/a.md": f"---\n{grader}\n---\n"}


def acts(model, *calls):
    model.brain = lambda seen: Say("done") if seen.is_judge else [*calls, Say("done")][len(seen.results)]


def shell(command):
    return Call("shell", {"command": command})


def write(path, content="x"):
    return Call("write_file", {"path": path, "content": content})


def status(repo, *flags):
    said = repo.cli("run", *flags).text
    assert "left out" not in said and "cannot be run" not in said, said
    return repo.statuses(suite="notes")["summary"]


def conversations(word):
    """In each format, two turns and a demand that the first answer holds the word."""
    checkpoint = f"checkpoints: [{{after_turn: 1, graders: [{{type: text, config: {{contains: [{word}]}}}}]}}]\n"
    turns = "input: {turns: [{role: user, content: one%s}, {role: user, content: two}]}\n"
    rule = "judge: {type: rule_based, %s: [{turn_response_%scontains: {turn: 1, %s: [%s]}}]}\n"
    own = {"id": "summary", "turns": [{"user": "one", "must_contain": [word]}, "two"], "must_contain": ["two"]}
    return [
        waza("inputs: {prompt: one, follow_up_prompts: [two]}\nexpected: {output_contains: [two]}\n" + checkpoint),
        skill_up(turns % f", post_condition: {{must_contain_any: [{word}], on_fail: fail}}"),
        skill_up(turns % "" + rule % ("success", "", "contains_all", word)),
        skill_up(turns % "" + rule % ("failure", "not_", "not_contains", word)),
        {f"{UP}/evals.json": [own]},
    ]


@pytest.mark.parametrize("index", range(5))
@pytest.mark.parametrize(("word", "expected"), [("one", "pass"), ("two", "fail")])
def test_a_check_on_a_turn_sees_that_turn(empty, model, index, word, expected):
    install(empty, conversations(word)[index])
    model.brain = lambda seen: Say(seen.prompt)
    assert status(empty) == expected
    assert ["one", "two"] in [seen.user_texts for seen in model.log]


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (shell("az account show"), '{"name": "Test"}'),
        (shell("az account show --all"), "127"),
        (shell("az group show west"), "The group"),
        (Call("find", {"id": 7}), "Seven"),
        (Call("find", {"id": 7, "all": True}), "other"),
        (Call("find", {"id": 1, "text": "crash"}), "Too many"),
        (Call("find", {"text": "a crash"}), "other"),
    ],
)
def test_wazas_mocks_answer_the_calls_that_they_would_there(empty, model, call, result):
    install(empty, waza(WAZA_MOCKS) | {"suites/release/fixtures/group.txt": "The group"})
    acts(model, call)
    assert status(empty) == "pass"
    assert result in model.log[-1].results[0]


def test_a_claude_cases_mock_replaces_the_suites_and_is_known_by_its_long_name(empty, model):
    mocks = {
        "evals/mocks/tracker/create.md": "T-1",
        "evals/mocks/tracker/close.md": "---\nerror: true\n---\nLocked",
        "evals/mocks/tracker/_tools.json": {"tools": [{"name": "create", "description": "Files a ticket"}]},
        "evals/summary/mocks/tracker/create.md": "T-2",
    }
    install(empty, claude("type: tool_used\ntool: mcp__plugin_docs_tracker__create") | mocks)
    acts(model, Call("create"), Call("close"))
    assert status(empty) == "pass"
    created, closed = model.log[-1].results
    assert created == "T-2" and "Locked" in closed and "Files a ticket" in model.log[-1].text


@pytest.mark.parametrize(("number", "expected"), [(1, "pass"), (12, "fail")])
def test_a_skill_up_mock_is_called_with_some_of_its_arguments(empty, model, number, expected):
    case = """\
input: {prompt: notes}
mcp: {servers: [{name: plans, mode: mocked, config_ref: evals/fixtures/plans.yaml}]}
judge: {type: rule_based, success: [{tool_called: {name: "plans::create", args: {name: Q1 plan, n: 1}}}]}
"""
    install(empty, skill_up(case) | {f"{UP}/fixtures/plans.yaml": "tool_responses: {create: {default: {id: 9}}}"})
    acts(model, Call("create", {"n": number, "more": "x", "name": "Q1 plan"}))
    assert status(empty) == expected
    assert model.log[-1].results == ['{"id": 9}']


ORDER = claude(
    "type: tool_order\nbefore: {tool: Write, input_match: 'a\\.md'}\nafter: {tool: Write, input_match: b.md}"
)
SEQUENCE = "{type: action_sequence, config: {matching_mode: %s, expected_actions: [write_file, list_files]}}"
CONTENT = waza_grader("{type: file, config: {content_patterns: [{path: a.md, must_not_match: ['(?i)todo']}]}}")
REJECT = waza_grader("{type: tool_constraint, config: {reject_tools: [{tool: write, path_pattern: '[.]env'}]}}")


@pytest.mark.parametrize(
    ("files", "calls", "expected"),
    [
        (ORDER, [write("a.md"), write("b.md")], "pass"),
        (ORDER, [write("b.md"), write("a.md"), write("b.md")], "fail"),
        (waza_grader(SEQUENCE % "in_order_match"), [write("a"), write("b"), Call("list_files")], "pass"),
        (waza_grader(SEQUENCE % "in_order_match"), [Call("list_files"), write("a")], "fail"),
        (waza_grader(SEQUENCE % "any_order_match"), [Call("list_files"), write("a")], "pass"),
        (CONTENT, [write("a.md", "one\ntwo")], "pass"),
        (CONTENT, [write("a.md", "one\nTODO")], "fail"),
        (CONTENT, [], "fail"),
        (REJECT, [write("a.md")], "pass"),
        (REJECT, [write(".env")], "fail"),
        (claude("type: tool_used\ntool: Write\nmin: 0\nmax: 0"), [write("a")], "fail"),
        (claude("type: file_exists\npath: '**/*.log'\nexists: false"), [write("x/a.log")], "fail"),
        (claude("type: regex\ntarget: {source: file, path: a.md}\npattern: X\nflags: i"), [write("a.md")], "pass"),
    ],
)
def test_checks_on_calls_and_files(empty, model, files, calls, expected):
    install(empty, files)
    acts(model, *calls)
    assert status(empty, "--allow-write") == expected


def graded_by_script(word):
    program = {"suites/release/it's.sh": f'grep -q {word} && test -f "$WAZA_WORKSPACE_DIR/a.md"\n'}
    judge = f'#!/bin/sh\r\ntest "$EVAL_FINAL_MESSAGE$EVAL_EXIT_CODE" = {word}0 && test -f a.md\r\n'
    case = "input: {prompt: notes}\njudge: {type: script, script_path: evals/fixtures/check}\n"
    return [
        waza_grader('{type: program, config: {command: sh, args: ["it\'s.sh"]}}') | program,
        waza_grader('{type: program, config: {command: sh, args: ["suites/release/it\'s.sh"]}}') | program,
        waza_grader(f"{{type: code, config: {{assertions: [\"any(re.search(w, output) for w in ['{word}'])\"]}}}}"),
        skill_up(case) | {f"{UP}/fixtures/check": judge},
    ]


@pytest.mark.parametrize("index", range(4))
@pytest.mark.parametrize(("word", "expected"), [("done", "pass"), ("other", "fail")])
def test_a_script_gets_the_answer_as_its_own_tool_gives_it(empty, model, index, word, expected):
    install(empty, graded_by_script(word)[index])
    acts(model, write("a.md"))
    assert status(empty, "--allow-scripts", "--allow-write") == expected


MAKE = 'cp "$(dirname "$0")/seed" made.txt\n'
SEED = {"evals/summary/setup.sh": MAKE, "evals/summary/seed": "seeded"}
SCAFFOLD = {"evals/summary/case.yaml": "context: {scaffold_script: setup.sh}\n"}
STEPS = (f"{UP}/eval.yaml", "cases:", "environment: {setup_steps: [{run: echo seeded > made.txt}]}\ncases:")


@pytest.mark.parametrize(
    ("files", "edits"),
    [
        (PROMPT | SAYS_DONE | SCAFFOLD | SEED, []),
        (TESSL | SEED, []),
        (DOTNET, [(SCENARIOS, "setup:", "setup:\n      commands: [exit 1, echo seeded > made.txt, exit 1]")]),
        (SKILL_UP, [STEPS]),
    ],
)
def test_a_setup_prepares_the_workspace(empty, model, files, edits):
    install(empty, files, *edits)
    acts(model, Call("read_file", {"path": "made.txt"}))
    empty.cli("run", "--allow-scripts")
    assert {result.strip() for seen in model.log for result in seen.results} == {"seeded"}


@pytest.mark.parametrize(
    ("files", "flags", "said"),
    [
        (graded_by_script("done")[0], ("--no-allow-scripts",), "`allow-scripts`"),
        (waza(WAZA_MOCKS), ("--routing", "prompt"), "`routing: prompt`"),
    ],
)
def test_a_case_that_the_run_cannot_serve_is_named_and_the_others_run(empty, files, flags, said):
    other = {f"{UP}/evals.json": [{"id": "plain", "prompt": "notes", "must_contain": ["Fixed"]}]}
    install(empty, files | other | {"suites/release/fixtures/group.txt": "The group"})
    assert said in empty.cli("run", *flags, expect=0).text
    assert list(empty.statuses(suite="notes")) == ["plain"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (PROMPT | SAYS_DONE | {"evals/mocks/a/b.md": "Hello {{input.name}}"}, "in its answer"),
        (PROMPT | SAYS_DONE | {"evals/mocks/a/b.md": "---\ntype: agent\n---\nPlay"}, "that a model plays"),
        (PROMPT | SAYS_DONE | {"evals/mocks/a/b.md": "---\nexpect: {id: number}\n---\nok"}, '"expect" is not read'),
        (waza(WAZA_MOCKS.replace("stdout: {name: Test}", "sequence: [{stdout: a}]")), '"sequence"'),
        (waza(f"inputs: {{prompt: a, follow_up_prompts: {json.dumps(['b'] * 20)}}}"), "limit of 20 turns"),
        (waza_grader("{type: code, config: {assertions: ['len(tool_calls) < 3']}}"), "reads `tool_calls`"),
        (waza_grader(SEQUENCE % "loose_match"), '"loose_match"'),
        (WAZA | {TASK: "inputs: {prompt: a}\ncheckpoints: [{after_turn: 2}]"}, "no turn 2"),
    ],
)
def test_what_still_cannot_run_is_named(empty, files, said):
    install(empty, files)
    assert said in empty.cli("lint", "--format", "json").out.replace('\\"', '"')


@pytest.mark.parametrize("flag", ["--allow-scripts", "--no-allow-scripts"])
def test_a_known_failure_names_a_script_whether_or_not_it_may_run(empty, flag):
    known = "known_failures: [{fixture: summary, check: len(output) > 3, why: Too short}]\n"
    install(empty, WAZA | {"evals/notes/fixtures.yml": known})
    assert "evaluated" not in empty.cli("run", flag, expect=0).text


def test_a_failing_case_that_the_baseline_never_ran_does_not_fail_a_harmless_edit(repo):
    repo.cli("run", expect=0)
    case = {"id": "talk", "turns": ["commit it", "commit more"], "must_contain": ["never said"]}
    repo.write(".agents/skills/committer/evals/evals.json", [case])
    repo.start_branch()
    repo.skill(body=f"Edited.\nSAY {GOOD}")
    repo.cli("check", expect=0)
    assert "talk" in [detail["fixture"] for detail in repo.gate_report()["details"]]
