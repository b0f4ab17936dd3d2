"""How the reports show what a run cost. The scripted model counts 100 tokens in and 10 out for every call."""

import re

import pytest

from skill_evals.render.wording import dollars
from tests.repo import GOOD, fixture

# A call costs two cents.
PRICES = {"m1": {"input": 100, "output": 1000}}
PAGE = ".skill-evals/out/report.html"


@pytest.fixture
def two(repo):
    """Two suites, which take 18 calls and 9: a delta from one fixture needs repeats."""
    repo.config(prices=PRICES)
    repo.skill("painter", word="paint")
    repo.suite("painter", [fixture("alpha", word="paint")])
    return repo


def costs(repo):
    return repo.summary["cost"], {skill["name"]: skill["cost"] for skill in repo.summary["skills"]}


def test_every_report_gives_the_cost_in_all_and_by_skill(two):
    ran = two.cli("check", expect=0)
    assert costs(two) == (0.54, {"committer": 0.36, "painter": 0.18})
    assert all("$0.54 at list price" in text for text in (ran.out, two.comment, two.read(PAGE)))
    assert re.search(r"^committer .* \$0\.36$", ran.out, re.MULTILINE)
    assert "By skill: `committer` \\$0.36, `painter` \\$0.18." in two.comment
    assert "<td>m1</td><td>answer</td><td>27</td><td>2,700</td><td>0</td><td>0</td><td>270</td>" in two.read(PAGE)


def test_a_model_with_no_price_shows_tokens_and_leaves_no_total(two):
    two.suite("painter", [fixture("alpha", word="paint")], model="unlisted")
    ran = two.cli("check", expect=0)
    assert costs(two) == (None, {"committer": 0.36, "painter": None})
    assert "`committer` \\$0.36, `painter` 990 tokens." in two.comment
    assert "270 out." in ran.out and "<td>no price</td>" in two.read(PAGE)


def test_run_gives_the_cost_by_skill(two):
    assert "By skill: `committer` $0.36, `painter` $0.060." in two.cli("run", expect=0).out


def test_the_action_gives_the_cost_as_an_output(job, pr):
    pr.config(prices=PRICES)
    pr.skill(body=f"SAY {GOOD}\nA typo.")
    job.pull_request(expect=0)
    assert float(job.outputs["cost"]) == pytest.approx(0.02 * job.workspace.summary["calls"]) != 0


@pytest.mark.parametrize(
    ("amount", "text"), [(0, "$0.00"), (0.000123, "$0.00012"), (0.5, "$0.50"), (1234.5, "$1,234.50")]
)
def test_a_small_cost_never_reads_as_nothing(amount, text):
    assert dollars(amount) == text
