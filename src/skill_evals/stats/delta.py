"""Decides whether the delta reaches its threshold. benchmarks/README.md explains the rule."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, log, sqrt
from statistics import fmean

from skill_evals.domain.result import Delta, DeltaState
from skill_evals.domain.suite import MODES
from skill_evals.stats.evidence import Evidence, Request, Rules, wanted
from skill_evals.stats.promise import RED_ERRORS, RED_ODDS, SLACK_AT_THE_CAP

MAX_TRIALS_PER_MODE = 200
# A record of this many trials in each mode knows the delta to within about the room that an accepted threshold leaves.
TRIALS_ON_RECORD = 60
# Of one trial in a usual suite. A first look has moved clearly once it is a standard error from the record.
_USUAL_VARIANCE = 0.1
# The distance between the two deltas that Wald's rule tells apart.
_WALD_GAP = 0.3
# A look that is lower than the record must clear the threshold by this many passes, or it may be a lucky one.
_DOUBT = 1.8
_WORST_VARIANCE = 0.25
# Standard errors above the threshold that make a green: (under the worst variance, under the observed one).
_GREEN = (1.5, 2.6)
# The observed variance starts from this many imagined trials of the worst kind.
_PRIOR_TRIALS = 6
# Repeats that must all agree, in each mode, before we believe in no noise at all.
_AGREEING_REPEATS = 20
_Z_95 = 1.96

# Whether each trial passed, for each fixture in one mode.
Passes = Sequence[Sequence[bool]]


def measure(rules: Rules, evidence: Evidence) -> Delta | None:
    """The delta as it stands, and where it lies against the threshold."""
    observed = [evidence[case.name] for case in rules.cases if case.in_delta and rules.measures_delta]
    return delta_of(rules, [seen.with_skill for seen in observed], [seen.without_skill for seen in observed])


def on_record(rules: Rules, with_skill: Passes, without_skill: Passes) -> Delta | None:
    """The delta of a baseline's trials, if they are enough to give a verdict on today's threshold."""
    delta = delta_of(rules, with_skill, without_skill)
    if rules.deterministic or delta is None or delta.with_skill.total < TRIALS_ON_RECORD:
        return None
    return replace(delta, carried=True) if delta.state in ("above", "below") else None


def carried(rules: Rules, evidence: Evidence) -> Delta | None:
    """The recorded delta, if the head's trials with the skill give no reason to doubt its verdict."""
    record, threshold = rules.recorded_delta, rules.min_delta
    passes = [evidence[case.name].with_skill for case in rules.cases if case.in_delta]
    if record is None or threshold is None or not all(passes):
        return None
    if record.state == "below":
        look = _look(record, passes, rules.trials)
        has_risen = look >= threshold and look - record.value > sqrt(_USUAL_VARIANCE / len(passes))
        return None if has_risen else record
    rounds = min(map(len, passes))
    # No few trials can tell a noisy record from a threshold that is close to it.
    floor = min(threshold, record.value - _WALD_GAP / 2) if record.margin else threshold
    bar = floor + _DOUBT / (rounds * len(passes))
    return record if _look(record, passes, rounds) >= min(bar, record.value) else None


def _look(record: Delta, passes: Passes, rounds: int) -> float:
    """The delta of the head's first rounds, against all the recorded trials without the skill."""
    return round(fmean(fmean(series[:rounds]) for series in passes) - record.without_skill.rate, 9)


def delta_of(rules: Rules, with_skill: Passes, without_skill: Passes) -> Delta | None:
    """The delta of these trials, with its interval."""
    delta = Delta.between(with_skill, without_skill)
    if delta is None:
        return None
    trials = delta.with_skill.total
    rounds, repeats = trials // delta.fixtures, trials - delta.fixtures
    passes = [[sum(series[:rounds]) for series in mode] for mode in (with_skill, without_skill)]
    spreads = [_spread(counts, rounds) for counts in passes]
    exact = rules.deterministic or (not any(spreads) and repeats >= _AGREEING_REPEATS)
    variance = sum((spread + _PRIOR_TRIALS * _WORST_VARIANCE) / (repeats + _PRIOR_TRIALS) for spread in spreads)
    error = 0.0 if exact else sqrt(variance / trials)
    delta = replace(delta, margin=_Z_95 * error)
    if rules.min_delta is None:
        return delta
    return replace(delta, state=_state(round(delta.value - rules.min_delta, 9), error, trials))


def _spread(passes: Sequence[int], rounds: int) -> float:
    """The sum of squares within fixtures. Differences between fixtures are the suite, not noise."""
    return sum(count * (rounds - count) for count in passes) / rounds


def _state(distance: float, error: float, trials: int) -> DeltaState:
    worst = sqrt(2 * _WORST_VARIANCE / trials)
    if distance >= min(_GREEN[0] * worst, _GREEN[1] * error):
        return "above"
    if distance < -min(RED_ERRORS[0] * worst, RED_ERRORS[1] * error):
        return "below"
    if _WALD_GAP * (distance + SLACK_AT_THE_CAP) < -log(RED_ODDS) * error**2:
        return "below"
    if trials >= MAX_TRIALS_PER_MODE:
        return "below" if distance < -SLACK_AT_THE_CAP else "above"
    return "unsettled"


def top_up(rules: Rules, evidence: Evidence, delta: Delta | None) -> list[Request]:
    """More rounds in both modes: topping up one against a single sample of the other misleads."""
    names = [case.name for case in rules.cases if case.in_delta]
    if not delta or delta.state != "unsettled" or any(evidence[name].stuck & set(MODES) for name in names):
        return []
    rounds = delta.with_skill.total // delta.fixtures
    total = min(rounds + max(1, rounds // 4), ceil(MAX_TRIALS_PER_MODE / delta.fixtures))
    return [request for name in names for request in wanted(evidence, name, MODES, total)]
