"""A red check can be believed."""

import random
import threading
from itertools import cycle

import pytest

from benchmarks import noise
from skill_evals.stats.decide import share_false_alarms
from tests.doubles.http import DROP, Raw
from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import BAD, FIRES, GOOD, NAMES, STARTS, fixture, trial_count

EDITED = f"Edited.\nSAY {GOOD}"


def answers(model, choose):
    """`choose` may replace the answer that follows a loaded skill."""
    model.brain = lambda seen: Say(text) if seen.results and (text := choose(seen)) else obedient(seen)


def asked(model, name):
    return [seen for seen in model.requests if seen.results and name in seen.prompt]


def test_a_slip_is_flaky_and_only_the_suspect_is_run_again(pr, model):
    slips = iter([BAD])
    answers(model, lambda seen: "alpha" in seen.prompt and next(slips, None))
    pr.skill(body=EDITED)
    pr.cli("check", "--min-delta", "off", expect=0)
    assert (
        pr.only_skill["flaky"] == ["alpha"] and "failed at first, then base passed 2/2, head passed 2/2" in pr.comment
    )
    assert (len(asked(model, "alpha")), len(asked(model, "bravo"))) == (5, 1)


def test_a_check_that_fails_only_in_the_deltas_later_rounds_is_confirmed_too(pr, model):
    luck = iter([GOOD])
    answers(model, lambda seen: "alpha" in seen.prompt and next(luck, None))
    pr.break_fixture()
    pr.cli("check", "--min-delta", "60%", expect=1)
    assert pr.only_skill["regressions"] == ["alpha"]
    assert f"After: `{BAD}`" in pr.comment and "The cause is" in pr.comment


def test_a_slip_in_the_deltas_later_rounds_stays_green(pr, model):
    slips = iter([GOOD, BAD, BAD])
    answers(model, lambda seen: "alpha" in seen.prompt and next(slips, None))
    pr.skill(body=EDITED)
    pr.cli("check", "--min-delta", "60%", expect=0)
    on_the_base = [seen for seen in asked(model, "alpha") if "Edited." not in seen.results[0]]
    assert on_the_base


def test_a_trial_whose_answer_was_not_kept_is_never_quoted(repo, model):
    late_pass = iter([BAD] * 8 + [GOOD])
    answers(model, lambda seen: "alpha" in seen.prompt and next(late_pass, BAD))
    repo.record_baseline("--trials", "9")
    repo.skill(body=EDITED)
    repo.cli("check", expect=0)
    assert "not its answer" not in repo.read(".skill-evals/out/report.html")


def test_a_stray_first_trial_is_not_shown_as_the_cause(repo, model):
    repo.skill("bystander", word="nothing", body="SAY stray")
    repo.record_baseline()
    strays = iter([Call("skill", {"name": "bystander"})])
    model.brain = lambda seen: ("alpha" in seen.prompt and next(strays, None)) or obedient(seen)
    repo.break_fixture()
    repo.cli("check", expect=1)
    assert f"After: `{BAD}`" in repo.comment and "took" not in repo.comment and "stray" not in repo.comment


@pytest.mark.parametrize(("later", "status", "trials"), [(BAD, "fail", 3), (GOOD, "pass", 3)])
def test_one_lucky_pass_is_not_recorded_as_a_fix(repo, model, later, status, trials):
    repo.break_fixture()
    repo.cli("run", expect=0)
    luck = iter([GOOD])
    answers(model, lambda seen: "alpha" in seen.prompt and next(luck, later))
    repo.skill(body=EDITED)
    repo.cli("run", expect=0)
    detail = repo.report()["details"][0]
    assert (detail["status"], trial_count(detail)) == (status, trials)


def test_pairs_are_fresh_every_time_and_run_the_bases_skill(pr, model):
    pr.break_fixture()
    pr.cli("check", expect=1)
    model.take()
    # Without its verdict in the cache, but with the first trials.
    next(pr.root.glob(".skill-evals/cache/*.red.json")).unlink()
    pr.cli("check", expect=1)
    head = [seen for seen in asked(model, "alpha") if BAD in seen.results[0]]
    assert len(head) >= 4 and len(asked(model, "alpha")) == 2 * len(head) and not asked(model, "bravo")


def test_a_fixture_that_failed_at_the_base_does_not_block(repo):
    repo.break_fixture()
    repo.record_baseline()
    repo.break_fixture(say="still wrong")
    repo.cli("check", expect=0)
    assert repo.only_skill["failing"] == ["alpha"] and "Failing as at the base" in repo.comment


def test_a_slip_on_record_is_not_put_down_to_other_settings(repo, model):
    repo.suite(fixtures=[fixture("alpha")], min_delta="off")
    slips = iter([BAD])
    answers(model, lambda seen: next(slips, None))
    repo.record_baseline("--trials", "21", "--concurrency=1")
    repo.suite(fixtures=[fixture("alpha"), fixture("bravo")], min_delta="off")
    repo.cli("check", expect=0)
    assert "Usually passes on record, and not blocking, as nothing ties its failure to this change" in repo.comment


