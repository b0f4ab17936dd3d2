"""Races the edits, confirms one on new tasks, and looks for harm. It does no I/O, so the benchmark plays it too.

An edit is known by its number. Only one is ever tested, on one check that was named beforehand.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial
from skill_evals.improve.weakness import SuiteFixture, Weakness
from skill_evals.stats.bets import lead_growth
from skill_evals.stats.comparison import Pair
from skill_evals.stats.contest import Contest, Draw

EDITS, NEW_TASKS = 8, 12
# With fewer, even a clean sweep on a deterministic model would not rule out chance.
FEWEST_TASKS = 6
# The chance that a first attempt confirms an edit that does not help.
_ERROR = 0.05

# These only steer the spending.
# The trials of each edit in each round of the race, and on a deterministic model the most fixtures of its only round.
_ROUNDS, _EXACT_ROUND = (2, 4, 4), 3
_MOST_PAIRS, _PAIRS_AT_ONCE = 60, 2
# The confirmation gives up once the edit is this many wins behind this mean lead.
_WINS_BEHIND, _LEAST_LEAD = 4, 0.2
# A check holds once its passes lead its failures by the first figure, and not if they trail by the second.
_LEAD_TO_HOLD, _LAG_TO_FAIL, _MOST_GUARD_TRIALS = 2, 4, 12

# Gives a new trial for each edit and fixture, with every check decided. None is the unedited subject.
RunTrials = Callable[[Sequence[tuple[int | None, SuiteFixture]]], list[Trial]]
Checks = Mapping[SuiteFixture, frozenset[str]]


@dataclass(frozen=True)
class Confirmation:
    """The passes on the new tasks, without the edit and with it. `passed` holds the tasks that it mostly passed."""

    is_shown: bool
    before: Score
    after: Score
    passed: tuple[SuiteFixture, ...]


def race(weakness: Weakness, edits: int, run: RunTrials) -> int | None:
    """The best edit by successive halving on the failing fixtures, or None if it beats nothing. It is no evidence."""
    fixtures = [each.checking([weakness.check]) for each in weakness.failures]
    rounds = (min(len(fixtures), _EXACT_ROUND),) if weakness.worst.exact else _ROUNDS
    in_turn, alive, passes = cycle(fixtures), list(range(edits)), Counter[int]()
    # The places do not depend on the edits, so that among few a good one survives a slip.
    places = EDITS
    for size in rounds:
        places //= 2
        batch = list(islice(in_turn, size))
        jobs = [(edit, each) for edit in alive for each in batch]
        passes.update(edit for (edit, _), trial in zip(jobs, run(jobs), strict=True) if trial.status == "pass")
        alive = sorted(alive, key=lambda edit: -passes[edit])[:places]
    return alive[0] if passes[alive[0]] / sum(rounds) > weakness.passes.rate else None


def confirm(edit: int, tasks: Sequence[SuiteFixture], run: RunTrials, attempt: int, seed: str) -> Confirmation:
    """Fresh pairs on the new tasks. `attempt` counts from 1 the edits of this text that have come so far.

    Each attempt needs more evidence than the last, so that the chances of all of them add up to less than 10%.
    """
    goal = attempt**2 / _ERROR

    def run_pairs(draws: Sequence[Draw]) -> list[Pair]:
        # Arm by arm, so that a local model reads each text once.
        trials = run([(arm, tasks[number]) for arm in (edit, None) for number, _ in draws])
        return list(zip(trials[: len(draws)], trials[len(draws) :], strict=True))

    def is_enough(pairs: Sequence[Pair]) -> bool:
        leads = _leads(pairs)
        is_hopeless = len(leads) >= _MOST_PAIRS or sum(leads) < _LEAST_LEAD * len(leads) - _WINS_BEHIND
        return is_hopeless or lead_growth(leads) >= goal

    keys = [[check.key for check in task.fixture.assertions] for task in tasks]
    contest = Contest(keys, run_pairs, exact=tasks[0].exact)
    contest.play_until(is_enough, seed, _PAIRS_AT_ONCE)
    pairs, scores = [pair for _, pair in contest.sample], contest.scores()
    return Confirmation(
        is_shown=lead_growth(_leads(pairs)) >= goal,
        before=sum((each.second for each in scores), Score()),
        after=sum((each.first for each in scores), Score()),
        passed=tuple(tasks[each.fixture] for each in scores if each.first.rate > 1 / 2),
    )


def _leads(pairs: Sequence[Pair]) -> list[int]:
    return [(edited.status == "pass") - (unedited.status == "pass") for edited, unedited in pairs]


def broken_checks(edit: int, steady: Checks, run: RunTrials) -> Checks:
    """The steady checks that do not hold with the edit, though they do without it. The edit bears the burden."""
    suspects = _not_holding(edit, steady, run)
    excused = _not_holding(None, suspects, run)
    return {each: left for each, keys in suspects.items() if (left := keys - excused.get(each, frozenset()))}


def _not_holding(edit: int | None, checks: Checks, run: RunTrials) -> Checks:
    leads = {each: dict.fromkeys(keys, 0) for each, keys in checks.items()}
    for _ in range(_MOST_GUARD_TRIALS):
        still_open = {each: keys for each in leads if (keys := _open(leads[each]))}
        jobs = [(edit, _with_only(each, keys)) for each, keys in still_open.items()]
        for (each, keys), trial in zip(still_open.items(), run(jobs), strict=True):
            # One trial of a deterministic model settles a check.
            step = _LAG_TO_FAIL if each.exact else 1
            for key in keys:
                leads[each][key] += step if trial.checks[key] else -step
    failed = {each: frozenset(key for key, lead in leads[each].items() if lead < _LEAD_TO_HOLD) for each in leads}
    return {each: keys for each, keys in failed.items() if keys}


def _open(leads: Mapping[str, int]) -> list[str]:
    return [key for key, lead in leads.items() if -_LAG_TO_FAIL < lead < _LEAD_TO_HOLD]


def _with_only(each: SuiteFixture, keys: Sequence[str]) -> SuiteFixture:
    """So that no judge is paid for a check that is settled."""
    return each.checking([check for check in each.fixture.assertions if check.key in keys])
