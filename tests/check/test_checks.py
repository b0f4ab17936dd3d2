"""The check is the unit that the gate guards."""

import json
import random
from itertools import cycle

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import BAD, FIRES, GOOD, NAMES, SILENT, STARTS, fixture

WORDS = ("one", "two", "three", "four", "five")
NO_KEY = {"SKILL_EVALS_API_KEY": None}
EDITED = f"Edited.\nSAY {GOOD}"


def says(word, **more):
    return {"type": "contains", "value": word, "name": word, **more}


def judged(word):
    return {"type": "judge", "criterion": f"It says {word}", "name": word}


def answering(repo, *words):
    """Fixture `alpha` gets an answer with these words, and the others a good one."""
    repo.skill(body=f"ON alpha SAY {' '.join(words) or BAD}\nSAY {GOOD}")


def with_alpha(repo, *checks):
    repo.suite(fixtures=[fixture("alpha", *checks), *map(fixture, NAMES[1:])], min_delta="off")


def regressed(repo):
    return [(each["fixture"], each["check"]) for each in repo.only_skill["regressed_checks"]]


def tallies(repo):
    return list(repo.report()["details"][0]["tally"].values())


@pytest.mark.parametrize("check", [says, judged])
@pytest.mark.parametrize("who", ["member", "fork", "fork of an old report"])
def test_a_fall_from_four_of_five_checks_to_none_is_red_and_names_four(repo, check, who):
    with_alpha(repo, *map(check, WORDS))
    answering(repo, *WORDS[:4])
    repo.cli("run", expect=0)
    if who == "fork of an old report":
        report = repo.report()
        for detail in report["details"]:
            del detail["tally"]
        repo.report_file().write_text(json.dumps(report))
    repo.start_branch()
    answering(repo)
    if who != "member":
        repo.cli("run", "--settle", expect=0)
    repo.cli("check", expect=1, env=None if who == "member" else NO_KEY)
    assert regressed(repo) == [("alpha", word) for word in WORDS[:4]] and repo.only_skill["regressions"] == ["alpha"]


def test_only_the_suspect_check_is_judged_again(repo, model):
    with_alpha(repo, *map(judged, WORDS))
    answering(repo, *WORDS)
    repo.record_baseline()
    model.take()
    answering(repo, *WORDS[1:])
    repo.cli("check", expect=1)
    judge_requests = [seen.prompt for seen in model.requests if seen.is_judge]
    assert sum("It says two" in prompt for prompt in judge_requests) == 1
    assert sum("It says one" in prompt for prompt in judge_requests) > 8


def test_an_assertion_that_only_the_new_skill_meets_hides_no_break(repo):
    with_alpha(repo, says("one"))
    answering(repo, "one")
    repo.record_baseline()
    with_alpha(repo, says("one"), says("two"))
    answering(repo, "two")
    repo.cli("check", expect=1)
    assert regressed(repo) == [("alpha", "one")]


def test_a_known_failure_on_one_check_leaves_the_others_guarded(repo):
    with_alpha(repo, says("one", known_failure="weak"), says("two"))
    answering(repo, "one", "two")
    repo.record_baseline()
    answering(repo, "two")
    repo.cli("check", expect=0)
    answering(repo)
    repo.cli("check", expect=1)
    assert regressed(repo) == [("alpha", "two")]


def test_a_base_without_reports_is_still_run(repo):
    repo.start_branch()
    repo.skill(body="")
    repo.cli("check", "--min-delta", "off", expect=1)
    assert repo.only_skill["regressions"] == list(NAMES)


@pytest.mark.parametrize("command", ["check", "run"])
def test_an_answer_that_never_loaded_the_skill_is_run_again_after_an_edit(repo, model, command):
    repo.suite(fixtures=[fixture("alpha", STARTS), *map(fixture, NAMES[1:]), fixture("quiet", SILENT, word="hello")])
    model.brain = lambda seen: Say(GOOD) if "alpha" in seen.prompt and "committer" in seen.system else obedient(seen)
    repo.record_baseline()
    model.take()
    repo.cli(command, "committer", expect=0)
    assert model.requests == []
    model.brain = obedient
    repo.break_fixture()
    repo.cli(command, expect=1 if command == "check" else 0)
    prompts = {seen.prompt for seen in model.requests}
    assert "commit for alpha" in prompts and "hello for quiet" not in prompts


@pytest.mark.parametrize("seed", range(3))
def test_fixtures_that_rarely_pass_give_no_drift(repo, model, seed):
    chance = random.Random(seed).random
    repo.suite(fixtures=[fixture(f"n{number}", STARTS) for number in range(20)], min_delta="off")
    model.brain = lambda seen: Say(GOOD if chance() < 0.1 else BAD) if seen.results else obedient(seen)
    repo.record_baseline("--concurrency", 1)
    repo.skill(body=EDITED)
    repo.cli("check", "--concurrency", 1, expect=0)


@pytest.mark.parametrize(("flags", "code"), [((), 0), (("--settle",), 1)])
def test_in_a_suite_that_often_fails_drift_blocks_only_on_a_settled_record(repo, model, flags, code):
    repo.suite(fixtures=[fixture(name, STARTS) for name in NAMES], min_delta="off")
    repo.skill(body=f"ON alpha SAY {GOOD}\nSAY {BAD}")
    repo.record_baseline(*flags)
    model.brain = lambda seen: Say(BAD) if seen.results else obedient(seen)
    repo.skill(body=f"Edited.\nON alpha SAY {GOOD}\nSAY {BAD}")
    repo.cli("check", expect=code)
    assert ("--settle" in repo.comment) == (code == 0) and repo.only_skill["drifted"] == ["alpha"] * code


