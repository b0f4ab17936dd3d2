"""What did not change costs nothing."""

import shutil

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import BAD, FIRES, GOOD, NAMES, SILENT, STARTS, fixture

EDITED = f"Edited.\nSAY {GOOD}"


@pytest.fixture
def two(repo, model):
    repo.skill("brancher", word="branch")
    repo.suite("brancher", [*(fixture(name, word="branch") for name in NAMES), fixture("no", SILENT, word="hello")])
    repo.record_baseline()
    model.take()
    return repo


def test_an_unrelated_change_calls_nothing(two, model):
    two.write("README.md", "hello")
    two.commit()
    assert "Left out" in two.cli("check", expect=0).out
    assert model.requests == [] and two.summary["skills"] == []


def test_an_edited_body_calls_only_its_own_suite_with_the_skill(two, model):
    two.skill(body=EDITED)
    two.cli("check", expect=0)
    assert len(model.requests) == 12
    assert all("commit for" in seen.prompt and "- committer:" in seen.system for seen in model.requests)
    assert "12 calls made, 6 answers reused, 1,200 tokens in, 120 out" in two.comment


def test_an_edited_assertion_is_graded_again_without_a_call(pr, model):
    pr.suite(fixtures=[fixture("alpha", FIRES, {"type": "contains", "value": "absent"}), *map(fixture, NAMES[1:])])
    pr.cli("check", expect=0)
    assert model.requests == [] and pr.only_skill["failing"] == ["alpha"]


def test_an_edited_prompt_calls_only_that_fixture(pr, model):
    pr.suite(fixtures=[{**fixture("alpha"), "prompt": "commit anew"}, *map(fixture, NAMES[1:])])
    pr.cli("check", expect=0)
    assert [seen.prompt for seen in model.requests] == ["commit anew"] * 3


def test_an_edited_bundled_file_counts_and_an_ignored_one_does_not(repo, model):
    repo.write(".gitignore", "*.log\n")
    repo.write(".agents/skills/committer/notes.md", "one")
    repo.record_baseline()
    repo.commit()
    repo.write(".agents/skills/committer/debug.log", "noise")
    repo.cli("check", expect=0)
    assert repo.summary["skills"] == []
    repo.write(".agents/skills/committer/notes.md", "two")
    repo.cli("check", expect=0)
    assert repo.summary["calls"] == 12


def test_a_crlf_checkout_has_the_same_fingerprints(repo, model):
    repo.write(".agents/skills/committer/notes.md", "one\ntwo\n")
    repo.record_baseline()
    model.take()
    for file in [*repo.root.glob(".agents/**/*.md"), *repo.root.glob("evals/**/*.*")]:
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    repo.cli("check", "committer", expect=0)
    assert model.requests == [] and repo.summary["loosened"] == []


def test_the_cache_serves_a_second_check_and_fresh_ignores_it(pr, model):
    pr.skill(body=EDITED)
    pr.cli("check", expect=0)
    pr.cli("check", expect=0)
    assert pr.summary["calls"] == 0
    pr.cli("check", "--fresh", expect=0)
    assert (pr.summary["calls"], pr.summary["reused"]) == (18, 0)


def test_a_torn_cache_loses_only_its_last_answer(pr):
    pr.skill(body=EDITED)
    pr.cli("check", expect=0)
    (file,) = pr.root.glob(".skill-evals/cache/*.jsonl")
    file.write_bytes(file.read_bytes()[:-20])
    pr.cli("check", expect=0)
    assert pr.summary["calls"] == 2


def test_each_trial_is_its_own_sample(repo, model):
    repo.suite(fixtures=[fixture("a", STARTS), {**fixture("a", STARTS), "name": "twin"}])
    repo.cli("run", "--mode", "without", expect=0)
    assert len(model.take()) == 2
    repo.cli("run", "--mode", "without", "--trials", 3, expect=0)
    assert len(model.take()) == 4


def test_a_committed_cache_is_not_trusted(pr, model):
    pr.skill(body=EDITED)
    pr.cli("check", expect=0)
    pr.git("add", "-f", ".skill-evals/cache")
    pr.commit()
    assert "cache is not used" in pr.cli("check", expect=0).err
    assert pr.summary["calls"] == 12


