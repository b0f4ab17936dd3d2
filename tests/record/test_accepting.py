"""`run --accept` gives a weak skill a threshold that it can live with."""

import json

import pytest
import yaml

from tests.doubles.model import UNAIDED
from tests.repo import BAD, GOOD, NAMES, STARTS, fixture, trial_count

OWN_FILE = "evals/committer/fixtures.yml"
WEAK = f"ON alpha SAY {GOOD}\nSAY {BAD}"
ADVICE = "run `skill-evals run --accept` and commit"
RAMBLES = {"type": "contains", "value": UNAIDED}
FIXTURES = [fixture(name, STARTS) for name in NAMES]
LAYOUTS = {
    "block": "\ufeff# Ours.\r\nfixtures: # all\r\n"
    + yaml.safe_dump(json.loads(json.dumps(FIXTURES))).replace("\n", "\r\n"),
    "list": "---\n" + yaml.safe_dump(json.loads(json.dumps(FIXTURES))),
    "flow list": json.dumps(FIXTURES),
    "flow": json.dumps({"fixtures": FIXTURES}),
}


def threshold(repo, suite="committer"):
    return yaml.safe_load(repo.read(f"evals/{suite}/fixtures.yml")).get("min_delta")


def test_a_repository_is_adopted_as_it_is_and_still_gated(repo):
    repo.skill("weak", WEAK, word="branch")
    repo.suite("weak", word="branch")
    repo.skill("harmful", word="weld")
    repo.suite("harmful", [fixture(name, RAMBLES, word="weld") for name in NAMES])
    repo.record_baseline("--accept")
    assert [threshold(repo, name) for name in ("committer", "weak", "harmful")] == [None, "0%", "-100%"]
    assert sum(map(trial_count, repo.report("with", "committer")["details"])) == 60
    assert sum(map(trial_count, repo.report("without", "committer")["details"])) == 60

    repo.git("checkout", "-q", "main")
    repo.cli("check", expect=0)
    repo.git("checkout", "-q", "change")
    repo.skill("weak", f"{WEAK}\nBe breif.", word="branch")
    repo.cli("check", expect=0)
    repo.skill("weak", "Nothing.", word="branch")
    repo.cli("check", expect=1)


@pytest.mark.parametrize("before", LAYOUTS.values(), ids=LAYOUTS)
def test_the_rest_of_the_file_is_kept_and_a_deterministic_suite_takes_one_round(repo, model, before):
    repo.config(deterministic=True)
    repo.skill(body=f"SAY {BAD}")
    file = repo.write(OWN_FILE, before)
    assert ADVICE not in repo.cli("run", "--accept", expect=0).text
    after = file.read_bytes().decode()
    remaining = iter(after)
    assert all(character in remaining for character in before), after
    assert yaml.safe_load(after) == {"min_delta": "-15%", "fixtures": FIXTURES}
    assert sum(map(trial_count, repo.report()["details"])) == len(NAMES)


@pytest.mark.parametrize("own", ["50%", "off"])
def test_a_threshold_of_its_own_is_never_lowered(repo, own):
    repo.skill(body=WEAK)
    repo.suite(min_delta=own, deterministic=True)
    ran = repo.cli("run", "--accept", expect=0)
    assert threshold(repo) == own
    assert ("delete that line" in ran.text) == (own != "off")


def test_a_dry_run_prices_the_trials_and_writes_nothing(repo, model):
    repo.skill(body=WEAK)
    plain, accepting = (repo.cli("run", "--dry-run", *flags, expect=0).text for flags in ([], ["--accept"]))
    assert "Expected: 18 calls" in plain
    assert "Expected: 180 calls" in accepting
    assert threshold(repo) is None
    assert model.requests == []


def test_a_red_says_that_the_baseline_was_already_below_the_threshold(repo):
    repo.config(deterministic=True)
    repo.skill(body=WEAK)
    assert ADVICE in repo.cli("run", expect=0).text
    repo.start_branch()
    repo.skill(body=f"{WEAK}\nBe brief.")
    repo.cli("check", expect=1)
    assert "Its baseline was already below that." in repo.comment
    assert ADVICE in repo.comment


@pytest.mark.parametrize(("helps", "written"), [(0, "-15%"), (1, "0%"), (2, "15%")])
def test_it_says_when_the_threshold_demands_no_gain(repo, helps, written):
    repo.config(deterministic=True, min_delta="90%")
    repo.skill(body="".join(f"ON {name} SAY {GOOD}\n" for name in NAMES[:helps]) + f"SAY {BAD}")
    said = repo.cli("run", "--accept", expect=0).text
    assert threshold(repo) == written
    assert ("That threshold demands no gain" in said) == (written != "15%")
