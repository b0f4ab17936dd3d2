"""The search for the hunk, against made-up checks whose causes are known."""

import random
from collections import defaultdict

import pytest

from benchmarks import causes as benchmark
from skill_evals.blame.reverts import Broken
from skill_evals.blame.search import Search, expected_trials, most_trials
from skill_evals.domain.score import Score

both_models = pytest.mark.parametrize("deterministic", [False, True], ids=["sampling", "deterministic"])


def broken_by(*causes):
    """A check that fails while all the hunks of any of these causes are present."""
    return lambda reverted: all(reverted & set(cause) for cause in causes)


def run(hunks, checks, *, deterministic=False, stop_after=None):
    """Searches for `checks`, each by "fixture/check". Gives the causes and the trials that were run."""
    broken = [Broken(*name.split("/"), Score(6, 6), Score(0, 6)) for name in checks]
    search = Search(hunks, broken, deterministic=deterministic)
    ran = []
    while probes := search.next_probes():
        for probe in probes:
            if len(ran) == stop_after:
                return search.causes(), ran
            search.record(probe, {key: checks[f"{probe.fixture}/{key}"](probe.reverted) for key in probe.checks})
            ran.append(probe)
    return search.causes(), ran


def told(causes):
    return [(cause.kind, cause.hunks, "".join(each.broken.check for each in cause.effects)) for cause in causes]


@both_models
@pytest.mark.parametrize("hunks", [2, 3, 8, 33])
def test_a_culprit_is_named_wherever_it_is_at_about_the_estimated_price(hunks, deterministic):
    for culprit in range(hunks):
        causes, ran = run(hunks, {"f/a": broken_by([culprit])}, deterministic=deterministic)
        assert told(causes) == [("alone", (culprit,), "a")]
        assert len(ran) <= expected_trials(hunks, 1, deterministic=deterministic)


def test_the_counts_come_from_trials_after_the_culprit_was_chosen():
    (cause,), ran = run(8, {"f/a": broken_by([0])})
    slots = [probe.slot for probe in ran if probe.reverted == {0}]
    assert cause.effects[0].score == Score(4, 4)
    assert len(slots) > 4
    assert slots == list(range(len(slots)))


@pytest.mark.parametrize(("hunks", "expected"), [(1, ("alone", (0,), "a")), (0, ("undecided", (), "a"))])
def test_with_nothing_to_choose_from_nothing_is_run(hunks, expected):
    causes, ran = run(hunks, {"f/a": broken_by([0])})
    assert (told(causes), ran) == ([expected], [])


@both_models
@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        ({"f/a": [[2]], "g/b": [[6]]}, [("alone", (2,), "a"), ("alone", (6,), "b")]),
        ({"f/a": [[2]], "f/b": [[6]]}, [("alone", (2,), "a"), ("alone", (6,), "b")]),
        ({"f/a": [[2], [6]]}, [("alone", (2,), "a"), ("alone", (6,), "a")]),
        ({"f/a": [[2], [6]], "g/b": [[6]]}, [("alone", (2,), "a"), ("alone", (6,), "ab")]),
        ({"f/a": [[6]], "g/b": [[2], [6]]}, [("alone", (2,), "b"), ("alone", (6,), "ab")]),
        ({"f/a": [[2, 6]], "g/b": [[2, 6]]}, [("together", (2, 6), "ab")]),
        ({"f/a": [[2, 6]], "g/b": [[2]]}, [("alone", (2,), "b"), ("together", (2, 6), "a")]),
        ({"f/a": [[0, 3, 7]]}, [("together", (0, 3, 7), "a")]),
        ({"f/a": [[1], [4, 5]]}, [("alone", (1,), "a"), ("together", (4, 5), "a")]),
    ],
)
def test_several_hunks_are_told_apart(checks, expected, deterministic):
    causes, _ = run(8, {name: broken_by(*causes) for name, causes in checks.items()}, deterministic=deterministic)
    assert told(causes) == expected


@pytest.mark.parametrize("cause", [[5], [2, 5]])
def test_checks_that_broke_together_share_the_search(cause):
    check = broken_by(cause)
    _, alone = run(16, {"f/a": check})
    _, same_fixture = run(16, {"f/a": check, "f/b": check})
    causes, two_fixtures = run(16, {"f/a": check, "g/b": check})
    # Each hunk of the cause is reverted for four trials of each other check, unless its fixture has had those.
    assert len(same_fixture) == len(alone) + 4 * (len(cause) - 1)
    assert len(two_fixtures) == len(alone) + 4 * len(cause)
    assert len(causes) == 1


@both_models
def test_nothing_is_named_when_no_revert_helps(deterministic):
    causes, _ = run(8, {"f/a": lambda _: False}, deterministic=deterministic)
    assert told(causes) == [("undecided", (), "a")]


def test_a_check_that_cannot_be_graded_is_given_up_and_the_others_go_on():
    causes, ran = run(8, {"f/a": lambda _: None, "g/b": broken_by([3])})
    assert told(causes) == [("alone", (3,), "b"), ("undecided", (), "a")]
    assert sum(probe.fixture == "f" for probe in ran) == 3


def test_results_that_never_settle_end_at_the_limit():
    coin = iter([True, False] * 1000)
    causes, ran = run(8, {"f/a": lambda _: next(coin)})
    assert told(causes) == [("undecided", (), "a")]
    assert len(ran) == most_trials(8, 1)


@pytest.mark.parametrize("truth", [[(3,)], [(2,), (6,)], [(2, 6)]])
def test_a_search_that_is_stopped_says_only_what_it_has_shown(truth):
    check = broken_by(*truth)
    _, ran = run(8, {"f/a": check})
    shown = []
    for trials in range(len(ran)):
        (cause,), _ = run(8, {"f/a": check}, stop_after=trials)
        assert cause.kind == "undecided"
        if cause.hunks:
            assert check(set(cause.hunks))
            shown.append(len(cause.hunks))
    assert shown == sorted(shown, reverse=True)
    assert shown[-1] == len(truth)


@pytest.mark.parametrize("seed", range(4))
def test_a_deterministic_model_that_any_edit_can_flip_is_never_asked_twice_or_misreported(seed):
    source = random.Random(seed)
    for _ in range(100):
        hunks = source.randint(2, 10)
        answers = {name: defaultdict(lambda: source.random() < 0.5) for name in ("f/a", "f/b", "g/c")}
        causes, ran = run(hunks, {name: each.__getitem__ for name, each in answers.items()}, deterministic=True)
        assert all(probe.slot == 0 and probe.reverted for probe in ran)
        effects = [effect for cause in causes for effect in cause.effects]
        assert {effect.broken.check for effect in effects} == {"a", "b", "c"}
        for effect in effects:
            if effect.reverted:
                assert answers[f"{effect.broken.fixture}/{effect.broken.check}"][frozenset(effect.reverted)]


@pytest.mark.parametrize("row", [row for row in benchmark.ROWS if row.target != "none"], ids=lambda row: row.name)
def test_the_benchmark_meets_its_targets(row):
    assert benchmark.simulate(row, 200, seed=1).meets(row)
