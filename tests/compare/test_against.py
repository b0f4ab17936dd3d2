"""`compare SKILL --against X`."""

import json
from random import Random

import pytest

from tests.doubles.http import Raw
from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, GOOD, STARTS, fixture

SKILL = ".agents/skills/committer/SKILL.md"
PAGE = ".skill-evals/out/compare.html"
EXACT = "--deterministic"


def compare(repo, against, *flags, expect=0):
    return json.loads(
        repo.cli("compare", "committer", "--against", against, "--format", "json", *flags, expect=expect).out
    )


def moved(found):
    return [(check["fixture"], check["verdict"]) for check in found["checks"]]


def test_a_loss_against_a_ref_is_worse_and_records_nothing(pr, model):
    pr.suite(fixtures=[fixture("alpha"), fixture("bravo")])
    pr.break_fixture()
    before = pr.git("status", "--porcelain")
    found = compare(pr, "main")
    assert found["verdict"] == "worse"
    assert found["interval"][0] <= -0.5 <= found["interval"][1] < 0
    assert moved(found) == [("alpha", "worse")]
    assert found["calls"] == len(model.take())
    assert pr.git("status", "--porcelain") == before
    assert compare(pr, "main") == {**found, "calls": 0}
    assert "Expected: no calls." in pr.cli("compare", "committer", "--against", "main", "--dry-run", expect=0).out


def test_a_loss_in_the_first_fixtures_is_not_overlooked(pr):
    pr.suite(fixtures=[fixture(name) for name in ("alpha", "bravo", "charlie", "delta")])
    pr.break_fixture()
    assert compare(pr, "main")["verdict"] == "worse"


def test_noise_is_the_same_and_moves_no_check(pr, model):
    random = Random(3)
    model.brain = lambda seen: Say(BAD) if seen.results and random.random() < 0.1 else obedient(seen)
    pr.skill(body=f"Be brief.\nSAY {GOOD}")
    found = compare(pr, "main", "--margin", "30%", "--concurrency", 1)
    assert found["verdict"] == "same"
    assert found["checks"] == []


def test_stored_answers_of_run_take_no_part(pr, model):
    pr.suite(fixtures=[fixture("alpha")])
    pr.skill(body=f"Be brief.\nSAY {GOOD}")
    model.brain = lambda seen: Say(BAD) if seen.results else obedient(seen)
    pr.cli("run", "--trials", 10)
    model.brain = obedient
    found = compare(pr, "main", "--margin", "50%")
    assert (found["verdict"], found["difference"]) == ("same", 0)


@pytest.mark.parametrize("against", ["main", SKILL, ".agents/skills/committer", "model:m1"])
def test_identical_arms_take_no_call(pr, model, against):
    assert "is identical" in pr.cli("compare", "committer", "--against", against, expect=0).out
    assert model.take() == []


@pytest.mark.parametrize(("margin", "verdict"), [("20%", "same"), ("0.1", "worse")])
def test_a_deterministic_model_takes_one_pair_for_each_fixture(pr, margin, verdict):
    pr.break_fixture()
    found = compare(pr, "main", EXACT, "--margin", margin)
    assert (found["verdict"], found["interval"], found["calls"]) == (verdict, [-0.1667, -0.1667], 24)
    assert moved(found) == [("alpha", "worse")]


@pytest.mark.parametrize("against", ["../drafts/old", "../drafts/old/SKILL.md", ".agents/skills/old"])
def test_a_path_is_compared_under_the_name_of_the_skill(repo, against):
    repo.skill("old", f"SAY {BAD}", folder="../drafts" if "drafts" in against else ".agents/skills")
    found = compare(repo, against, EXACT)
    assert (found["verdict"], found["difference"]) == ("better", 1)
    assert len(found["checks"]) == 6


def test_all_suites_give_one_verdict_with_known_failures_and_without_the_undecidable(pr):
    pr.suite(fixtures=[fixture("alpha", known_failure="weak"), fixture("bravo")])
    script = {"type": "script", "value": "true"}
    pr.suite("more", [fixture("alpha"), fixture("scripted", STARTS, script)], skill="committer")
    pr.break_fixture()
    found = compare(pr, "main", EXACT, "--no-allow-scripts")
    assert found["difference"] == -0.6667
    assert [check["suite"] for check in found["checks"]] == ["committer", "more"]
    assert found["left_out"] == ["scripted"]


@pytest.mark.parametrize("against", ["model:m2", "profile:small"])
def test_another_model_has_the_same_judge_and_shows_what_the_skill_adds(repo, model, against):
    prices = {"m1": {"input": 2, "output": 2}, "m2": {"input": 1, "output": 1}}
    repo.config(profiles={"small": {"model": "m2", "judge_model": "m3"}}, prices=prices)
    judged = {"type": "judge", "value": "It says done"}
    repo.suite(fixtures=[fixture("alpha", judged), fixture("bravo", judged)])

    def brain(seen):
        is_weak = seen.body["model"] == "m2" and seen.results and "alpha" in seen.prompt
        return Say(BAD) if is_weak else obedient(seen)

    model.brain = brain
    found = compare(repo, against, EXACT, "--model", "m1")
    assert (found["verdict"], found["difference"]) == ("better", 0.5)
    assert found["skill_adds"] == {"verdict": "better", "difference": 0.5, "interval": [0.5, 0.5], "pairs": 2}
    assert {seen.body["model"] for seen in model.take() if seen.is_judge} == {"m1"}
    assert found["cost"]["working_tree"] == pytest.approx(found["tokens"]["working_tree"] * 2e-6)
    assert found["cost"]["against"] == pytest.approx(found["tokens"]["against"] * 1e-6)


