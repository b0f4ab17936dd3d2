import json
import shutil

import pytest

from tests.doubles.http import Raw
from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, FIRES, GOOD, NAMES, SILENT, STARTS, fixture

RESULTS = "evals/committer/results"


def by_hand(**statuses):
    return {"run": "with_skill", "details": [{"fixture": name, "status": status} for name, status in statuses.items()]}


def test_a_regression_is_red_and_explained(pr, model):
    pr.break_fixture()
    pr.commit()
    ran = pr.cli("check", expect=1)
    assert pr.summary["calls"] == len(model.requests) and pr.summary["verdict"] == "fail"
    assert pr.only_skill["regressions"] == ["alpha"] and pr.only_skill["delta"] == pytest.approx(5 / 6)
    comment = pr.comment
    parts = [
        "failed: 1 regression",
        f"+ ON alpha SAY {BAD}",
        'starts_with "feat"',
        GOOD,
        f"After: `{BAD}`",
        "<details>",
        "skill-evals check",
    ]
    rest = comment
    for part in parts:
        assert part in rest
        rest = rest.partition(part)[2]
    assert f"skill-evals check committer --base {pr.base[:12]}" in comment and "| 6/6 | 5/6 |" in comment
    assert RESULTS in ran.out and pr.git("status", "--porcelain") == ""
    assert len(list(pr.root.glob(".skill-evals/out/reports/committer/*.json"))) == 2


def test_rewriting_the_reports_hides_nothing(pr):
    pr.break_fixture()
    pr.cli("run", expect=0)
    pr.commit()
    pr.cli("check", expect=1)
    assert 'committed pass of "alpha" turned into fail' in pr.comment


def test_deleting_the_reports_hides_nothing(pr):
    pr.break_fixture()
    shutil.rmtree(pr.root / RESULTS)
    pr.cli("check", expect=1)
    assert "with-skill.json deleted" in pr.comment


def test_a_known_failure_is_accepted_counted_and_listed(pr):
    pr.break_fixture()
    pr.suite(fixtures=[fixture("alpha", known_failure="later"), *map(fixture, NAMES[1:])])
    pr.cli("check", expect=0)
    assert pr.only_skill["delta"] == pytest.approx(5 / 6) and 'known_failure added to "alpha": later' in pr.comment


def test_everything_that_loosens_the_rules_is_listed(pr):
    changed = [{**fixture("bravo"), "prompt": "commit, easier"}, fixture("charlie", FIRES, {**STARTS, "value": "f"})]
    pr.suite(fixtures=[*changed, *map(fixture, NAMES[3:])], min_delta="10%", on_drift="warn")
    pr.cli("check", expect=0)
    assert pr.summary["loosened"] == [
        "committer: min_delta lowered from 30% to 10%",
        "committer: on_drift relaxed to warn",
        'committer: fixture "alpha" removed',
        'committer: prompt of "bravo" changed',
        'committer: assertion of "charlie" changed or removed: starts_with "feat"',
    ]


def test_a_removed_suite_is_listed_though_nothing_runs(repo, model):
    repo.skill("brancher", word="branch")
    repo.suite("brancher", word="branch")
    repo.record_baseline()
    model.take()
    shutil.rmtree(repo.root / "evals/brancher")
    repo.cli("check", expect=0)
    assert model.requests == []
    assert "brancher: suite removed" in repo.comment
    assert "this change loosens the rules" in repo.comment.splitlines()[1]


def test_a_renamed_skill_suite_and_fixture_keep_their_baseline(pr):
    shutil.rmtree(pr.root / ".agents/skills/committer")
    pr.git("mv", "evals/committer", "evals/scribe")
    pr.skill("scribe", body=f"ON alpha SAY {BAD}\nSAY {GOOD}")
    pr.suite("scribe", [{**fixture("alpha"), "name": "first"}, *map(fixture, NAMES[1:])])
    pr.cli("check", expect=1)
    assert pr.only_skill["regressions"] == ["first"] and pr.summary["loosened"] == []


