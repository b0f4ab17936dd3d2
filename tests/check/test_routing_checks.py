"""`routing-checks`: the bound on the prompts that a changed catalog routes again."""

import pytest
import yaml

from skill_evals.check.changes.routing_risk import TextIndex
from tests.repo import FIRES, GOOD, KEY, NAMES, ROOT, SILENT, fixture
from tests.runner import Job

TOPICS = ("bake", "commit", "deploy", "paint", "weld")


@pytest.fixture
def many(empty, model):
    """Five skills with six prompts each, and a bound of four."""
    empty.config(routing_checks=4)
    for topic in TOPICS:
        empty.skill(topic, word=topic)
        empty.suite(topic, word=topic)
    empty.record_baseline()
    model.take()
    return empty


def others_asked(model):
    return {seen.prompt for seen in model.take() if not seen.prompt.startswith("bake")}


def test_a_thief_of_like_prompts_is_caught_within_the_bound(many, model):
    many.skill("thief", word="weld for foxtrot", body="SAY stolen")
    many.cli("check", expect=1)
    assert {skill["name"]: skill["regressions"] for skill in many.summary["skills"]}["weld"] == ["foxtrot"]
    assert len({seen.prompt for seen in model.take()}) == 4
    assert "`thief` took the prompt" in many.comment


def test_what_is_left_is_counted_everywhere_and_all_lifts_the_bound(many, model):
    many.skill("bake", word="bake. Also bread")
    ran = many.cli("check", expect=0)
    assert len(others_asked(model)) == 4
    assert many.summary["routing_deferred"] == 20 and many.summary["left_out"] == []
    for text in (ran.out, many.comment, many.read(".skill-evals/out/report.html")):
        assert "20 less likely prompts was left to the scheduled run" in text
    many.cli("check", "--routing-checks", "all", expect=0)
    assert len(others_asked(model)) == 20
    assert many.summary["routing_deferred"] == 0 and "scheduled" not in many.comment


def test_shards_share_one_bound(many, model):
    many.skill("bake", word="bake. Also bread")
    many.cli("check", "--cache-dir", "whole", expect=0)
    whole = others_asked(model)
    for index in (1, 2):
        many.cli("check", "--shard", f"{index}/2", "--output-dir", f"parts/{index}", expect=0)
    assert others_asked(model) == whole
    many.cli("merge", "parts", expect=0)
    assert many.summary["routing_deferred"] == 20


def test_prompts_that_loaded_the_skill_come_first_and_whole_answers_are_not_bounded(many, model):
    many.git("checkout", "-q", "main")
    near_miss = {"name": "near", "prompt": "unbaked", "assertions": [SILENT]}
    borrower = {"name": "borrows", "prompt": "prebaked", "assertions": [{"type": "contains", "value": GOOD}]}
    many.suite("weld", [fixture("alpha", word="weld"), near_miss, borrower], min_delta="off")
    many.record_baseline()
    model.take()
    many.skill("bake", word="bake. Not to paint")
    many.cli("check", "--routing-checks", "1", expect=0)
    assert others_asked(model) == {"unbaked", "prebaked"}


def test_routing_that_the_baseline_holds_takes_none_of_the_bound(many, model):
    many.git("checkout", "-q", "main")
    many.skill("bake", word="bake. Also paint")
    many.cli("run", "paint", expect=0)
    many.skill("bake", word="bake")
    many.start_branch()
    many.skill("bake", word="bake. Also paint")
    model.take()
    many.cli("check", "--cache-dir", "empty", expect=0)
    asked = others_asked(model)
    assert len(asked) == 4 and not any(prompt.startswith("paint") for prompt in asked)
    assert many.summary["routing_deferred"] == 14


@pytest.mark.parametrize("fresh", [None, "false"])
def test_the_scheduled_run_checks_what_was_left(many, fresh):
    many.skill("thief", word="weld for foxtrot", body="SAY stolen")
    many.cli("check", "--routing-checks", "0", expect=0)
    assert many.summary["routing_deferred"] == len(TOPICS) * len(NAMES)
    many.git("checkout", "-q", "main")
    many.commit()
    many.cli(
        "check", "--routing-checks", "0", expect=1, env={"GITHUB_EVENT_NAME": "schedule", "SKILL_EVALS_FRESH": fresh}
    )
    assert [skill["regressions"] for skill in many.summary["skills"] if skill["name"] == "weld"] == [["foxtrot"]]


@pytest.mark.parametrize(("bound", "listed"), [(3, True), (5, False), ("all", False)])
def test_lowering_the_bound_is_listed(many, bound, listed):
    many.config(routing_checks=bound)
    many.cli("check", expect=0)
    assert any("routing_checks" in line for line in many.summary["loosened"]) is listed


def test_a_bad_bound_names_the_fix(repo):
    repo.suite(fixtures=[fixture("alpha", FIRES)])
    assert "or `all`" in repo.cli("check", "--routing-checks", "some", expect=2).text


@pytest.mark.parametrize(
    ("description", "likest"), [("Use when committing the work", 1), ("Fills the forms", 2), ("翻译文档", 3)]
)
def test_likeness_weighs_rare_words_in_any_form(description, likest):
    prompts = ["the the the cake", "Commit the change", "fill the form", "请把这份文档翻译成英文", ""]
    scores = TextIndex(prompts).scores(description)
    assert max(scores, key=scores.get) == likest


def test_the_refresh_workflow_is_red_on_what_was_left_before_it_records_anything(many, model, github):
    many.skill("thief", word="weld for foxtrot", body="SAY stolen")
    many.config(routing_checks=0)
    many.git("checkout", "-q", "main")
    many.commit()
    before = many.commit()
    many.commit()
    steps = yaml.safe_load((ROOT / "examples/workflows/refresh.yml").read_text())["jobs"]["refresh"]["steps"]
    first = next(step["with"] for step in steps if "/skill-evals@" in step.get("uses", ""))
    job = Job(many, model, github)
    job.run("push", {"before": before}, "main", 1, **first | {"provider": "openai", "api-key": KEY})
    assert {skill["name"]: skill["regressions"] for skill in job.workspace.summary["skills"]}["weld"] == ["foxtrot"]
