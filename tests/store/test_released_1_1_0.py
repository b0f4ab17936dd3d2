"""Reports, `routing.json` and a cache that commit a23605c wrote, through tests/released/record_1_1_0.py."""

import json
import shutil

import pytest

from tests.released.record_1_1_0 import FILES, SKILL, SKILL_FILE, SUITE, SUITE_FILE, write_base
from tests.repo import trial_count

STATUSES = {"judged": "pass", "flaky": "pass", "silent": "pass", "talk": "pass"}


def released(mode):
    (file,) = FILES.glob(f"evals/committer/results/*-{mode}-skill.json")
    return json.loads(file.read_text())


def evidence(report):
    """All that a report says of its trials, by fixture."""
    found = {}
    for detail in report["details"]:
        trials = detail.get("trials", [])
        answers = [(each.get("earlier_answers"), each["answer"], each.get("judgements")) for each in trials]
        found[detail["fixture"]] = (detail["status"], detail.get("tally"), detail.get("repeats"), answers)
    return found


@pytest.fixture
def upgraded(empty):
    """A branch of a repository whose committed reports come from the release."""
    write_base(empty)
    shutil.copytree(FILES / "evals", empty.root / "evals", dirs_exist_ok=True)
    empty.start_branch()
    return empty


def test_the_settled_reports_are_still_current(upgraded, model):
    upgraded.cli("lint", expect=0)
    upgraded.cli("run", expect=0)
    assert model.requests == []
    assert upgraded.git("status", "--porcelain", "evals/*.json") == ""


def test_it_is_routing_json_that_spares_the_routing_checks(upgraded, model):
    upgraded.cli("check", "committer", expect=0)
    assert model.requests == []
    (upgraded.root / "evals/routing.json").unlink()
    upgraded.cli("run", expect=0)
    assert model.requests != []


def test_the_gate_reads_every_answer_verdict_and_repeat(upgraded, model):
    upgraded.cli("check", "committer", "--trials", 1, expect=0)
    assert upgraded.only_skill["delta"] == 1
    upgraded.write(
        SUITE_FILE, SUITE + "  - {name: new, prompt: commit anew, assertions: [{type: contains, value: feat}]}\n"
    )
    upgraded.cli("run", expect=0)
    assert {seen.prompt for seen in model.requests} == {"commit anew"}
    today = evidence(upgraded.report())
    assert {name: today[name] for name in STATUSES} == evidence(released("with"))


def test_a_fork_is_gated_on_them(upgraded):
    upgraded.cli("check", "committer", env={"SKILL_EVALS_API_KEY": None, "SKILL_EVALS_BASE_URL": None}, expect=0)
    assert upgraded.summary["reused"] == 7


def test_they_are_a_baseline_that_catches_a_regression_in_a_conversation(upgraded):
    upgraded.write(SKILL_FILE, SKILL.replace("redone", "no"))
    upgraded.cli("check", expect=1)
    assert upgraded.only_skill["regressions"] == ["talk"]


def test_the_cache_gives_every_trial_with_no_call(empty, model, tmp_path):
    write_base(empty)
    empty.cli("run", "--cache-dir", shutil.copytree(FILES / "cache", tmp_path / "cache"), expect=0)
    assert model.requests == []
    assert empty.statuses() == STATUSES
    assert evidence(empty.report("without")) == evidence(released("without"))


def test_the_files_hold_what_these_tests_are_about():
    details = {detail["fixture"]: detail for detail in released("with")["details"]}
    assert [trial_count(detail) for detail in details.values()] == [5] * 4
    assert sorted(details["flaky"]["tally"].values()) == ["PPFPP", "PPPPP"]
    assert len(details["judged"]["trials"][0]["judgements"]) == 2
    assert details["talk"]["trials"][0]["earlier_answers"] == ["feat: déjà done"]
