"""`init` for several skills at once."""

import pytest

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