@pytest.mark.parametrize(("threshold", "code"), [("50%", 0), ("0.5", 0), ("51%", 1), ("off", 0)])
def test_without_a_baseline_the_delta_decides_and_exactly_at_the_threshold_passes(repo, threshold, code):
    repo.skill(body="\n".join(f"ON {name} SAY {GOOD}" for name in NAMES[:3]))
    repo.cli("check", "--min-delta", threshold, expect=code)
    assert repo.only_skill["delta"] == 0.5 and "skill-evals run committer" in repo.comment
    assert ("run `skill-evals run --accept` and commit" in repo.comment) == bool(code)


def test_a_suite_of_routing_fixtures_has_no_delta_and_is_gated_on_regressions(repo):
    repo.suite(fixtures=[fixture("a", FIRES), fixture("b", SILENT, word="hello")])
    repo.record_baseline()
    repo.cli("check", expect=0)
    assert repo.only_skill["delta"] is None and "No delta" in repo.comment
    repo.skill(word="for")
    repo.cli("check", expect=1)
    assert repo.only_skill["regressions"] == ["b"]


def test_settings_are_weighed_in_their_order(repo, model):
    def chosen(*flags, env=None):
        repo.cli("run", "--fresh", "--fixture", "alpha", *flags, env=env, expect=0)
        return model.take()[0].body["model"]

    assert chosen() == "m1"
    repo.suite(model="of-suite", min_delta="100%")
    assert chosen() == "of-suite"
    assert chosen(env={"SKILL_EVALS_MODEL": "of-variable"}) == "of-variable"
    assert chosen("--model", "of-flag", env={"SKILL_EVALS_MODEL": "of-variable"}) == "of-flag"
    repo.break_fixture()
    repo.cli("check", "--min-delta", "off", "--deterministic", expect=1)


def test_a_proven_failure_outweighs_an_outage_elsewhere(pr, model):
    pr.break_fixture()
    model.brain = lambda seen: Raw(400, {"error": {"message": "no"}}) if "echo" in seen.prompt else obedient(seen)
    pr.cli("check", expect=1)
    assert pr.only_skill["regressions"] == ["alpha"]


def test_a_branch_is_not_blamed_for_what_main_gained_since(repo):
    repo.break_fixture()
    repo.record_baseline()
    repo.git("checkout", "-q", "main")
    repo.skill()
    repo.cli("run", expect=0)
    repo.commit()
    repo.git("checkout", "-q", "change")
    repo.cli("check", "committer", "--base", "main", expect=0)
    assert repo.only_skill["failing"] == ["alpha"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("with-skill.json", by_hand(alpha="pass")),
        (
            "2026-05-27-with-skill.json",
            "run: with_skill\ndate: 2026-05-27\ndetails:\n  - {fixture: alpha, status: PASS}\n",
        ),
        ("baseline.json", by_hand(alpha="pass")),
        ("with-skill.json", {"total": 6, "passed": 6, "failed": 0}),
        ("with-skill.json", {"total": 6, "passed": 5, **by_hand(bravo="fail")}),
    ],
)
@pytest.mark.parametrize("git", [True, False])
def test_hand_written_baselines_work(repo, name, content, git):
    repo.write(f"{RESULTS}/{name}", content)
    if git:
        repo.start_branch()
    repo.break_fixture()
    assert name in repo.cli("check", expect=1).out
    assert repo.only_skill["regressions"] == ["alpha"]


@pytest.mark.parametrize(
    ("total", "passed", "code", "said"), [(6, 5, 1, "broad loss"), (6, 4, 0, "passed"), (9, 9, 0, "not compared")]
)
def test_totals_are_compared_only_when_the_counts_match(repo, total, passed, code, said):
    repo.write(f"{RESULTS}/with-skill.json", {"total": total, "passed": passed})
    repo.skill(body=f"ON alpha SAY {BAD}\nON bravo SAY {BAD}\nSAY {GOOD}")
    repo.cli("check", expect=code)
    assert said in repo.comment


