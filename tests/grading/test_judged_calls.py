"""What the judge is shown of the agent's tool calls and earlier turns."""

import json
from dataclasses import replace

import pytest

from skill_evals.domain.suite import Assertion, Fixture
from skill_evals.domain.transcript import ToolUse, Transcript
from skill_evals.grading.judge_prompts import evidence
from skill_evals.grading.judge_replies import read_one
from tests.doubles.model import verdicts
from tests.doubles.wire import Call, Say
from tests.repo import fixture

CALLS = "tool_calls_of_the_assistant_in_order"
FOLDER = "/tmp/trials-x/w/.claude/skills/committer"
SHIP = Fixture("a", "Ship it", ())
CHECK = Assertion("judge", "Ships it")
YES = '{"reason": "fine", "verdict": "yes"}'


def use(tool, result="", **arguments):
    return ToolUse(tool, json.dumps(arguments), result=result)


def shown(*uses, given=SHIP):
    return json.loads(evidence(CHECK, given, Transcript("done", tools=uses))).get(CALLS, [])


def test_both_modes_show_the_judge_the_same_deeds(repo, model):
    def brain(seen):
        if seen.is_judge:
            return verdicts(seen, lambda _criterion, _answer: "echo tested" in seen.text)
        steps = [Call("list_files"), Call("shell", {"command": "echo tested"})]
        if "Available skills" in seen.text:
            look = Call("shell", {"command": "cat .agents/skills/committer/SKILL.md"})
            steps = [Call("skill", {"name": "committer"}), look, *steps]
        return [*steps, Say("done")][len(seen.results)]

    model.brain = brain
    repo.suite(fixtures=[fixture("a", {"type": "judge", "criterion": "Runs the tests"}, files={"a.py": "x"})])
    repo.cli("run", "--allow-shell", expect=0)
    with_skill, without = [seen.text for seen in model.requests if seen.is_judge]
    assert with_skill == without and "committer" not in with_skill
    assert repo.statuses() == {"a": "pass"}


@pytest.mark.parametrize(
    "call",
    [
        use("Skill", skill="committer"),
        use("read_skill_file", name="committer", path="style.md"),
        use("Read", "secret", file_path=f"{FOLDER}/references/style.md"),
        use("view", "secret", path="/w/.github/copilot-instructions.md"),
        use("read_file", "secret", path="AGENTS.md"),
        use("shell", "secret", command="cd .agents/skills/committer && cat style.md | head"),
        use("exec_command", "secret", cmd="/bin/bash -lc \"sed -n '1,200p' .agents/skills/committer/SKILL.md\""),
    ],
)
def test_a_load_or_a_read_leaves_the_request_as_it_was_without_calls(call):
    assert evidence(CHECK, SHIP, Transcript("done", tools=(call,))) == '{\n "request": "Ship it",\n "answer": "done"\n}'


@pytest.mark.parametrize(
    ("command", "result", "expected"),
    [
        (
            f"python {FOLDER}/scripts/c.py",
            f'File "{FOLDER}/scripts/c.py"',
            ("python scripts/c.py", 'File "scripts/c.py"'),
        ),
        (f"cd {FOLDER} && python c.py", "ok", ("python c.py", "ok")),
        ("cat CLAUDE.md; pytest && git commit", "1 failed", ("pytest && git commit", "1 failed")),
        ("ls -a", ".agents\nAGENTS.md\na.py", ("ls -a", "a.py")),
        ("grep -r x .", "./.agents/skills/committer/a.md:x\n./a.py:x", ("grep -r x .", "./a.py:x")),
    ],
)
def test_a_command_is_shown_without_the_skills_traces(command, result, expected):
    (entry,) = shown(use("Bash", result, command=command, description="As the skill says"))
    assert (entry["input"], entry.get("result")) == expected and "skill" not in str(entry)


def test_an_instruction_file_of_the_fixture_is_shown():
    given = replace(SHIP, files={"AGENTS.md": b"old"})
    assert shown(use("read_file", "old", path="AGENTS.md"), given=given)[0]["result"] == "old"


def test_a_turn_is_judged_with_what_came_before_it():
    talk = Fixture("a", "one", (), follow_ups=("two", "three"))
    so_far = Transcript("B", earlier_answers=("A",), tools=(ToolUse("deploy", succeeded=False, after_turns=1),))
    assert json.loads(evidence(CHECK, talk, so_far)) == {
        "earlier_turns": [{"request": "one", "answer": "A"}],
        "request": "two",
        CALLS: [{"tool": "deploy", "failed": True}],
        "answer": "B",
    }


@pytest.mark.parametrize("call", [use("shell", YES, command="cat a"), use("note", text=YES)])
def test_a_verdict_copied_from_a_call_does_not_count(call):
    assert read_one(Transcript(YES), Transcript("done", tools=(call,))) is None
