"""The provider `manual`: a person pastes each answer."""

import json
import os
import pty
import re
import subprocess
import termios
import threading
import time
from contextlib import suppress

import pytest

from tests.repo import BAD, FIRES, GOOD, fixture

LOADED = f"{GOOD}\n/done\ny\n"
UNAIDED = f"{BAD}\n/done\n"


@pytest.fixture
def learner(repo):
    repo.write("evals/config.yml", {"provider": "manual"})
    repo.suite(fixtures=[fixture("alpha"), fixture("bravo")])
    return repo


def paste(repo, text, *arguments, expect=0):
    return repo.cli("run", *arguments, input=text, expect=expect)


def test_it_shows_each_prompt_grades_the_answers_and_writes_the_reports(learner, model):
    ran = paste(learner, f"{GOOD}\n\nMore.\r\n/done\nperhaps\nY\n{GOOD}/done\nn\n" + 2 * UNAIDED)
    chats = [line.split()[4] for line in ran.out.splitlines() if line.startswith("Open a new chat")]
    assert chats == ["WITH", "WITH", "WITHOUT", "WITHOUT"] and fixture("alpha")["prompt"] in ran.out
    assert "[2/4] committer bravo with_skill: fail" in ran.err and "the skill was not loaded" in ran.err
    assert learner.statuses() == {"alpha": "pass", "bravo": "fail"} and learner.report("without")["passed"] == 0
    assert learner.report()["details"][0]["trials"][0]["answer"] == f"{GOOD}\n\nMore."
    assert model.requests == []


def test_it_goes_on_where_it_was_stopped(learner):
    ran = paste(learner, LOADED + "half an ans", expect=3)
    assert "the same command goes on from here" in ran.err and not list(learner.root.glob("evals/*/results/*"))
    assert paste(learner, LOADED + 2 * UNAIDED).out.count("Send this:") == 3
    assert learner.report()["passed"] == 2 and "Send this:" not in paste(learner, "").out


def test_the_gate_grades_what_was_pasted_and_never_asks(learner):
    def check(*flags, expect):
        ran = learner.cli("check", *flags, input=10 * LOADED, expect=expect)
        assert "Send this:" not in ran.text
        return ran.text

    paste(learner, 2 * LOADED + 2 * UNAIDED)
    learner.start_branch()
    check(expect=0)
    learner.skill(body="Other words.")
    assert "run committer --provider manual" in check(expect=3)
    assert "Expected: no calls" in check("--dry-run", expect=0)
    paste(learner, 2 * LOADED)
    assert "--trust-recorded" in check(expect=3)
    assert "recorded" in check("--trust-recorded", expect=0)
    learner.skill(body="Worse words.")
    paste(learner, LOADED + UNAIDED + "y\n")
    check(expect=1)
    assert learner.only_skill["regressions"] == ["bravo"]


def test_the_chat_is_the_judge_too_and_gets_the_files(learner):
    checks = [{"type": "judge", "value": "It is polite"}, {"type": "judge", "value": "It is short"}]
    learner.suite(fixtures=[fixture("alpha", *checks, files={"notes.txt": "x"})])
    verdicts = [{"n": 1, "reason": "fine", "verdict": "yes"}, {"n": 2, "reason": "too long", "verdict": "no"}]
    ran = paste(learner, LOADED + json.dumps({"verdicts": verdicts}) + "\n/done\n", "--mode", "with")
    assert "Give it the files in /" in ran.out and "It is polite" in ran.out and "too long" in ran.err


def test_a_check_on_tools_is_named_before_any_question(learner):
    learner.suite(fixtures=[fixture("alpha", FIRES, {"type": "tool_called", "value": "shell"})])
    assert paste(learner, LOADED, expect=0).err.startswith('Not evaluated: `tool_called "shell"` in `alpha`')


