"""The `compare` command."""

import json

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, fixture


def test_compare_names_what_changed(pr, tmp_path):
    old = tmp_path / "old.json"
    old.write_text(pr.report_file().read_text())
    pr.suite(fixtures=[fixture("alpha"), {**fixture("bravo"), "name": "renamed"}, fixture("new")])
    pr.break_fixture()
    pr.cli("run", expect=0)
    out = pr.cli("compare", old, pr.report_file(), expect=1).out
    assert "regressed: alpha" in out and "added: new" in out and "removed: echo" in out and "bravo" not in out
    assert "fixed: alpha" in pr.cli("compare", pr.report_file(), old, expect=0).out


@pytest.mark.parametrize(
    ("total", "passed", "code", "said"), [(10, 8, 1, "fewer"), (10, 9, 0, "0 reg"), (5, 1, 0, "counts differ")]
)
def test_compare_totals_only_when_the_counts_match(empty, total, passed, code, said):
    empty.write("a/with-skill.json", "total: 10\npassed: 9\n")
    empty.write("b/with-skill.json", json.dumps({"total": total, "passed": passed}))
    assert said in empty.cli("compare", "a/with-skill.json", "b/with-skill.json", expect=code).text


def test_compare_counts_trials_where_the_fixtures_hide_a_change(pr, model, tmp_path):
    pr.cli("run", "--trials", 5, "--fresh", expect=0)
    old = tmp_path / "old.json"
    old.write_text(pr.report_file().read_text())
    slips = [Say(BAD)]
    model.brain = lambda seen: slips.pop() if seen.results and slips else obedient(seen)
    pr.cli("run", "--trials", 5, "--fresh", expect=0)
    out = pr.cli("compare", old, pr.report_file(), expect=0).out
    assert "Passed 30/30 trials before and 29/30 now (6/6 and 6/6 fixtures)." in out