def test_the_baseline_is_the_newest_of_the_same_model_else_of_any(repo):
    def baseline(*flags):
        repo.cli("check", "committer", *flags, expect=0)
        return json.loads(repo.read(".skill-evals/out/result.json"))["skills"][0]["baseline"].rpartition("/")[2]

    repo.write(f"{RESULTS}/old-with-skill.json", by_hand(alpha="pass"))
    repo.commit(GIT_COMMITTER_DATE="2020-01-01T00:00:00Z")
    repo.write(f"{RESULTS}/a-with-skill.json", by_hand(alpha="pass"))
    repo.commit(GIT_COMMITTER_DATE="2021-01-01T00:00:00Z")
    assert baseline() == "a-with-skill.json"
    repo.write(f"{RESULTS}/with-skill.json", {**by_hand(alpha="pass"), "date": "2023-01-01"})
    same = {**by_hand(alpha="pass"), "provider": "openai", "model": "m1", "date": "2030-01-01"}
    repo.write(f"{RESULTS}/2022-01-01-with-skill.json", same)
    repo.commit()
    assert (baseline(), baseline("--model", "m9")) == ("2022-01-01-with-skill.json", "with-skill.json")


def test_a_broken_baseline_is_not_no_baseline_and_its_repair_passes(repo, model):
    repo.cli("run", expect=0)
    good = repo.report_file().read_text()
    repo.report_file().write_text(good.replace('  "total"', '<<<<<<< HEAD\n  "total"'))
    repo.start_branch()
    model.take()
    repo.skill(body=f"Edited.\nSAY {GOOD}")
    assert "with-skill.json:5: error: the file holds merge-conflict markers" in repo.cli("check", expect=2).err
    assert model.requests == []
    repo.report_file().write_text(good)
    repo.cli("check", expect=0)
    assert "repairs" in repo.comment
    repo.break_fixture()
    repo.cli("check", expect=1)


def test_the_change_that_repairs_a_broken_suite_passes(pr):
    pr.git("checkout", "-q", "main")
    pr.write("evals/committer/fixtures.yml", "fixtures: [")
    pr.start_branch()
    pr.suite()
    pr.cli("check", expect=0)
    assert pr.only_skill["verdict"] == "pass"


def test_a_fixture_that_now_passes_is_fixed(repo):
    repo.break_fixture()
    repo.record_baseline()
    repo.skill()
    repo.cli("check", expect=0)
    assert repo.only_skill["fixed"] == ["alpha"]


def test_a_fix_that_the_base_has_already_is_not_credited_to_the_change(repo):
    repo.break_fixture()
    repo.cli("run", expect=0)
    repo.skill()
    repo.start_branch()
    repo.skill(body=f"Edited.\nSAY {GOOD}")
    repo.cli("check", expect=0)
    assert repo.only_skill["fixed"] == []


def test_a_suites_name_cannot_become_an_option_of_the_suggested_command(repo):
    repo.suite("--allow-shell", skill="committer")
    assert "would be read as an option" in repo.cli("check", expect=2).err


def test_a_skill_can_be_named_by_its_path_from_where_one_stands(repo):
    repo.commit()
    repo.cli("check", ".", cwd=repo.root / ".agents/skills/committer", expect=0)
    assert repo.only_skill["name"] == "committer"


def test_a_setting_that_harms_answers_is_a_regression(pr, model):
    model.brain = lambda seen: Say(BAD) if "temperature" in seen.body else obedient(seen)
    pr.config(temperature=2)
    pr.cli("check", expect=1)
    # The loss is wide, so the run ends with the first two that are confirmed.
    assert pr.only_skill["regressions"] == ["alpha", "bravo"]


def test_without_a_baseline_it_says_what_is_gated_and_where_the_reports_are(repo):
    repo.start_branch()
    repo.cli("check", "--min-delta", "off", expect=0)
    assert "each failure is run again on the base" in repo.comment
    repo.cli("run", expect=0)
    repo.cli("check", expect=0)
    assert "become it once they are committed" in repo.comment
