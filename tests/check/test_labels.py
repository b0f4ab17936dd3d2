"""Labels overrule the judge, and guard it against a change for the worse."""

import json

import pytest

from tests.doubles.http import Raw
from tests.doubles.model import UNAIDED, obedient, verdicts
from tests.repo import BAD, GOOD, fixture

CRITERION = "It says done"
LABELS = "evals/committer/labels.yml"
NO_KEY = {"SKILL_EVALS_API_KEY": None}


def label(answer, meets, criterion=CRITERION):
    return {"criterion": criterion, "prompt": "commit for a", "answer": answer, "meets": meets}


def failures(criterion=CRITERION):
    return [label(f"attempt {number}", False, criterion) for number in range(10)]


def suite(repo, criterion=CRITERION, labels=None, **settings):
    repo.suite(fixtures=[fixture("a", {"type": "judge", "criterion": criterion})], min_delta="off", **settings)
    if labels is not None:
        repo.write(LABELS, {"labels": labels})


def judges(seen):
    """The model `lenient` passes everything, and `gone` is not served."""
    name = seen.body["model"]
    if name == "gone":
        return Raw(404, {"error": {"message": "The model `gone` does not exist", "code": "model_not_found"}})
    if seen.is_judge and name == "lenient":
        return verdicts(seen, lambda *_: True)
    return obedient(seen)


@pytest.fixture
def labelled(repo, model):
    """A pull request on a base with ten labelled failures."""
    model.brain = judges
    suite(repo, labels=failures())
    repo.record_baseline()
    model.take()
    return repo


def test_the_reason_for_a_pass_is_shown_from_the_stored_verdict_too(repo, model):
    suite(repo)
    repo.cli("run", expect=0)
    assert "Passed judge &#34;It says done&#34; (model-judged): the judge" in repo.read(".skill-evals/out/report.html")
    model.take()
    shown = repo.cli("run", "--fixture", "a", expect=0).out
    assert f'passed judge "It says done" (model-judged): the judge says "It says \'{GOOD}\'."' in shown
    assert model.take() == []


def test_a_label_decides_with_no_call_and_is_not_stored_as_the_judges(repo, model):
    suite(repo, labels=[label(GOOD, False)])
    shown = repo.cli("run", "--mode", "with", expect=0).out
    assert f'judge "It says done": a label in {LABELS} says that this answer does not meet it' in shown
    assert not any(seen.is_judge for seen in model.take())
    assert "judgements" not in repo.first_trial()
    repo.write(LABELS, {"labels": []})
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.statuses() == {"a": "pass"}


def test_a_label_overrules_a_stored_verdict_and_its_tallied_repeats(repo, model):
    suite(repo)
    repo.cli("run", "--settle", "--mode", "with", expect=0)
    assert repo.report()["details"][0]["repeats"]["statuses"].startswith("PPPP")
    suite(repo, labels=[label(GOOD, False)])
    model.take()
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.statuses() == {"a": "fail"}
    assert model.take() == []


def test_a_change_cannot_vouch_for_itself_with_a_label(labelled):
    labelled.skill(body=f"SAY {BAD}")
    suite(labelled, labels=[*failures(), label(BAD, True), label(GOOD, False)])
    labelled.cli("check", expect=1)
    assert labelled.only_skill["regressions"] == ["a"]
    assert "this run ignored 2 new labels" in labelled.comment.partition("<details>")[0]


@pytest.mark.parametrize("env", [{}, NO_KEY])
def test_the_bases_label_overrules_the_judge_in_the_gate(repo, env):
    suite(repo, labels=[label(BAD, True)])
    repo.record_baseline()
    repo.skill(body=f"SAY {BAD}")
    repo.cli("run", expect=0)
    repo.cli("check", "--trust-recorded", env=env, expect=0)


def test_a_judge_that_turns_into_a_yes_sayer_is_red_even_without_the_labels(labelled, model):
    suite(labelled, labels=[], judge_model="lenient")
    labelled.cli("check", expect=1)
    assert "Skill evals failed: a worse judge in `committer`" in labelled.comment
    assert labelled.comment.count("now passes 10 of 10 labelled failures (0 before).") == 1
    assert 'committer: 10 labels of "It says done" removed' in labelled.summary["loosened"]
    assert labelled.only_skill["judge"]["is_worse"]
    model.take()
    labelled.cli("check", expect=1)
    assert model.take() == []


def test_a_new_model_that_is_the_default_judge_is_scored(labelled):
    labelled.config(model="lenient")
    labelled.cli("check", expect=1)
    assert labelled.only_skill["judge"]["now"]["false_passes"] == 10


