"""`init --uncovered`, on the scripted model."""

import json
from collections import Counter

import pytest
import yaml

from skill_evals.domain.transcript import Trial
from skill_evals.init.proof import Proof, Tally, finding_of
from tests.doubles.http import Raw
from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import FIRES, GOOD, fixture

FILE = "evals/committer/fixtures.yml"
BODY = f"## Format\n\nSAY {GOOD}\n\n## Reverts\n\nON undo SAY revert: done\n"
COMMAND = ("init", "committer", "--uncovered")


def draft(name, prompt, value):
    return {"name": name, "prompt": prompt, "assertions": [{"type": "contains", "value": value}]}


GUARD = draft("alpha", "commit an undo", "revert")
IDLE = draft("idle", "commit this", "done")
WRONG = draft("wrong", "commit the undo", "never said")


def is_drafting(seen):
    return seen.prompt.startswith("Draft")


def drafting(*drafts, otherwise=obedient):
    return lambda seen: Say("\n".join(map(json.dumps, drafts))) if is_drafting(seen) else otherwise(seen)


def added(repo):
    return [each for each in yaml.safe_load(repo.read(FILE))["fixtures"] if each.get("draft")]


@pytest.fixture
def gap(empty):
    empty.config()
    empty.skill(body=BODY)
    empty.suite(fixtures=[fixture("alpha"), fixture("bravo")])
    empty.write(FILE, "# mine\n" + empty.read(FILE))
    return empty


def test_only_the_draft_that_needs_the_section_is_added_and_it_closes_the_gap(gap, model):
    model.brain = drafting(GUARD, IDLE, WRONG)
    before = gap.read(FILE)
    said = gap.cli(*COMMAND, expect=0).err
    assert gap.read(FILE).startswith(before)
    assertions = [FIRES, *GUARD["assertions"]]
    assert added(gap) == [
        GUARD | {"name": "alpha-2", "description": 'Guards "Reverts"', "draft": True, "assertions": assertions}
    ]
    assert "Kept `alpha-2`. It passed 5 of 5 trials with the section, and 0 without." in said
    assert "Dropped `idle`, which does not need the section" in said
    assert "Dropped `wrong`, which fails even with the section (" in said and "never said" in said
    assert f"{len(model.requests)} calls made" in said
    (asked,) = filter(is_drafting, model.take())
    assert "<section>\n## Reverts\n\nON undo SAY revert: done\n</section>" in asked.prompt
    assert not list(gap.root.glob("evals/*/results")) and not (gap.root / ".github").exists()

    with_the_draft = gap.read(FILE)
    assert "Nothing was drafted" in gap.cli(*COMMAND, expect=0).err
    assert gap.read(FILE) == with_the_draft


def test_the_coverage_comes_from_the_cache(gap, model):
    model.brain = drafting(GUARD)
    gap.cli("coverage", expect=0)
    model.take()
    gap.cli(*COMMAND, expect=0)
    assert {seen.prompt for seen in model.take() if not is_drafting(seen)} == {GUARD["prompt"]}


def test_a_draft_that_was_lucky_at_first_is_dropped(gap, model):
    answers = Counter()

    def lucky_twice(seen):
        if seen.prompt != GUARD["prompt"] or not seen.results:
            return obedient(seen)
        has_section = "Reverts" in seen.results[0]
        answers[has_section] += 1
        return Say("revert" if has_section == (answers[has_section] <= 2) else "no")

    model.brain = drafting(GUARD, otherwise=lucky_twice)
    said = gap.cli(*COMMAND, expect=0).err
    assert "whose results vary too much" in said and "nothing was added" in said and not added(gap)


def test_one_cap_covers_the_coverage_and_the_drafts_and_what_was_proved_is_kept(gap, model):
    gap.skill(body=BODY + "\n## Tags\n\nON tag SAY t\n")
    model.brain = drafting(GUARD)
    gap.cli("coverage", "--cache-dir", gap.root.parent / "other-cache", expect=0)
    # One call drafts, and each of the ten trials takes two.
    cap = len(model.take()) + 1 + 20
    said = gap.cli(*COMMAND, "--max-calls", cap, expect=3).err
    assert len(model.take()) == cap and f"the budget of {cap} calls is spent" in said
    assert [each["name"] for each in added(gap)] == ["alpha-2"]


