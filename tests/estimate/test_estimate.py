"""`--dry-run`: the estimate against what the same command then spends."""

import json
from random import Random

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, GOOD, NAMES, fixture

PRICES = {"m1": {"input": 2, "output": 10}}
JUDGED = [{"type": "judge", "value": f"Criterion {number} says done"} for number in range(5)]
RULES = "Keep it short and say what changed. " * 5


def estimate(repo, *arguments, **options):
    return json.loads(repo.cli(*arguments, "--dry-run", "--format", "json", expect=0, **options).out)


@pytest.fixture
def judged(repo, model):
    """Twelve fixtures with five judged checks, which always pass, settled."""
    repo.config(prices=PRICES)
    repo.skill(body=f"{RULES}\nSAY {GOOD}")
    repo.suite(fixtures=[fixture(f"case-{number}", *JUDGED) for number in range(12)])
    repo.record_baseline("--settle")
    model.take()
    return repo


def test_a_typo_is_priced_with_its_judge_before_any_call(judged, model):
    judged.skill(body=f"{RULES}!\nSAY {GOOD}")
    told = estimate(judged, "check")
    assert model.requests == [] and told == estimate(judged, "check", env={"SKILL_EVALS_API_KEY": None})
    judged.cli("check", expect=0)
    calls = len(model.requests)
    # This edit is harmless, and the expected figure allows for one that is not.
    assert calls == 36 and calls < told["calls"]["expected"] < 1.5 * calls < told["calls"]["high"]
    assert 0 < told["cost"]["expected"] < told["cost"]["high"]
    (suite,) = told["suites"]
    assert suite["name"] == "committer" and suite["calls_by_purpose"]["first"] == 24 and suite["assumptions"] == []
    assert estimate(judged, "check")["calls"] == {"expected": 0, "high": 0}


def test_an_edit_that_takes_the_text_away_is_expected_to_cost_more(judged, model):
    judged.skill(body="Answer.")
    told = estimate(judged, "check")["calls"]
    judged.cli("check", expect=1)
    assert told["expected"] == pytest.approx(len(model.requests), rel=0.25)
    assert told["high"] >= len(model.requests) > 2 * 36
    assert "red in the cache already" in judged.cli("check", "--dry-run", expect=0).out


def test_the_high_figure_covers_a_broken_check(pr, model):
    pr.break_fixture()
    told = estimate(pr, "check")["calls"]
    pr.cli("check", expect=1)
    assert told["expected"] < len(model.requests) <= told["high"]


def test_settling_is_priced_though_the_first_round_is_all_reused(pr, model):
    told = estimate(pr, "run", "--settle")
    pr.cli("run", "--settle", expect=0)
    assert 0 < len(model.requests) <= told["calls"]["high"]
    assert told["calls_by_purpose"]["first"] == 0 < told["calls_by_purpose"]["repeats"]


def test_a_noisy_record_raises_the_estimate(repo, model):
    random = Random(1)
    repo.suite(fixtures=[fixture(f"case-{number}") for number in range(15)], min_delta="off")
    steady = obedient

    def noisy(seen):
        return Say(random.choice([GOOD, GOOD, GOOD, BAD])) if seen.results else steady(seen)

    figures = []
    for brain in (steady, noisy):
        model.brain = brain
        repo.skill()
        repo.cli("run", "--settle", "--fresh", "--concurrency", 1, expect=0)
        repo.commit()
        repo.skill(body=f"Please.\nSAY {GOOD}")
        figures.append(estimate(repo, "check", "--base", "HEAD")["calls_by_purpose"]["confirming"])
    assert figures[1] > 1.5 * figures[0]


def test_with_no_record_and_no_price_it_says_what_it_assumes(repo):
    out = repo.cli("run", "--dry-run", "--max-calls", 5, expect=0).out
    assert f"Expected: {3 * len(NAMES)} calls" in out and "$" not in out
    assert "6 fixtures with checks that have no record" in out and "or else of 600 tokens" in out
    assert "Add it to `prices`" in out and "max-calls is 5, so the run may stop" in out
    assert estimate(repo, "run")["cost"] is None


def test_format_needs_a_dry_run(repo, model):
    assert "--format is for --dry-run" in repo.cli("run", "--format", "json", expect=2).err
    assert model.requests == []


def test_it_says_when_a_neighbour_without_a_baseline_is_paid_for_and_when_it_counts_on_the_cache(repo):
    repo.config(prices=PRICES)
    repo.skill("painter", word="paint", body="See committer.")
    repo.suite("painter", [fixture("alpha", word="paint")])
    repo.record_baseline("committer")
    repo.skill(body=f"Please.\nSAY {GOOD}")
    out = repo.cli("check", "--dry-run", expect=0).out
    assert "The baseline lacks answers of 1 other suite" in out and "caches the catalog" not in out
    for number in range(6):
        repo.skill(f"wordy-{number}", word="w" * 900)
    assert "caches the catalog" in repo.cli("check", "--dry-run", expect=0).out