def test_a_spent_cap_is_undecided_and_the_next_run_resumes(pr):
    pr.suite(fixtures=[fixture("alpha")])
    pr.break_fixture()
    capped = compare(pr, "main", "--max-calls", 12, "--concurrency", 1)
    assert (capped["verdict"], capped["pairs"], capped["difference"]) == ("undecided", 3, -1)
    resumed = compare(pr, "main")
    assert (resumed["verdict"], resumed["pairs"], resumed["calls"]) == ("worse", 8, 20)


def test_answers_of_a_model_that_is_gone_are_not_resumed(pr, model):
    pr.suite(fixtures=[fixture("alpha")])
    pr.break_fixture()
    compare(pr, "main", "--max-calls", 12, "--concurrency", 1)
    model.names = lambda asked: f"{asked}-0202"
    assert compare(pr, "main")["calls"] == 32


def test_an_outage_of_one_arm_is_never_scored(repo, model):
    model.brain = lambda seen: Raw(503, {}) if seen.body["model"] == "m2" else obedient(seen)
    found = compare(repo, "model:m2", "--retries", 0, expect=3)
    assert (found["verdict"], found["pairs"]) == ("undecided", 0)


def test_a_fixture_that_never_answers_rules_out_the_same(pr, model):
    pr.skill(body=f"Be brief.\nSAY {GOOD}")
    model.brain = lambda seen: Raw(503, {}) if "foxtrot" in seen.prompt else obedient(seen)
    found = compare(pr, "main", "--retries", 0, "--margin", "50%", expect=3)
    assert (found["verdict"], found["left_out"]) == ("undecided", ["foxtrot"])


def test_a_dry_run_calls_nothing_and_foretells_the_calls(pr, model):
    pr.break_fixture()
    assert compare(pr, "main", EXACT, "--dry-run")["calls"] == {"expected": 24, "high": 24}
    assert model.take() == []


def test_the_page_shows_both_answers_as_text(pr):
    pr.break_fixture(say="<script>alert(1)</script>")
    out = pr.cli("compare", "committer", "--against", "main", EXACT, expect=0).out
    assert "It passed 5/6 trials against 6/6: -17 points (exact" in out
    page = pr.read(PAGE)
    assert "<script" not in page
    assert page.index("<pre>&lt;script&gt;alert(1)") < page.index(f"<pre>{GOOD}")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--against", "nowhere"], "neither a commit that git knows nor a path"),
        (["--against=--output=written"], "neither a commit that git knows nor a path"),
        (["--against", ""], "neither a commit that git knows nor a path"),
        (["--against", "evals"], "the folder has no SKILL.md"),
        (["--against", "dangling"], "cannot read it"),
        (["--against", "profile:big"], "there is no profile"),
        (["--against", "model:"], "names no model"),
        (["--against", "main", "--provider", "manual"], "nobody can paste"),
        (["--against", "main", "--margin", "20"], "write `20%`"),
        (["--against", "main", "--margin", "0"], "write `20%`"),
        (["--against", "main", "--margin", "off"], "write `20%`"),
        ([], "give one skill and --against"),
    ],
)
def test_bad_input_is_named_before_any_call(pr, model, flags, said):
    (pr.root / "dangling").symlink_to("gone")
    assert said in pr.cli("compare", "committer", *flags, expect=2).err
    assert model.take() == []


def test_a_skill_that_the_ref_lacks_is_named(pr):
    pr.skill("fresh", word="news")
    pr.suite("fresh", word="news")
    assert "there is no" in pr.cli("compare", "fresh", "--against", "main", expect=2).err


def test_an_instruction_file_is_compared_with_a_ref(empty):
    empty.config()
    empty.write("AGENTS.md", f"SAY {BAD}\n")
    empty.suite("committer", [fixture("alpha", STARTS)], instructions="AGENTS.md")
    empty.start_branch()
    empty.write("AGENTS.md", f"SAY {GOOD}\n")
    assert compare(empty, "main", EXACT)["verdict"] == "better"


def test_a_fail_does_not_count_while_the_judge_is_down(pr, model):
    pr.suite(
        fixtures=[fixture("alpha", {"type": "contains", "value": "never"}, {"type": "judge", "value": "Says done"})]
    )
    pr.skill(body=f"Be brief.\nSAY {GOOD}")
    model.brain = lambda seen: Raw(503, {}) if seen.is_judge else obedient(seen)
    found = compare(pr, "main", "--retries", 0, expect=3)
    assert (found["verdict"], found["pairs"]) == ("undecided", 0)


def test_the_pairs_that_only_confirm_a_check_are_counted_apart(pr):
    pr.suite(fixtures=[fixture("alpha"), fixture("bravo"), fixture("charlie")])
    pr.write(SKILL, pr.read(SKILL).replace(GOOD, BAD))
    assert "more pairs to confirm them:" in pr.cli("compare", "committer", "--against", "main", expect=0).out