@pytest.mark.parametrize("cap", [1, 7])
def test_a_cap_that_ends_the_trials_early_adds_nothing(gap, model, cap):
    model.brain = drafting(GUARD)
    if cap > 1:
        gap.cli("coverage", expect=0)
        model.take()
    said = gap.cli(*COMMAND, "--max-calls", cap, expect=3).err
    assert len(model.take()) == cap and not added(gap) and "consider cutting" not in said


def test_a_script_that_the_model_drafts_is_neither_run_nor_written(gap, model):
    model.brain = drafting(GUARD | {"assertions": [{"type": "script", "run": "true"}]})
    assert "holds no draft" in gap.cli(*COMMAND, "--allow-scripts", expect=0).err
    assert not added(gap)


def test_an_error_without_the_section_is_not_a_failure(gap, model):
    def refusing(seen):
        if seen.prompt == GUARD["prompt"] and seen.results and "Reverts" not in seen.results[0]:
            return Raw(400, {"error": {"message": "no"}})
        return obedient(seen)

    model.brain = drafting(GUARD, otherwise=refusing)
    assert "could not be graded" in gap.cli(*COMMAND).err and not added(gap)


def test_a_suite_of_another_format_gets_a_file_of_its_own(empty, model):
    empty.config()
    empty.skill(body=BODY)
    case = {"id": 1, "prompt": "commit it", "expectations": ["It says feat"]}
    empty.write(".agents/skills/committer/evals/evals.json", {"skill_name": "committer", "evals": [case]})
    model.brain = drafting(GUARD)
    empty.cli(*COMMAND, expect=0)
    empty.cli("run", expect=0)
    assert len(empty.statuses()) == 2 and empty.statuses()["alpha"] == "pass"


def test_bad_input_costs_no_call(gap, model):
    assert "--no-draft" in gap.cli(*COMMAND, "--no-draft", expect=2).err
    gap.write(FILE, gap.read(FILE).encode("utf-16"))
    assert "UTF-8" in gap.cli(*COMMAND, expect=2).err
    gap.skill("other", word="other")
    assert "skill-evals init other" in gap.cli("init", "other", "--uncovered", expect=2).err
    assert model.requests == []


def chance_of_keeping(rate_with, rate_without):
    """Exact, over every way in which the trials can go."""
    kept, undecided = 0, {Tally(): 1}
    while undecided:
        following = Counter()
        for tally, chance in undecided.items():
            for whole, first in (("pass", rate_with), ("fail", 1 - rate_with)):
                for lacking, second in (("pass", rate_without), ("fail", 1 - rate_without)):
                    following[tally.plus(Trial(whole), Trial(lacking))] += chance * first * second
        findings = {tally: finding_of(tally, deterministic=False) for tally in following}
        kept += sum(following[tally] for tally in findings if findings[tally] is Proof.GUARDS)
        undecided = {tally: following[tally] for tally in findings if findings[tally] is None}
    return kept


def test_the_rule_keeps_the_rates_that_the_manual_gives():
    assert max(chance_of_keeping(rate / 20, rate / 20) for rate in range(21)) <= 0.002
    assert round(chance_of_keeping(0.95, 0.1), 2) == 0.87


def test_with_a_deterministic_model_one_pair_decides(gap, model):
    model.brain = drafting(GUARD, IDLE)
    said = gap.cli(*COMMAND, "--deterministic", expect=0).err
    assert "Kept `alpha-2`. It passed 1 of 1 trial with" in said and "Dropped `idle`" in said


def test_another_subject_of_the_same_name_is_not_run_and_lends_no_section(gap, model):
    gap.write(".github/agents/committer.agent.md", "---\ndescription: Commits.\n---\n## Foreign\n\nNo guard here.\n")
    gap.suite("agent-tests", [fixture("alpha", {"type": "min_length", "value": 1})], agent="committer")
    gap.suite(fixtures=[fixture("alpha")], skill=".agents/skills/committer")
    model.brain = drafting(GUARD)
    gap.cli(*COMMAND, expect=0)
    assert [each["description"] for each in added(gap)] == ['Guards "Reverts"']
    assert not any("No guard here" in seen.text for seen in model.log)


def test_a_dry_run_prices_the_coverage_and_the_drafts(gap, model):
    gap.cli("coverage", expect=0)
    model.take()
    said = gap.cli(*COMMAND, "--dry-run", expect=0).out
    assert "Expected for the coverage: no calls." in said
    # One request, and five pairs of trials for each of three drafts, at two calls a trial.
    assert "no fixture guards: 61 calls" in said
    assert model.take() == []
