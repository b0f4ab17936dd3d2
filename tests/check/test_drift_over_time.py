"""The weekly run finds drift, and a red of drift is tested again."""

from datetime import UTC, datetime, timedelta

import pytest
import yaml

from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, GOOD, KEY, fixture
from tests.runner import Job


def broken(seen):
    return Say(BAD) if seen.results else obedient(seen)


@pytest.mark.parametrize("on_drift", ["fail", "warn"])
def test_a_cached_red_of_drift_is_green_once_the_server_recovers(pr, model, on_drift):
    pr.skill(body=f"Be brief.\nSAY {GOOD}")
    model.brain = broken
    pr.cli("check", "--on-drift", on_drift, expect=1)
    model.brain = obedient
    pr.cli("check", "--on-drift", on_drift, expect=0)
    assert pr.only_skill["delta"] == 1


def test_the_weekly_run_of_init_finds_that_the_model_broke(job, model):
    repo = job.author
    repo.git("checkout", "-q", "main")
    repo.cli("init", "committer", expect=0)
    repo.commit()
    steps = yaml.safe_load(repo.read(".github/workflows/skill-evals.yml"))["jobs"]["skill-evals"]["steps"]
    (given,) = [step["with"] | {"api-key": KEY} for step in steps if "/skill-evals@" in step["uses"]]
    job.run("schedule", {}, "main", 0, **given)
    model.brain = broken
    job.run("schedule", {}, "main", 1, **given)


def test_weekly_runs_that_outgrow_their_cap_take_the_suites_in_turn(empty, model, github, monkeypatch):
    topics = ["bake", "deploy", "paint", "weld"]
    empty.config()
    for topic in topics:
        empty.skill(topic, word=topic)
        empty.suite(topic, word=topic, fixtures=[fixture("alpha", word=topic)])
    empty.record_baseline("--settle")
    model.brain = broken
    job, found = Job(empty, model, github), set()
    for week in range(5):
        day = datetime(2027, 1, 4, tzinfo=UTC) + timedelta(weeks=week)
        monkeypatch.setattr("skill_evals.cli.host.datetime", type("Clock", (), {"now": lambda _, day=day: day}))
        job.run("schedule", {}, "main", 1, max_calls=60)
        verdicts = {skill["name"]: skill["verdict"] for skill in job.workspace.summary["skills"]}
        assert "not_evaluated" in verdicts.values()
        found |= {name for name, verdict in verdicts.items() if verdict == "fail"}
    assert found == set(topics)
