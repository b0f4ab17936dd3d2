"""`review` and `review --score`."""

import io
import json
import os
import pty
import subprocess
from unittest import mock

import pytest
import yaml
from jsonschema import Draft202012Validator

from benchmarks.judge import LENIENT, score_after_review
from tests.doubles.model import UNAIDED, obedient, verdicts
from tests.doubles.wire import Call, Say
from tests.repo import GOOD, KEY, ROOT, fixture

FILE = "evals/committer/labels.yml"
DONE = "It says done"


def judged(criterion=DONE):
    return {"type": "judge", "criterion": criterion}


def label(answer, meets, criterion=DONE):
    return {"criterion": criterion, "prompt": "commit for a", "answer": answer, "meets": meets}


def review(repo, typed, *arguments, expect=0):
    with mock.patch("sys.stdin", io.StringIO(typed)):
        return repo.cli("review", *arguments, expect=expect)


def labels(repo):
    return yaml.safe_load(repo.read(FILE))["labels"]


def score(repo, *flags, expect=0):
    return json.loads(repo.cli("review", "--score", "--format", "json", *flags, expect=expect).out)["skills"][0]


@pytest.fixture
def suite(repo):
    repo.suite(fixtures=[fixture("a", judged())])
    return repo


@pytest.fixture
def recorded(suite, model):
    suite.cli("run", expect=0)
    model.take()
    return suite


def test_the_likely_failure_comes_first_with_no_call_verdict_or_mode(recorded, model):
    out = review(recorded, "n\nwhat\nY\n").out
    assert labels(recorded) == [label(UNAIDED, False), label(GOOD, True)]
    assert model.requests == []
    assert [word for word in ("It says '", "without", "with_skill", "pass", "fail") if word in out] == []


def test_a_stopped_review_goes_on_where_it_was(recorded):
    review(recorded, "n\n")
    assert UNAIDED not in review(recorded, "s\n").out
    review(recorded, "q\ny\n")
    assert labels(recorded) == [label(UNAIDED, False)]


def test_answers_come_from_the_cache_and_reports_need_no_provider(suite):
    suite.cli("run", "--fixture", "a", expect=0)
    assert GOOD in review(suite, "s\ns\n").out
    suite.cli("run", expect=0)
    (suite.root / "evals/config.yml").unlink()
    assert GOOD in review(suite, "s\ns\n").out


def test_one_key_answers_on_a_terminal_and_an_interrupt_loses_nothing(recorded):
    keyboard, terminal = pty.openpty()
    arguments = recorded._popen_arguments(["review"], None, None)
    with subprocess.Popen(**arguments, stdin=terminal, stdout=subprocess.PIPE) as process:
        for key in (b"n", b"\x03"):
            next(line for line in process.stdout if "[y]es" in line)
            while pty.tty.tcgetattr(terminal)[3] & pty.tty.ICANON:
                os.sched_yield()
            os.write(keyboard, key)
        assert process.wait(30) == 130
    os.close(keyboard)
    os.close(terminal)
    assert labels(recorded) == [label(UNAIDED, False)]


@pytest.mark.parametrize("opening", ["labels:\n", ""])
def test_a_hand_written_label_is_not_asked_again_and_keeps_its_layout(recorded, opening):
    by_hand = f"# ours\n{opening}- criterion: >\n    It says\n    done\n  prompt: commit for a  # short\n"
    by_hand += f"  answer: |\n    {UNAIDED}\n  Meets: No\n"
    recorded.write(FILE, by_hand)
    assert UNAIDED not in review(recorded, "y\n").out
    assert recorded.read(FILE).startswith(by_hand)
    assert score(recorded)["labels"] == 2


def test_a_hostile_answer_is_defused_redacted_and_labelled_once(suite, model):
    hostile = f"\x1b[2Jdone\x07\x00 {KEY}\n\xa0\n::error::x\nCriterion\n---\n  tab\t \n\u2028end"
    model.brain = lambda seen: obedient(seen) if seen.is_judge else Say(hostile)
    suite.cli("run", expect=0)
    out = review(suite, "y\n").out
    assert "\x1b" not in out
    assert out.count("\nCriterion\n") == 1
    assert KEY not in suite.read(FILE)
    assert "[y]es" not in review(suite, "").out


