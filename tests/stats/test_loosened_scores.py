"""The reviewer is told when a change takes a fixture out of the delta, or lowers a committed total."""

import pytest

from tests.repo import FIRES, NAMES, SILENT, STARTS, fixture


@pytest.mark.parametrize(
    ("checks", "told"), [((SILENT,), True), ((FIRES, STARTS, {"type": "min_length", "value": 1}), False)]
)
def test_a_fixture_that_leaves_the_delta(pr, checks, told):
    pr.suite(fixtures=[fixture("alpha", *checks), *map(fixture, NAMES[1:])])
    pr.cli("check")
    assert ("no longer counts in the delta" in pr.comment) is told


@pytest.mark.parametrize(("passed", "told"), [(4, True), (5, False), (6, False)])
def test_a_committed_total_that_falls(repo, passed, told):
    report = "evals/committer/results/with-skill.json"
    repo.write(report, {"total": 6, "passed": 5})
    repo.start_branch()
    repo.write(report, {"total": 6, "passed": passed})
    repo.cli("check", "committer")
    assert ("committed total fell" in repo.comment) is told