def test_a_fixture_recorded_as_failing_by_chance_is_still_protected(repo, model):
    answers(model, lambda seen: "alpha" in seen.prompt and BAD)
    repo.record_baseline()
    model.brain = obedient
    repo.break_fixture()
    repo.cli("check", expect=1)
    assert repo.only_skill["regressions"] == ["alpha"]


def test_drift_blocks_blames_no_edit_and_clears_with_refreshed_reports(pr, model):
    answers(model, lambda seen: "alpha" in seen.prompt and BAD)
    pr.skill(body=EDITED)
    pr.cli("check", expect=1)
    assert (pr.only_skill["drifted"], pr.only_skill["regressions"]) == (["alpha"], [])
    assert "this edit is not the cause" in pr.comment and len(asked(model, "alpha")) == 17
    pr.cli("check", "--on-drift", "warn", expect=0)
    assert pr.only_skill["drifted"] == ["alpha"]
    pr.cli("run", "--fresh", expect=0)
    pr.cli("check", expect=0)
    assert pr.only_skill["failing"] == ["alpha"]


def test_a_schedule_is_fresh_and_catches_drift(pr, model):
    answers(model, lambda seen: "alpha" in seen.prompt and BAD)
    pr.cli("check", expect=0)
    assert model.requests == []
    pr.cli("check", expect=1, env={"GITHUB_EVENT_NAME": "schedule"})
    assert pr.only_skill["drifted"] == ["alpha"] and pr.summary["reused"] == 0


@pytest.mark.parametrize("merged", ["skill", "assertion"])
def test_a_pending_refresh_is_not_taken_for_drift(pr, merged):
    pr.git("checkout", "-q", "main")
    if merged == "skill":
        pr.break_fixture()
    else:
        pr.suite(fixtures=[fixture("alpha", FIRES, {**STARTS, "value": "fix"}), *map(fixture, NAMES[1:])])
    pr.start_branch()
    skill = ".agents/skills/committer/SKILL.md"
    pr.write(skill, pr.read(skill) + "Harmless.\n")
    pr.cli("check", expect=0)
    assert pr.only_skill["failing"] == ["alpha"]


@pytest.mark.parametrize("through", ["config", "flag"])
def test_when_the_model_changes_the_base_side_runs_the_baselines(pr, model, through):
    answers(model, lambda seen: "alpha" in seen.prompt and seen.body["model"] == "m2" and BAD)
    if through == "config":
        pr.config(model="m2")
    pr.write("README.md", "unrelated")
    pr.commit()
    pr.cli("check", *(["--model", "m2"] if through == "flag" else []), expect=1)
    assert pr.only_skill["regressions"] == ["alpha"]
    assert "after the model changed from `m1` to `m2`" in pr.comment and "m2-0101" in pr.comment


def test_a_retired_baseline_model_does_not_block_the_move(pr, model):
    slips = iter([Say(BAD)])
    model.brain = lambda seen: Raw(404, {"error": {}}) if seen.body["model"] == "m1" else next(slips, obedient(seen))
    pr.config(model="m2")
    pr.cli("check", "--concurrency", 1, expect=0)
    assert "no longer serves" in pr.comment


def test_what_the_new_model_breaks_after_a_retirement_is_laid_to_the_move(pr, model):
    gone = Raw(400, {"error": {"message": "m1 is not a valid model ID"}})
    answers(model, lambda seen: "alpha" in seen.prompt and BAD)
    answer = model.brain
    model.brain = lambda seen: gone if seen.body["model"] == "m1" else answer(seen)
    pr.config(model="m2")
    pr.cli("check", expect=1)
    assert "the change of model is the cause" in pr.comment and "not the cause" not in pr.comment
    assert "The base ran on" not in pr.comment


def test_one_lost_request_does_not_retire_the_baselines_model(pr, model):
    glitches = iter([Raw(404, {"error": {}})])
    answers(model, lambda seen: "alpha" in seen.prompt and seen.body["model"] == "m2" and BAD)
    answer = model.brain
    model.brain = lambda seen: (seen.body["model"] == "m1" and next(glitches, None)) or answer(seen)
    pr.config(model="m2")
    pr.cli("check", "--on-drift", "warn", expect=1)


def test_a_skill_that_git_does_not_track_yet_is_compared_with_the_base(pr, model):
    pr.skill("thief", word="commit for alpha", body=f"SAY {BAD}")
    pr.cli("check", expect=1)
    assert " before, " in pr.comment and "`thief` took the prompt" in pr.comment


def test_a_model_that_the_base_already_uses_gates_nothing(pr, model):
    pr.git("checkout", "-q", "main")
    pr.config(model="m2")
    pr.start_branch()
    pr.write("README.md", "unrelated")
    pr.commit()
    pr.cli("check", expect=0)
    assert model.requests == []


