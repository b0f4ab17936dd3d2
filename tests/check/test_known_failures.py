"""Names and known failures of single checks, in each place where they can be written."""

import pytest

from skill_evals.files.trees import FolderTree
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.suites.loading import RepositoryLoader
from tests.repo import FIRES, NAMES, STARTS, fixture

CASES = ".agents/skills/committer/evals/evals.json"


def accepted(repo):
    repo.cli("lint", expect=0)
    (suite,) = RepositoryLoader(ASSERTION_TYPES, {}).load(FolderTree(repo.root)).suites
    return {each.name: (each.known_failure, [one.known_failure for one in each.assertions]) for each in suite.fixtures}


def test_a_case_and_a_check_object_of_evals_json_can_be_known_failures(repo):
    checks = ["Is short", {"text": "Is kind", "known_failure": "not yet"}]
    repo.write(CASES, [{"id": 1, "prompt": "commit", "assertions": checks, "known_failure": "hard"}])
    assert accepted(repo)["case-1"] == ("hard", ["", "not yet"])


def test_a_suite_may_hold_only_the_known_failures_of_imported_cases(repo):
    repo.write(CASES, [{"id": n, "prompt": f"commit {n}", "assertions": ["Is short", "Is kind"]} for n in (1, 2)])
    entries = [{"fixture": "case-1", "check": "Is kind", "why": "a"}, {"fixture": 2, "why": "b"}]
    repo.write("evals/committer/fixtures.yml", {"min_delta": 0.1, "known_failures": entries})
    assert accepted(repo) == {"case-1": ("", ["", "a"]), "case-2": ("b", ["", ""])}


@pytest.mark.parametrize("check", ["prefix", "feat", 'starts_with "feat"'])
def test_an_entry_finds_a_check_by_name_value_or_description(repo, check):
    entries = [{"fixture": "alpha", "check": check, "why": "later"}]
    repo.suite(fixtures=[fixture("alpha", FIRES, STARTS | {"name": "prefix"})], known_failures=entries)
    assert accepted(repo) == {"alpha": ("", ["", "later"])}


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"fixture": "alpah", "why": "x"}, "did you mean `alpha`?"),
        ({"fixture": "alpha", "check": "prefx", "why": "x"}, "did you mean `prefix`?"),
        ({"fixture": "alpha", "check": "zzz", "why": "x"}, "write one of `triggered true`, `prefix`"),
        ({"fixture": "alpha"}, "has no `why`"),
        ({"fixture": "alpha", "why": True}, "`why` needs a reason"),
    ],
)
def test_a_wrong_entry_is_an_error_with_a_fix(repo, entry, said):
    repo.suite(fixtures=[fixture("alpha", FIRES, STARTS | {"name": "prefix"})], known_failures=[entry])
    assert said in repo.cli("lint", expect=2).text


def test_two_checks_of_a_fixture_cannot_share_a_name(repo):
    repo.suite(fixtures=[fixture("alpha", FIRES | {"name": "same"}, STARTS | {"name": "same"})])
    assert 'duplicate check name "same"' in repo.cli("lint", expect=2).text


def test_marking_a_check_is_listed_and_naming_it_is_not(pr):
    marked = fixture("alpha", FIRES | {"name": "fires"}, STARTS | {"name": "prefix", "known_failure": "later"})
    pr.suite(fixtures=[marked, *map(fixture, NAMES[1:])])
    pr.cli("check", expect=0)
    assert pr.summary["loosened"] == ['committer: known_failure added to the check "prefix" of "alpha": later']