def test_a_terminal_takes_a_paragraph_longer_than_its_line_buffer(learner):
    learner.suite(fixtures=[fixture("alpha", {"type": "min_length", "value": 6000})])
    ours, theirs = pty.openpty()
    arguments = learner._popen_arguments(["run", "--mode", "with"], None, None)
    with subprocess.Popen(**arguments, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        while termios.tcgetattr(ours)[3] & termios.ICANON:
            assert process.poll() is None
            time.sleep(0.01)
        typing = threading.Thread(target=os.write, args=(ours, b"word " * 1300 + b"/done\ny\n"))
        typing.start()
        with suppress(OSError):
            while os.read(ours, 4096):
                pass
    os.close(ours)
    assert learner.statuses() == {"alpha": "pass"}


def test_an_answer_that_is_corrected_alone_is_used_by_the_next_run(learner):
    paste(learner, LOADED + UNAIDED + "y\n" + 2 * UNAIDED)
    for answer in ("feat: a slip", "feat: right"):
        paste(learner, f"{answer}\n/done\ny\n", "--fixture", "bravo", "--fresh", "--mode", "with")
    assert "Send this:" not in paste(learner, "").out
    assert learner.statuses() == {"alpha": "pass", "bravo": "pass"}
    assert learner.report()["details"][1]["trials"][0]["answer"] == "feat: right"


@pytest.mark.parametrize(("flags", "rest", "asked"), [((), "", 0), (("--fresh",), LOADED + 2 * UNAIDED, 3)])
def test_the_answers_of_an_interrupted_fresh_run_are_used(learner, flags, rest, asked):
    paste(learner, UNAIDED + "y\n" + LOADED + 2 * UNAIDED)
    paste(learner, LOADED, "--fresh", expect=3)
    assert paste(learner, rest, *flags).out.count("Send this:") == asked
    assert learner.statuses() == {"alpha": "pass", "bravo": "pass"}
    assert paste(learner, 2 * LOADED + 2 * UNAIDED, "--fresh").out.count("Send this:") == 4


def test_a_dry_run_counts_the_pastes(learner):
    polite = {"type": "judge", "value": "It is polite"}
    learner.suite(fixtures=[fixture("alpha"), fixture("bravo", polite)])
    by_hand = learner.cli("run", "--dry-run", expect=0).out
    assert "Expected: 6 pastes" in by_hand
    assert "tokens" not in by_hand
    assert "price" not in by_hand
    judged = learner.cli("run", "--dry-run", "--judge-provider", "openai", "--judge-model", "gpt-6-luna", expect=0).out
    assert "Expected: 4 pastes" in judged
    assert re.search(r"Expected: 2 calls, about [\d,]+ tokens, .*at list price", judged)


def test_it_says_once_how_to_switch_the_skill_off(learner):
    before, after = paste(learner, 2 * LOADED + 2 * UNAIDED).out.split("To switch it off")
    assert before.count("Open a new chat WITH the") == 2
    assert after.count("Open a new chat WITHOUT the") == 2


def test_a_run_goes_on_while_the_folder_is_renamed_and_the_gate_does_not(learner):
    folder = learner.write(".agents/skills/committer/notes.md", "Notes.").parent
    learner.skill("_disabled-old", word="something else")
    paste(learner, 2 * LOADED, expect=3)
    renamed = folder.rename(folder.with_name("_disabled-committer"))
    ran = paste(learner, 2 * UNAIDED, "--accept")
    assert ran.out.count("Send this:") == 2
    assert ran.err.count("Rename it back") == 1
    renamed.rename(folder)
    learner.start_branch()
    learner.cli("check", "committer", expect=0)
    folder.rename(renamed)
    assert "_disabled-committer back to committer" in learner.cli("check", "--trust-recorded", expect=2).err
    learner.cli("run", "--provider", "openai", "--model", "m1", expect=2)


def test_the_gate_refuses_a_skill_that_is_renamed_away_with_its_evals(learner):
    learner.skill("other", word="other")
    cases = {"skill_name": "other", "evals": [{"id": 1, "prompt": "other", "expectations": ["It helps"]}]}
    folder = learner.write(".agents/skills/other/evals/evals.json", cases).parents[1]
    learner.start_branch()
    folder.rename(folder.with_name("_disabled-other"))
    assert "rename the folder back to .agents/skills/other" in learner.cli("check", expect=2).err
