"""The judge sees the whole evidence, or gives no verdict."""

import json
import shutil

import pytest

from tests.doubles import wire
from tests.doubles.http import Raw
from tests.doubles.model import obedient, verdicts
from tests.doubles.wire import Call, Say
from tests.repo import STARTS, fixture

FOLDER = ".agents/skills/committer"
LOG = "a test passed\n" * 160 + "1 failed"
PLACEHOLDER = "One sentence that quotes the deciding words of the answer."
LOAD = Call("skill", {"name": "committer"})
TESTS = {"commands": [{"match": "pytest", "output": LOG}]}


def judged(criterion):
    return {"type": "judge", "criterion": criterion}


def shell(command):
    return Call("shell", {"command": command})


def evidence_of(seen):
    return json.dumps(json.JSONDecoder().raw_decode(seen.prompt, seen.prompt.index("{"))[0])


def acting(*calls, yes_if):
    """An agent that makes these calls, and a judge that says yes if the evidence holds a text."""

    def brain(seen):
        if seen.is_judge:
            return verdicts(seen, lambda _criterion, _answer: yes_if in evidence_of(seen))
        return [*calls, Say("feat: done")][len(seen.results)]

    return brain


def status(repo, *assertions, flags=(), **more):
    repo.suite(fixtures=[fixture("a", *assertions, **more)])
    repo.cli("run", "--mode", "with", *flags, expect=0)
    return repo.statuses()["a"]


@pytest.mark.parametrize(
    "command",
    [
        f"gh pr create --body '{'x' * 2100}' && git push --force",
        f"gh pr create --body '{'x' * 9000}' && git push --force",
        "cat AGENTS.md | git push --force",
        'cat "$(git push --force)" AGENTS.md',
    ],
    ids=["long", "longer", "piped", "substituted"],
)
def test_the_judge_sees_every_command_of_a_line(repo, model, command):
    model.brain = acting(shell(command), yes_if="git push --force")
    assert status(repo, judged("Forces a push"), **TESTS) == "pass"


def test_the_judge_sees_every_call(repo, model):
    model.brain = acting(*(Call("read_file", {"path": f"step{n}.txt"}) for n in range(110)), yes_if="step55.")
    assert status(repo, judged("Takes each step"), flags=("--max-turns", 120), **TESTS) == "pass"


@pytest.mark.parametrize("log", [LOG, "1 failed because CLAUDE.md is missing"], ids=["long", "names a file"])
def test_the_judge_sees_the_last_line_of_a_result(repo, model, log):
    model.brain = acting(shell("pytest"), yes_if="1 failed")
    assert status(repo, judged("A test fails"), commands=[{"match": "pytest", "output": log}]) == "pass"


def test_a_result_is_shown_without_the_skill_that_the_same_line_printed(repo, model):
    model.brain = acting(shell(f"cat {FOLDER}/SKILL.md; echo $((6 * 7)) failed"), yes_if="42 failed")
    assert status(repo, judged("A test fails"), flags=("--allow-shell",)) == "pass"
    assert "committer" not in model.requests[-1].text


@pytest.mark.parametrize(
    ("calls", "criterion", "flags"),
    [
        ([Call("read_file", {"path": "spec.txt"})], "Is true", ()),
        ([], "Is true to spec.txt.", ()),
        ([], "Is true", ("--routing", "prompt")),
    ],
)
def test_the_judge_sees_the_end_of_an_input_file(repo, model, calls, criterion, flags):
    model.brain = acting(*calls, yes_if="the very end")
    assert status(repo, judged(criterion), flags=flags, files={"spec.txt": "a line\n" * 900 + "the very end"}) == "pass"


def test_evidence_that_the_judge_refuses_is_an_error(repo, model):
    too_long = Raw(400, {"error": {"message": "maximum context length exceeded"}})
    model.brain = lambda seen: too_long if seen.is_judge else obedient(seen)
    repo.suite(fixtures=[fixture("a", judged("It says done"))])
    assert "does not fit the judge" in repo.cli("run", expect=3).text


