"""The coverage method, against made-up checks whose needs are known."""

import random
from functools import partial
from itertools import permutations

import pytest

from benchmarks import coverage as benchmark
from skill_evals.coverage.method.evidence import RemovalSurvey
from skill_evals.coverage.method.steps import findings, next_removals

both_models = pytest.mark.parametrize("deterministic", [False, True], ids=["sampling", "deterministic"])


def survey(sections, passes, *, deterministic=False, stop_after=None):
    """Surveys one check, where `passes` gives its result for a set of removed sections. Gives findings and trials."""
    asked = RemovalSurvey(sections, {"f": ["a"]}, deterministic)
    trials, ran = {}, 0
    while ran != stop_after and (removals := next_removals(asked, {"f": trials})):
        (removal,) = removals
        trials.setdefault(removal.removed, []).append({"a": passes(removal.removed)})
        ran += 1
    return findings(asked, {"f": trials}), ran


def having(status, found):
    return {section for section, finding in enumerate(found) if finding.status == status}


@both_models
@pytest.mark.parametrize("needed", [set(), {0}, {7}, {2, 5}, {1, 4, 6}], ids=str)
def test_just_the_needed_sections_are_protected(needed, deterministic):
    found, _ = survey(8, lambda removed: not removed & needed, deterministic=deterministic)
    assert having("protected", found) == needed
    assert having("no_effect_seen", found) == set(range(8)) - needed


@both_models
@pytest.mark.parametrize("harmful", range(8))
def test_a_section_that_breaks_a_check_is_harmful(harmful, deterministic):
    found, _ = survey(8, lambda removed: harmful in removed, deterministic=deterministic)
    assert having("harmful", found) == {harmful}
    assert having("protected", found) == set()


@both_models
def test_a_rule_that_is_stated_twice_leaves_both_sections_undecided(deterministic):
    found, _ = survey(8, lambda removed: not {1, 6} <= removed, deterministic=deterministic)
    assert having("undecided", found) == {1, 6}
    assert (found[1].partners, found[6].partners) == ({6}, {1})


@both_models
@pytest.mark.parametrize("sections", [2, 5, 8])
def test_an_exception_is_protected_wherever_its_rule_lies(sections, deterministic):
    for rule, exception in permutations(range(sections), 2):
        passes = partial(_follows_the_exception, rule, exception)
        found, _ = survey(sections, passes, deterministic=deterministic)
        assert having("protected", found) == {exception}


def _follows_the_exception(rule, exception, removed):
    return exception not in removed or rule in removed


@both_models
def test_a_survey_that_is_cut_short_never_clears_the_needed_section(deterministic):
    _, trials = survey(8, lambda removed: 3 not in removed, deterministic=deterministic)
    for limit in range(trials):
        found, _ = survey(8, lambda removed: 3 not in removed, deterministic=deterministic, stop_after=limit)
        assert found[3].status in ("undecided", "protected")


@both_models
@pytest.mark.parametrize("result", [False, None], ids=["always fails", "never decided"])
def test_a_check_that_shows_nothing_names_no_section_and_ends(result, deterministic):
    found, trials = survey(16, lambda removed: result, deterministic=deterministic, stop_after=100)
    assert trials < 30
    assert having("protected", found) == having("harmful", found) == set()


def test_a_coin_names_few_sections():
    source = random.Random(1)
    named = 0
    for _ in range(20):
        found, _ = survey(8, lambda removed: source.random() < 0.5)
        named += len(having("protected", found) | having("harmful", found))
    assert named <= 0.02 * 20 * 8


def test_the_benchmark_meets_its_targets_on_a_few_skills():
    (row,) = [row for row in benchmark.ROWS if row.has_target]
    ours = benchmark.simulate(row, 10, 1, benchmark.by_the_product)
    rival = benchmark.cheapest_rival(row, 10, 1, ours)
    assert ours.found >= benchmark.LEAST_FOUND
    assert ours.wrong <= benchmark.MOST_WRONG
    assert ours.trials <= benchmark.MOST_TRIALS * rival.trials