@pytest.mark.parametrize(("word", "code"), [("nothing", 1), ("commit", 0)])
def test_a_new_skill_whose_triggers_never_fire_is_red(pr, word, code):
    pr.skill("newcomer", word=f"{word} anew")
    triggers = [{"query": f"commit anew {number}", "should_trigger": True} for number in range(8)]
    pr.write(".agents/skills/newcomer/evals/eval_queries.json", triggers)
    pr.cli("check", expect=code)


def test_a_broken_description_is_named_first_though_nothing_asserts_the_load(repo):
    repo.suite(fixtures=[fixture(f"n{number}", STARTS) for number in range(10)])
    repo.record_baseline()
    repo.skill(word="nothing")
    repo.cli("check", expect=1)
    assert "loaded in 0 of 10 trials, 10 of 10 at the base" in repo.comment.splitlines()[3]
    assert repo.only_skill["load_rate"] == 0


def test_a_twin_that_loads_in_the_skills_absence_is_named(repo):
    repo.skill("twin", word="comm")
    assert "`twin`" in repo.cli("run", expect=0).out


def test_noise_is_neither_a_fix_nor_a_change_from_the_base(repo, model):
    turns = cycle([BAD, GOOD])
    model.brain = lambda seen: Say(next(turns)) if seen.results and "alpha" in seen.prompt else obedient(seen)
    repo.record_baseline()
    repo.skill(body=EDITED)
    repo.cli("check", "--concurrency", 1, expect=0)
    assert repo.only_skill["fixed"] == [] and "Fixed" not in repo.comment and "from base" not in repo.comment


def test_run_adds_to_the_tally_and_settle_tops_it_up_to_five(repo, model):
    repo.suite(min_delta="off")
    repo.cli("run", expect=0)
    repo.cli("run", expect=0)
    assert tallies(repo) == ["P", "P"]
    repo.skill(body=EDITED)
    repo.cli("run", expect=0)
    assert tallies(repo) == ["PP", "PP"]
    model.take()
    repo.cli("run", "--settle", expect=0)
    assert tallies(repo) == ["PPPPP"] * 2
    # Nine more rounds in each mode. An answer with the skill takes two calls.
    assert len(model.take()) == 6 * 9 * 3
    repo.cli("run", "--settle", expect=0)
    assert model.requests == []


def test_a_wrong_tally_never_convicts(repo):
    repo.break_fixture()
    repo.cli("run", expect=0)
    repo.report_file().write_text(repo.report_file().read_text().replace('"F"', '"PPPPP"'))
    repo.start_branch()
    repo.break_fixture(say="still wrong")
    repo.cli("check", expect=0)


def test_a_red_stays_red_until_something_changes_or_a_fresh_run_is_asked_for(pr, model):
    model.brain = lambda seen: Say(BAD) if "alpha" in seen.prompt and "Edited" in seen.text else obedient(seen)
    pr.skill(body=EDITED)
    pr.cli("check", expect=1)
    model.brain = obedient
    pr.write("README.md", "a new commit that changes nothing")
    pr.commit()
    pr.cli("check", expect=1)
    assert pr.summary["calls"] == 0 and "--fresh" in pr.comment and pr.only_skill["regressions"] == ["alpha"]
    pr.cli("check", "--fresh", expect=0)
    pr.cli("check", expect=0)


def test_a_later_push_tests_the_check_that_was_red_even_if_it_passes_at_first(pr, model):
    pr.break_fixture()
    pr.cli("check", expect=1)
    luck = iter([Say(GOOD)])
    model.brain = lambda seen: (seen.results and "alpha" in seen.prompt and next(luck, None)) or obedient(seen)
    pr.break_fixture(say="still wrong")
    pr.cli("check", expect=1)
    assert pr.only_skill["regressions"] == ["alpha"]


@pytest.mark.parametrize(("flags", "code", "calls"), [((), 0, 12), (("--thorough",), 1, None)])
def test_thorough_catches_a_break_that_passes_its_first_trial(pr, model, flags, code, calls):
    luck = iter([Say(GOOD)])
    model.brain = lambda seen: (seen.results and "alpha" in seen.prompt and next(luck, None)) or obedient(seen)
    pr.break_fixture()
    pr.cli("check", "--concurrency", 1, *flags, expect=code)
    assert calls in (None, pr.summary["calls"])


def test_a_reworded_description_that_fires_now_and_then_where_it_must_not_is_red(repo, model):
    repo.suite(fixtures=[fixture("alpha", FIRES), fixture("quiet", SILENT, word="hello")])
    repo.record_baseline()
    fires = cycle([False, True])

    def brain(seen):
        if "hello" in seen.prompt and "Use for comm." in seen.system and not seen.results and next(fires):
            return Call("skill", {"name": "committer"})
        return obedient(seen)

    model.brain = brain
    repo.skill(word="comm")
    repo.cli("check", "--concurrency", 1, expect=1)
    assert repo.only_skill["regressions"] == ["quiet"]


def test_one_mode_after_the_other_gives_the_total_and_the_delta(repo):
    assert "6/6" in repo.cli("run", "--mode", "with_skill", expect=0).out
    assert "+100 ± 57" in repo.cli("run", "--mode", "without_skill", expect=0).out