def test_with_a_key_the_changes_own_reports_are_not_trusted(pr):
    pr.break_fixture()
    pr.cli("run", expect=0)
    shutil.rmtree(pr.root / ".skill-evals")
    pr.report_file().write_text(pr.report_file().read_text().replace(BAD, GOOD).replace('"fail"', '"pass"'))
    pr.commit()
    pr.cli("check", "--trust-recorded", expect=1)


@pytest.mark.parametrize("routing", ["tools", "prompt"])
def test_a_new_skill_costs_the_others_one_routing_request_each(repo, model, routing):
    repo.config(routing=routing)
    repo.record_baseline()
    model.take()
    repo.skill("stranger", word="weather")
    repo.cli("check", expect=0)
    assert len(model.requests) == 6 and not any(GOOD in seen.text for seen in model.requests)
    assert repo.summary["reused"] == 6 and "routing only" in repo.comment
    repo.cli("check", expect=0)
    assert repo.summary["calls"] == 0


@pytest.mark.parametrize("baseline", [True, False])
def test_a_stolen_prompt_is_red_and_names_the_thief(repo, baseline):
    repo.record_baseline() if baseline else repo.start_branch()
    repo.skill("thief", word="commit for alpha", body=f"SAY {BAD}")
    repo.cli("check", expect=1)
    assert repo.only_skill["regressions"] == ["alpha"] and "`thief` took the prompt" in repo.comment


def test_a_neighbour_is_not_gated_on_its_delta(repo):
    repo.skill(body=f"SAY {BAD}")
    repo.record_baseline()
    repo.skill("stranger", word="weather")
    repo.cli("check", expect=0)
    assert repo.summary["calls"] == 6 and repo.only_skill["fixed"] == []


def test_an_answer_that_came_from_another_skill_follows_that_skills_edit(repo):
    repo.skill("brancher", word="branch")
    repo.suite(fixtures=[*map(fixture, NAMES), fixture("borrowed", SILENT, STARTS, word="branch")])
    repo.record_baseline()
    repo.skill("brancher", word="branch", body=f"SAY {BAD}")
    repo.cli("check", expect=1)
    assert repo.only_skill["regressions"] == ["borrowed"]


def test_a_routing_check_does_not_take_a_recorded_slip_for_the_standard(repo, model):
    slips = iter([Say(BAD)])
    model.brain = lambda seen: next(slips, None) or obedient(seen)
    repo.record_baseline("--trials", 3, "--concurrency", 1)
    assert [trial["status"] for trial in repo.report()["details"][0]["trials"]] == ["fail", "pass", "pass"]
    repo.cli("check", "committer", expect=0)
    assert "Flaky, not blocking: `alpha` (head passed 2/3)" in repo.comment and repo.summary["calls"] == 0
    model.brain = lambda seen: Say(BAD) if "alpha" in seen.prompt and "stranger" in seen.system else obedient(seen)
    repo.skill("stranger", word="weather")
    repo.cli("check", expect=1)
    assert repo.only_skill["regressions"] == ["alpha"]


@pytest.mark.parametrize("flags", [(), ("committer",), ("--fresh",)])
def test_a_skill_that_began_to_load_another_is_protected_before_the_refresh(repo, model, flags):
    def brain(seen):
        if len(seen.results) == 1 and "Load helper." in seen.results[0]:
            return Call("skill", {"name": "helper"})
        return obedient(seen)

    model.brain = brain
    repo.skill("helper", word="nothing")
    repo.cli("run", "--cache-dir", "../elsewhere", expect=0)
    repo.skill(body="Load helper.")
    repo.start_branch()
    repo.skill("helper", word="nothing", body=f"ON alpha SAY {BAD}\nSAY {GOOD}")
    repo.cli("check", *flags, expect=1)
    assert repo.only_skill["regressions"] == ["alpha"]


def test_a_dry_run_says_what_and_why(two, model):
    two.skill(body=EDITED)
    out = two.cli("check", "--dry-run", expect=0, env={}).out
    assert "committer: the skill changed; 6 of 12 trials reused" in out and "brancher: left out" in out
    assert "alpha with_skill: call" in out and "Would run 6 trials" in out
    assert "Would run 6 trials" in two.cli("run", "--dry-run", expect=0).out
    assert model.requests == [] and two.git("status", "--porcelain", "--ignored", "evals", ".skill-evals") == ""


def test_max_calls_stops_with_exit_3(pr, model):
    pr.skill(body=EDITED)
    assert "budget of 5 calls" in pr.cli("check", "--max-calls", 5, expect=3).out
    assert len(model.requests) == 5
