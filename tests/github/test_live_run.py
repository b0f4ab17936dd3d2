"""A maintainer's live run, and the fork's job that accepts it."""

from xml.etree import ElementTree

import pytest
import yaml

from tests.doubles.github import FORBIDDEN
from tests.doubles.http import Raw
from tests.repo import GOOD, ROOT
from tests.runner import pull_request_event

EXAMPLES = ROOT / "examples/workflows"
EDITED = f"Edited.\nSAY {GOOD}"


class Fork:
    """Pull request 7, from a fork."""

    def __init__(self, job):
        self.job, self.author, self.github = job, job.author, job.github
        self.author.write(".github/workflows/gate.yml", (EXAMPLES / "gate.yml").read_text())
        self.author.config(profiles={"next": {"model": "m1"}})
        self.author.skill(body=EDITED)
        self.push()

    def push(self):
        self.commit = self.author.commit()
        self.pull = {"number": 7, "head": {"sha": self.commit, "ref": "change"}, "base": {"ref": "main"}}
        self.github.pulls = [self.pull]
        self.add_run("gate.yml")

    def add_run(self, file, branch="change"):
        run = {"path": f".github/workflows/{file}", "event": "pull_request", "head_branch": branch}
        self.github.runs.append({**run, "id": len(self.github.runs) + 1, "head_sha": self.commit})

    def gate(self, expect, source="someone/skills", **given):
        event = pull_request_event(self.author.base, self.commit, self.pull["number"], source)
        return self.job.run("pull_request", event, "change", expect, api_key="", **given)

    def live(self, expect, **given):
        given = {"task": "live", "base": self.author.base, "pull_request": 7, **given}
        return self.job.run("workflow_dispatch", {}, "change", expect, env={"GITHUB_RUN_ID": "99"}, **given)


@pytest.fixture
def fork(job):
    return Fork(job)


def test_a_live_run_clears_the_forks_own_check(fork, job, github, model):
    fork.add_run("gate.yml")
    fork.add_run("deploy.yml")
    fork.add_run("gate.yml", branch="another")
    fork.gate(expect=3)
    fork.live(expect=0)
    ((status,),) = github.statuses.values()
    assert (status["context"], status["state"], github.reruns) == ("skill-evals/live", "success", [2])
    assert model.take()
    comment = github.comments[0]["body"]

    ran = fork.gate(expect=0)
    assert job.outputs["verdict"] == "pass" and model.requests == []
    for text in (job.step_summary, ran.out):
        assert "live run of this commit passed" in text and "/actions/runs/99" in text
    out = job.workspace.root / ".skill-evals/out"
    assert ElementTree.parse(out / "junit.xml").getroot().get("errors") == "0"
    job.run("workflow_run", {}, "main", expect=0, task="comment", pull_request=7, results=out)
    assert [each["body"] for each in github.comments] == [comment]


def test_each_shard_accepts_it(fork):
    fork.gate(expect=3, shard="1/1")
    fork.live(expect=0)
    fork.gate(expect=0, shard="1/1")


@pytest.mark.parametrize("other", ["commit", "profile", "model", "pull request", "target", "creator", "repository"])
def test_it_holds_for_nothing_else(fork, github, other):
    fork.live(expect=0)
    given = {"profile": {"profile": "next"}, "model": {"model": "m2"}, "repository": {"source": "acme/skills"}}
    if other == "commit":
        fork.push()
    elif other == "pull request":
        fork.pull["number"] = 8
    elif other == "target":
        fork.pull["base"]["ref"] = "release"
    elif other == "creator":
        github.statuses[fork.commit][0]["creator"]["login"] = "coverage[bot]"
    ran = fork.gate(expect=3, **given.get(other, {}))
    assert ("does not count" in ran.out) == (other in ("model", "pull request", "target"))


def test_each_profile_has_its_own_status(fork):
    fork.live(expect=0, profile="next")
    fork.gate(expect=3)
    fork.live(expect=0)
    fork.gate(expect=0, profile="next")


def test_the_newest_failure_blocks_even_where_unevaluated_only_warns(fork, github, job):
    fork.author.break_fixture()
    fork.push()
    fork.gate(expect=0, on_unevaluated="warn")
    fork.live(expect=1)
    statuses = github.statuses[fork.commit]
    statuses.append({**statuses[0], "state": "success"})
    fork.gate(expect=3, on_unevaluated="warn")
    assert "live run of this commit failed" in job.step_summary and github.reruns == [2]


def test_a_pass_overrules_no_recorded_regression(fork, github):
    fork.live(expect=0)
    passed = github.statuses[fork.commit]
    fork.author.break_fixture()
    fork.author.cli("run", "--settle", expect=0)
    fork.push()
    github.statuses[fork.commit] = passed
    fork.gate(expect=1)


def test_a_run_that_proves_nothing_leaves_no_status(fork, github):
    fork.live(expect=3, max_calls=0, on_unevaluated="warn")
    for given in ({"skills": "committer"}, {"shard": "1/2"}, {"base": ""}, {"pull_request": ""}):
        fork.live(expect=2, **given)
    fork.pull["head"]["sha"] = "f" * 40
    assert "Review that commit" in fork.live(expect=3).out
    fork.author.cli("run", "--settle", expect=0)
    fork.push()
    fork.live(expect=3, api_key="", trust_recorded="true")
    assert (github.statuses, github.reruns) == ({}, [])


def test_each_refusal_names_its_cure(fork, github):
    github.scripted["GET"] = [FORBIDDEN] * 2
    assert "`statuses: read`" in fork.gate(expect=3).out
    github.scripted["POST"] = [FORBIDDEN]
    assert "`statuses: write`" in fork.live(expect=3, comment="false").out
    github.scripted["POST"] = [Raw(201, {"creator": {"login": github.login}}), FORBIDDEN]
    assert "close and reopen" in fork.live(expect=0, comment="false").out
    github.login = "our-app[bot]"
    assert "leave `github-token` unset" in fork.live(expect=3, comment="false").out


def test_the_examples_have_the_permissions():
    def job_of(file, name):
        return yaml.safe_load((EXAMPLES / file).read_text())["jobs"][name]

    live = job_of("live-run.yml", "live-run")
    assert live["steps"][-1]["with"]["task"] == "live"
    assert live["permissions"].items() >= {"statuses": "write", "actions": "write"}.items()
    for gate in (job_of("gate.yml", "skill-evals"), job_of("shards.yml", "shard")):
        assert gate["permissions"]["statuses"] == "read" and "pull-requests" in gate["permissions"]