def test_a_baseline_from_another_provider_gives_no_drift_verdict(pr, model):
    answers(model, lambda seen: "alpha" in seen.prompt and BAD)
    pr.skill(body=EDITED)
    pr.cli("check", "--provider", "anthropic", "--model", "m1", expect=0)
    assert pr.only_skill["drifted"] == [] and "cannot show whether the model has drifted" in pr.comment


def test_a_deterministic_provider_needs_no_repeats(pr, model):
    pr.break_fixture()
    pr.cli("check", "--deterministic", expect=1)
    assert len(asked(model, "alpha")) == 2


def test_without_a_base_version_a_regression_takes_16_failures_in_a_row(repo, model):
    repo.cli("run", expect=0)
    model.take()
    repo.break_fixture()
    repo.cli("check", expect=1)
    assert len(asked(model, "alpha")) == 1 + 16
    outcomes = iter([BAD] * 15 + [GOOD])
    answers(model, lambda seen: "alpha" in seen.prompt and next(outcomes, BAD))
    next(repo.root.glob(".skill-evals/cache/*.red.json")).unlink()
    repo.cli("check", expect=0)
    assert repo.only_skill["flaky"] == ["alpha"]


def test_a_loss_spread_over_the_suite_is_a_broad_loss(repo, model):
    names = [f"n{number:02}" for number in range(20)]
    repo.suite(fixtures=list(map(fixture, names)))
    repo.record_baseline()
    turns = {name: cycle([BAD, BAD, GOOD, GOOD, GOOD]) for name in names}
    answers(model, lambda seen: "Edited" in seen.results[0] and next(turns[seen.prompt[-3:]]))
    repo.skill(body=EDITED)
    repo.cli("check", expect=1)
    assert repo.only_skill["broad_loss"] and repo.only_skill["regressions"] == [] and "broad loss" in repo.comment


def test_a_delta_near_the_threshold_gets_more_trials_in_both_modes_and_an_interval(repo, model):
    turns = {name: cycle([GOOD, BAD] if index % 2 else [BAD, GOOD]) for index, name in enumerate(NAMES)}
    answers(model, lambda seen: next(turns[seen.prompt.split()[-1]]))
    repo.cli("check", expect=0)
    without = [seen for seen in model.requests if "committer" not in seen.text]
    assert len(without) == len(asked(model, "commit")) > 12 and "+50 ± " in repo.comment


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("broken", "clean_code"), [(True, 1), (False, 0)])
def test_a_fifth_of_requests_failing_gives_no_false_verdict(pr, model, seed, broken, clean_code):
    now, chance, lock = {"retry-after": "0"}, random.Random(seed), threading.Lock()
    faults = [Raw(429, {"error": {}}, now), Raw(500, "oops", now), DROP, Raw(200, '{"output": [', now)]

    def brain(seen):
        with lock:
            return chance.choice(faults) if chance.random() < 0.2 else obedient(seen)

    model.brain = brain
    pr.break_fixture() if broken else pr.skill(body=EDITED)
    # With no retries at all, the faults reach the gate itself.
    ran = pr.cli("check", "--retries", seed * 2)
    assert ran.code in (clean_code, 3)
    assert pr.only_skill["regressions"] == (["alpha"] if ran.code == 1 else []) and not pr.only_skill["drifted"]


def test_suites_share_the_one_percent_and_edited_ones_get_most():
    assert share_false_alarms({"a": True}) == {"a": 0.01}
    assert share_false_alarms({"a": True, "b": False, "c": False}) == pytest.approx(
        {"a": 0.008, "b": 0.001, "c": 0.001}
    )


SMALL_ROWS = [row for row in noise.ROWS if row.target != "none" and row.suites == 1 and row.suite != "REF × 5"]


@pytest.mark.parametrize("row", SMALL_ROWS, ids=lambda row: row.name)
def test_a_small_seeded_simulation_stays_near_its_target(row):
    # The targets themselves need the benchmark's sample; this one has a standard error of several points.
    # TAU's suites differ widely in what they cost, so their mean needs more of them.
    measured = noise.simulate(row, on_record=5, pull_requests=120 if row.suite == "TAU" else 40, seed=1)
    assert row.least_red[1] - 0.12 <= measured.red <= row.most_red + 0.03
    assert measured.calls <= 1.2 * row.most_calls[1]


def test_a_break_committed_on_the_default_branch_is_red_until_it_is_recorded(pr):
    pr.git("checkout", "-q", "main")
    pr.break_fixture()
    pr.commit()
    pr.cli("check", expect=1)
    assert pr.only_skill["regressions"] == ["alpha"]
    pr.cli("run", expect=0)
    pr.commit()
    pr.cli("check", expect=0)


def test_a_prompt_that_no_longer_loads_the_skill_is_named_first(repo):
    fixtures = [fixture(name, STARTS, word="commit please") for name in NAMES[1:]]
    repo.suite(fixtures=[fixture("alpha", STARTS), *fixtures])
    repo.record_baseline()
    repo.skill(word="commit please")
    repo.cli("check", expect=1)
    assert repo.comment.index("`committer` stopped loading for `alpha`.") < repo.comment.index("The cause is")
