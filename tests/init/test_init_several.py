"""`init` for several skills at once."""

import pytest

from tests.doubles import wire
from tests.doubles.http import Raw

PROVIDER = ("--provider", "openai", "--model", "m1")


@pytest.fixture
def three(empty):
    for name in ("one", "two", "three"):
        empty.skill(name, word=name)
    return empty


def suites(repo):
    return sorted(file.parent.name for file in repo.root.glob("evals/*/fixtures.yml"))


def test_all_starts_the_suites_that_the_names_left(three, model):
    assert "Drafting takes 2 calls" in three.cli("init", "one", "two", *PROVIDER, expect=0).out
    assert suites(three) == ["one", "two"]
    assert "1 suite to write: three." in three.cli("init", "--all", expect=0).out
    assert len(model.requests) == 3


def test_a_dry_run_calls_and_writes_nothing(three, model):
    assert "Drafting takes 3 calls" in three.cli("init", "--all", "--dry-run", *PROVIDER, expect=0).out
    assert model.requests == []
    assert not (three.root / "evals").exists()


def test_the_cap_counts_all_drafts_and_leaves_the_rest_for_later(three, model):
    three.cli("init", "one", "two", "three", "--max-calls", "2", *PROVIDER, expect=3)
    assert len(model.requests) == 2
    assert suites(three) == ["one", "two"]


@pytest.mark.parametrize("arguments", [[], ["one", "--all"], ["one", "tow"], ["--all", "--uncovered"]])
def test_bad_arguments_write_nothing(three, arguments):
    three.cli("init", *arguments, expect=2)
    assert suites(three) == []


@pytest.mark.parametrize(("name", "cap"), [("m1", "15 calls"), ("gpt-6-luna", "$2.00")])
def test_the_price_and_a_default_cap_come_before_the_first_call(three, model, name, cap):
    model.brain = lambda seen: Raw(401, {"error": {"message": "no"}})
    ran = three.cli("init", "--all", "--provider", "openai", "--model", name, expect=3)
    assert "Drafting takes 3 calls" in ran.out
    assert f"It stops at {cap}" in ran.out


def test_the_default_cap_stops_drafts_that_cost_far_more_than_expected(three, model):
    three.config(model="gpt-6-luna")
    usage = {"input_tokens": 100, "output_tokens": 5_000_000}
    model.brain = lambda seen: Raw(200, wire.responses(wire.Say("No."), "gpt-6-luna") | {"usage": usage})
    assert "the budget of $2 is spent" in three.cli("init", "--all", expect=3).err
    assert len(model.requests) == 1


def test_a_skill_outside_the_catalog_gets_its_threshold_as_any_other(empty):
    text = "---\nname: deploy\ndescription: Deploys.\ndisable-model-invocation: true\n---\nSAY done\n"
    empty.write(".agents/skills/deploy/SKILL.md", text)
    assert "`skill-evals run deploy --accept`" in empty.cli("init", "deploy", "--no-draft", *PROVIDER, expect=0).err
    assert "min_delta" not in empty.read("evals/deploy/fixtures.yml")
    empty.cli("run", "deploy", "--accept", expect=0)
    empty.start_branch()
    empty.cli("check", "deploy", expect=0)