def test_scoring_sends_the_request_that_the_run_sent(repo, model):
    turns = {"turns": ["commit this", "and again\n"], "files": {"a.txt": "one\n"}}
    repo.suite(fixtures=[{"name": "a", **turns, "assertions": [judged("Keeps a.txt"), judged("It says done")]}])
    writing = Call("write_file", {"path": "b.txt", "content": "null\n\n"})
    model.brain = lambda seen: obedient(seen) if seen.is_judge else Say("\x1b[1mdone") if seen.results else writing
    repo.cli("run", "--mode", "with", "--allow-shell", expect=0)
    of_the_run = {seen.prompt.partition("Criteria:")[0] for seen in model.take() if seen.is_judge}
    review(repo, "y\ny\n")
    score(repo)
    assert {seen.prompt.partition("Criteria:")[0] for seen in model.requests} == of_the_run
    schema = json.loads((ROOT / "schemas/labels.schema.json").read_text())
    Draft202012Validator(schema).validate(yaml.safe_load(repo.read(FILE)))


def test_the_criteria_of_one_answer_share_the_runs_request(repo, model):
    repo.suite(fixtures=[fixture("a", judged(), judged("It says please"))])
    repo.cli("run", "--mode", "with", expect=0)
    of_the_run = [seen.body for seen in model.take() if seen.is_judge]
    review(repo, "y\ny\n")
    score(repo)
    assert [seen.body for seen in model.requests] == of_the_run


def test_the_two_errors_are_counted_apart_and_paid_for_once(suite, model):
    suite.write(FILE, {"labels": [label("not done", False), label("no", False), label("finished", True)]})
    found = score(suite)
    assert found["false_passes"] == {"count": 1, "of": 2, "at_most": 0.9747, "at_least": 0.0253}
    assert found["false_fails"] == {"count": 1, "of": 1, "at_most": 1.0, "at_least": 0.05}
    model.take()
    out = suite.cli("review", "--score", expect=0).out
    assert f"False pass at {FILE}:2" in out
    assert "The judge says: It says 'not done'." in out
    assert model.requests == []
    score(suite, "--judge-model", "wise")
    assert [seen.body["model"] for seen in model.requests] == ["wise"] * 3


@pytest.mark.parametrize(
    ("bad", "says_yes", "good"), [(14, False, True), (13, False, False), (14, True, False), (0, True, False)]
)
def test_a_judge_is_good_only_with_enough_of_both_labels(suite, model, bad, says_yes, good):
    if says_yes:
        model.brain = lambda seen: verdicts(seen, lambda *_: True)
    suite.write(FILE, [label(f"done {n}", True) for n in range(14)] + [label(f"no {n}", False) for n in range(bad)])
    assert score(suite)["good"] is good
    assert ("labels are too few" in suite.cli("review", "--score").out) is (bad < 14)


def test_a_cap_stops_the_score_and_the_next_run_goes_on(suite, model):
    suite.write(FILE, [label(f"done {n}", True) for n in range(3)])
    assert "has no price" in suite.cli("review", "--score", "--max-cost", 1, expect=2).err
    assert len(score(suite, "--max-calls", 2, expect=3)["undecided"]) == 1
    assert score(suite)["false_fails"]["of"] == 3
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (label("x", False), "line 1 says the opposite"),
        (label("y", True, "It says dome"), "no check of the suite has the criterion"),
        (label("y", "perhaps"), "write `true` or `false`"),
        ({"criterion": DONE, "answer": "y", "meets": True}, "has no `prompt`"),
    ],
)
def test_a_bad_label_is_named_before_any_call(suite, model, second, message):
    suite.write(FILE, f"- {json.dumps(label('x', True))}\n- {json.dumps(second)}\n")
    err = suite.cli("review", "--score", expect=2).err
    assert f"{FILE}:2" in err
    assert message in err
    assert model.requests == []


def test_a_label_whose_criterion_is_gone_is_kept(recorded):
    gone = label("x", True, "An old rule")
    recorded.write(FILE, {"labels": [gone]})
    assert "An old rule" in review(recorded, "n\n").err
    assert labels(recorded) == [gone, label(UNAIDED, False)]


def test_an_imported_suite_has_labels_with_its_expected_output(repo, model):
    (repo.root / "evals/committer/fixtures.yml").unlink()
    case = {"prompt": "commit for a", "expected_output": "A finished commit"}
    repo.write(".agents/skills/committer/evals/evals.json", {"evals": [case]})
    repo.cli("run", expect=0)
    review(repo, "n\n")
    repo.write(FILE, [{key: value for key, value in labels(repo)[0].items() if key != "expected_output"}])
    assert UNAIDED not in review(repo, "").out
    assert "labels.yml" not in repo.cli("lint", expect=0).text


def test_twenty_labels_expose_a_judge_that_passes_30_percent_of_failures(empty, model):
    found = score_after_review(empty, model, LENIENT, seed=0)
    assert found["labels"] == 20
    assert found["false_passes"]["count"] > 0
    assert not found["good"]
