"""Reports stay small, and `run --settle` pays only where the record is thin or stale."""

import json
import random
import shutil

import pytest

from skill_evals.files.trees import CommitTree, FolderTree
from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, FIRES, GOOD, NAMES, STARTS, fixture

WORDS = ("apple", "birch", "cedar", "daisy", "elder")
EDITED = f"Edited.\nSAY {GOOD}"


def size(repo):
    return sum(file.stat().st_size for file in repo.root.glob("evals/*/results/*-skill.json"))


def forget_cache(repo):
    shutil.rmtree(repo.root / ".skill-evals")


def changed(repo):
    return {line.split()[-1] for line in repo.git("status", "--porcelain", "-uall", "evals").splitlines()}


def assert_settled(repo, model):
    repo.commit()
    model.take()
    repo.cli("run", "--settle", expect=0)
    forget_cache(repo)
    ran = repo.cli("run", "--settle", expect=0)
    assert model.requests == [] and not changed(repo)
    return ran


@pytest.fixture
def two(repo, model):
    repo.skill("brancher", word="branch")
    repo.suite("brancher", word="branch")
    repo.record_baseline("--settle")
    model.take()
    return repo


def test_a_settled_noisy_judged_suite_is_little_larger_than_one_trial(repo, model):
    chance = random.Random(1)

    def brain(seen):
        turn = obedient(seen)
        if seen.is_judge or not isinstance(turn, Say):
            return turn
        said = [word for word in WORDS if chance.random() < (0.9 if seen.results else 0.7)]
        return Say(" ".join(said) + " and so on" * 150)

    model.brain = brain
    criteria = [{"type": "judge", "value": f"It says {word}"} for word in WORDS]
    repo.suite(fixtures=[fixture(f"f{number}", *criteria) for number in range(12)], min_delta="30%")
    repo.cli("run", "--concurrency", 1, expect=0)
    one_trial = size(repo)
    first = repo.cli("run", "--settle", "--concurrency", 1, expect=0)
    print(one_trial, size(repo))
    assert size(repo) <= 1.5 * one_trial
    details = repo.report()["details"]
    assert all(len(detail["trials"]) == 1 and len(detail["repeats"]["statuses"]) >= 4 for detail in details)
    passes = [
        [detail["trials"][0]["status"] == "pass", *(letter == "P" for letter in detail["repeats"]["statuses"])]
        for detail in details
    ]
    assert [detail["status"] == "pass" for detail in details] == [2 * sum(each) > len(each) for each in passes]
    rounds = 1 + len(repo.report("without")["details"][0]["repeats"]["statuses"])
    score = f"{sum(sum(each[:rounds]) for each in passes)}/{12 * rounds}"
    again = assert_settled(repo, model)
    for text in (first.out, again.out, repo.read("evals/committer/README.md"), repo.cli("history").out):
        assert score in text


def test_a_settled_plain_suite_is_little_larger_too(repo, model):
    repo.cli("run", expect=0)
    one_trial = size(repo)
    repo.cli("run", "--settle", expect=0)
    assert size(repo) <= 1.5 * one_trial
    assert_settled(repo, model)


def test_an_edited_body_pays_and_writes_only_for_its_suite(two, model):
    two.skill(body=EDITED)
    two.cli("run", "--settle", expect=0)
    assert len(model.requests) == 2 * 60 and all("commit for" in seen.prompt for seen in model.requests)
    assert all(file.startswith("evals/committer/") for file in changed(two))
    assert_settled(two, model)


def test_an_edited_description_rewrites_no_other_suite_and_is_routed_once(two, model):
    two.skill(word="commit. Really")
    two.cli("run", "--settle", expect=0)
    assert sum("branch for" in seen.prompt for seen in model.requests) == 12
    assert {file for file in changed(two) if not file.startswith("evals/committer/")} == {"evals/routing.json"}
    assert_settled(two, model)
    forget_cache(two)
    two.git("checkout", "-q", "-B", "main")
    two.start_branch()
    two.cli("check", "brancher", expect=0)
    assert model.requests == []


@pytest.mark.parametrize("damage", ["report", "list"])
def test_a_confirmation_holds_only_for_the_report_that_was_checked(two, model, damage):
    two.skill(word="commit. Really")
    two.cli("run", expect=0)
    forget_cache(two)
    model.take()
    for file in two.root.glob("evals/brancher/results/*" if damage == "report" else "evals/routing.json"):
        file.write_text(file.read_text() + ("\n" if damage == "report" else "<<<<<<<"))
    two.cli("run", expect=0)
    assert len(model.requests) == 12


def test_a_stolen_prompt_rewrites_its_suite(two):
    two.skill("thief", word="branch for alpha", body=f"SAY {BAD}")
    two.cli("run", "--settle", expect=0)
    assert two.statuses(suite="brancher")["alpha"] == "fail"
    assert not any(file.startswith("evals/committer/") for file in changed(two))


def test_a_new_check_is_never_graded_on_a_tallied_trial(two, model):
    added = {"type": "contains", "value": "done"}
    two.suite(fixtures=[fixture("alpha", FIRES, STARTS, added), *map(fixture, NAMES[1:])])
    two.cli("run", "--settle", expect=0)
    assert {seen.prompt for seen in model.requests} == {"commit for alpha"}
    assert list(two.report()["details"][0]["tally"].values()) == ["PPPPP"] * 3


def test_a_cached_trial_enters_a_tally_once(repo):
    for body in (f"SAY {GOOD}", EDITED, f"SAY {GOOD}", EDITED):
        repo.skill(body=body)
        repo.cli("run", expect=0)
    assert set(repo.report()["details"][0]["tally"].values()) == {"PP"}


def test_a_report_with_every_answer_is_not_rewritten_to_shrink_it(repo, model):
    repo.cli("run", "--trials", 10, expect=0)
    assert len(repo.report()["details"][0]["trials"]) == 10
    assert_settled(repo, model)


def test_an_unrelated_change_reads_only_the_newest_reports(two, monkeypatch):
    reads = []
    for tree in (FolderTree, CommitTree):

        def counting(self, path, limit, read=tree._read):
            reads.append(path)
            return read(self, path, limit)

        monkeypatch.setattr(tree, "_read", counting)
    old = two.write("evals/brancher/results/2020-01-01-with-skill.json", json.dumps({"total": 6, "passed": 6}))
    two.git("checkout", "-q", "-B", "main")
    two.start_branch()
    two.write("README.md", "hello")
    two.commit()
    two.cli("check", expect=0)
    # Only the newest report can say whether its answers came from today's server, or from an edited skill.
    newest = [two.report_file(suite=suite).relative_to(two.root).as_posix() for suite in ("brancher", "committer")]
    assert [path for path in reads if "/results/" in path] == newest
    reads.clear()
    two.skill(body=EDITED)
    two.cli("check", expect=0)
    assert [path for path in reads if "brancher/results/" in path] == [
        two.report_file(suite="brancher").relative_to(two.root).as_posix()
    ]
    old.write_text("{")
    two.cli("check", expect=2)
