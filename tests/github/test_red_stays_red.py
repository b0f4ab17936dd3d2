"""A red of the change's own outlives a job with no cache."""

import base64
import random
import re
import shutil
import zlib

import pytest

from tests.check.test_drift_over_time import broken
from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import GOOD, KEY, fixture


def lucky(seen):
    """The broken skill happens to pass."""
    return Say(GOOD) if seen.results else obedient(seen)


@pytest.fixture
def red(job, model):
    """A pull request whose first job was red. Each job has a new checkout, and so no cache."""
    job.author.break_fixture()
    job.pull_request(1)
    model.brain = lucky
    model.take()
    return job


def test_a_push_that_leaves_the_skills_alone_gets_the_same_red_for_nothing(red, model, github):
    patch = red.workspace.read(".skill-evals/out/revert.patch")
    red.author.write("README.md", "Try again.")
    red.pull_request(1)
    assert model.requests == []
    assert red.workspace.only_skill["regressions"] == ["alpha"]
    assert red.workspace.read(".skill-evals/out/revert.patch") == patch
    (comment,) = github.comments
    assert "from an earlier run" in comment["body"]


def test_the_red_outlives_other_pushes_in_between(red):
    red.author.write("evals/config.yml", "provider: [")
    red.pull_request(2)
    red.author.fill()
    red.pull_request(0)
    red.author.break_fixture()
    red.pull_request(1)


def test_committing_a_cache_does_not_switch_it_off(red):
    red.author.write(".skill-evals/cache/x", "")
    red.pull_request(1)


def test_a_repair_is_tested(red, model):
    model.brain = obedient
    red.author.skill(body=f"Be brief.\nSAY {GOOD}")
    red.pull_request(0)


def test_a_fresh_pass_clears_it(red):
    red.pull_request(0, fresh="true")
    red.pull_request(0)


def test_only_our_own_comment_is_believed(red, github):
    github.comments[0]["user"]["login"] = "someone"
    red.pull_request(0)


def test_a_damaged_line_is_passed_over(red, github):
    github.comments[0]["body"] = github.comments[0]["body"].replace("<!-- reds ", "<!-- reds AAAA")
    red.pull_request(0)


def test_the_hidden_line_holds_no_key(job, github):
    job.author.break_fixture(say=KEY)
    job.pull_request(1)
    kept = zlib.decompress(base64.b64decode(re.search(r"<!-- reds (\S+)", github.comments[0]["body"])[1]))
    assert b"alpha" in kept
    assert KEY.encode() not in kept


@pytest.mark.parametrize("bulky", ["answers", "prompts"])
def test_a_red_too_large_for_the_comment_still_stands(job, model, github, bulky):
    noise = random.Random(1)

    def text():
        return " ".join(str(noise.randrange(10**6)) for _ in range(2500))

    job.author.break_fixture()
    if bulky == "answers":
        model.brain = lambda seen: Say(obedient(seen).text + f" {text()}") if seen.results else obedient(seen)
    else:
        job.author.suite(fixtures=[fixture(name, word=f"commit {text()}") for name in ("alpha", "bravo", "echo")])
    job.pull_request(1)
    model.brain = lucky
    job.pull_request(1)
    assert "`committer`" in github.comments[0]["body"]


def test_a_shard_finds_the_red_that_the_merge_kept(job, model):
    job.author.break_fixture()
    job.pull_request(1, shard="1/1")
    saved = job.workspace.root / ".skill-evals/out"
    job.pull_request(1, task="merge", results="shards", prepare=lambda at: shutil.copytree(saved, at.root / "shards"))
    model.brain = lucky
    job.pull_request(1, shard="1/1")


def test_the_comment_keeps_no_red_of_drift(job, model):
    job.author.skill(body=f"Be brief.\nSAY {GOOD}")
    model.brain = broken
    job.pull_request(1)
    model.brain = obedient
    job.pull_request(0)