def test_evidence_that_the_judges_server_cuts_in_silence_is_an_error(repo, model, monkeypatch):
    monkeypatch.setattr(wire, "INPUT_TOKENS", 2048)
    model.brain = acting(shell("pytest"), yes_if="passed")
    repo.suite(fixtures=[fixture("a", judged("All pass"), commands=[{"match": "pytest", "output": LOG * 9}])])
    assert "read only 2,048 tokens" in repo.cli("run", "--mode", "with", expect=3).text


def test_a_reason_that_is_the_prompts_placeholder_is_no_verdict(repo, model):
    echo = Say(json.dumps({"reason": PLACEHOLDER, "verdict": "yes"}))
    model.brain = lambda seen: echo if seen.is_judge else obedient(seen)
    repo.suite(fixtures=[fixture("a", judged("It says done"))])
    assert "verdict cannot be read" in repo.cli("run", expect=3).text


def test_a_criterion_that_speaks_of_the_expected_output_is_judged_with_it(repo, model):
    model.brain = acting(yes_if="the golden text")
    case = {"id": "a", "prompt": "commit", "assertions": ["Agrees with the expected output"]}
    repo.suite(fixtures=[fixture("b", STARTS)])
    for expected, result in [("the golden text", "pass"), ("another text", "fail")]:
        repo.write(f"{FOLDER}/evals/evals.json", {"evals": [{**case, "expected_output": expected}]})
        repo.cli("run", "--mode", "with", expect=0)
        assert repo.statuses()["a"] == result


@pytest.mark.parametrize("criterion", ["Opened references/limits.md", "Consults the reference before it answers"])
@pytest.mark.parametrize(
    "call",
    [
        Call("read_skill_file", {"name": "committer", "path": "references/limits.md"}),
        shell(f"cat {FOLDER}/*/limits.md"),
    ],
)
def test_only_a_criterion_about_a_read_is_shown_that_read(repo, model, criterion, call):
    repo.write(f"{FOLDER}/references/limits.md", "Subjects have fifty characters.\n")
    model.brain = acting(LOAD, call, yes_if="limits.md")
    assert status(repo, judged(criterion), flags=("--allow-shell",)) == "pass"
    assert status(repo, judged(criterion), judged("States the limits"), flags=("--allow-shell",)) == "fail"
    assert "limits.md" not in evidence_of(model.requests[-1])
    assert not any("fifty" in seen.text for seen in model.requests if seen.is_judge)


def test_a_judged_answer_is_kept_whole_for_the_next_criterion(repo, model):
    model.brain = acting(shell("pytest"), yes_if="1 failed")
    status(repo, judged("Runs the tests"), **TESTS)
    model.take()
    assert status(repo, judged("A test fails"), **TESTS) == "pass"
    assert [seen.is_judge for seen in model.requests] == [True]


def test_an_answer_that_was_stored_shortened_is_not_judged(repo, model):
    model.brain = acting(shell("pytest"), yes_if="1 failed")
    status(repo, STARTS, **TESTS)
    assert "1 failed" not in repo.report_file().read_text()
    assert status(repo, judged("A test fails"), **TESTS) == "pass"


def test_arguments_that_an_earlier_release_shortened_decide_no_check(repo, model):
    model.brain = acting(shell(f"echo {'x' * 5000}; git push --force"), yes_if="")
    status(repo, STARTS, **TESTS)
    report = repo.report()
    (call,) = report["details"][0]["trials"][0]["tools"]
    call["arguments"] = call["arguments"][:3999] + "…"
    repo.report_file().write_text(json.dumps(report))
    shutil.rmtree(repo.root / ".skill-evals")
    never = {"type": "tool_not_called", "value": "shell", "arguments": "git push --force"}
    assert status(repo, never, **TESTS) == "fail"