def test_an_equal_judge_passes_at_the_price_that_the_dry_run_gave(labelled, model):
    suite(labelled, judge_model="m2")
    expected = json.loads(labelled.cli("check", "--dry-run", "--format", "json", expect=0).out)["calls"]["expected"]
    assert model.take() == []
    labelled.cli("check", expect=0)
    assert "passes 0 of 10 labelled failures (0 before)" in labelled.comment
    assert len(model.take()) == 22
    assert 22 <= expected <= 30


@pytest.mark.parametrize(
    ("words", "code", "updates_labels"), [("It mentions done", 0, False), ("It says attempt", 1, True)]
)
def test_a_reworded_criterion_is_scored_on_the_old_ones_labels(labelled, words, code, updates_labels):
    suite(labelled, words, failures(words) if updates_labels else None)
    labelled.cli("check", expect=code)
    assert labelled.only_skill["judge"]["now"]["false_passes"] == 10 * code
    assert not any("labels" in line for line in labelled.summary["loosened"])


def test_a_criterion_with_a_new_meaning_passes_once_its_labels_are_flipped(labelled):
    words = "It says attempt"
    suite(labelled, words, [{**each, "meets": True} for each in failures(words)])
    labelled.cli("check", expect=0)
    assert 'committer: 10 labels of "It says done" flipped' in labelled.summary["loosened"]


def test_a_removed_criterion_is_not_held_to_its_labels(labelled):
    labelled.suite(fixtures=[fixture("a")], min_delta="off")
    labelled.cli("check", expect=0)
    assert labelled.only_skill["judge"] is None
    assert labelled.comment.count("this label is not used") == 1


def test_an_edit_of_the_skill_scores_no_labels(labelled, model):
    labelled.skill(body=f"Be brief.\nSAY {GOOD}")
    labelled.cli("check", expect=0)
    assert not any("attempt" in seen.text for seen in model.take())


def test_a_judge_that_cannot_be_scored_is_never_green(labelled):
    suite(labelled, judge_model="m2")
    labelled.cli("run", expect=0)
    labelled.cli("check", "--trust-recorded", env=NO_KEY, expect=3)
    assert "no key to score it on the base's 10 labels" in labelled.comment
    labelled.cli("check", "--max-calls", 5, expect=3)
    assert "could not be scored on 10 labels" in labelled.comment


@pytest.mark.parametrize(("successor", "code"), [("m2", 0), ("lenient", 1)])
def test_a_retired_judge_can_be_replaced_but_not_by_a_yes_sayer(repo, model, successor, code):
    suite(repo, labels=failures(), judge_model="gone")
    repo.record_baseline()
    model.brain = judges
    suite(repo, judge_model=successor)
    repo.cli("check", expect=code)
    assert "The base's judge cannot be asked here" in repo.comment


@pytest.mark.parametrize("command", ["check", "run"])
def test_flipped_verdicts_are_told_without_labels(repo, model, command):
    model.brain = judges
    suite(repo)
    repo.record_baseline()
    suite(repo, judge_model="lenient")
    assert "flipped 1 of 2 verdicts on recorded answers: 1 to pass and 0 to fail" in repo.cli(command, expect=0).out


def test_the_overview_says_whether_the_judge_was_checked(repo):
    suite(repo)
    assert "its judge is not checked: no labels" in repo.cli("run", expect=0).out
    suite(repo, labels=[label(UNAIDED, False)])
    assert "its judge is not checked on its 1 label yet" in repo.cli("run", expect=0).out
    repo.cli("review", "--score")
    assert "its judge needs more labels: false passes 0/1, false fails 0/0" in repo.cli("run", expect=0).out


@pytest.mark.parametrize(
    ("judge", "said"),
    [("strict", "is good on its labels: false passes 0/14"), ("lenient", "often disagrees with its labels")],
)
def test_the_overview_tells_a_good_judge_from_a_bad_one(repo, model, judge, said):
    model.brain = judges
    labels = [label(f"{word} {number}", word == "done") for word in ("done", "attempt") for number in range(14)]
    suite(repo, labels=labels, judge_model=judge)
    repo.cli("review", "--score", expect=0)
    assert f"its judge {said}" in repo.cli("run", expect=0).out


def test_suites_with_too_few_labels_each_catch_their_judge_together(repo, model):
    model.brain = judges
    suite(repo, labels=failures()[:5])
    repo.skill("namer", word="name")
    repo.suite("namer", [fixture("a", {"type": "judge", "criterion": CRITERION}, word="name")], min_delta="off")
    repo.write("evals/namer/labels.yml", {"labels": failures()[5:]})
    repo.record_baseline()
    repo.config(judge_model="lenient")
    repo.cli("check", expect=1)
    assert [skill["judge"]["is_worse"] for skill in repo.summary["skills"]] == [True, True]
