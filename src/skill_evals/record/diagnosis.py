"""What a suite's trials say about its skill. Each conclusion is shown at 95%, and never read off a bare rate."""

from dataclasses import dataclass
from typing import Literal

from skill_evals.domain.result import Delta
from skill_evals.domain.score import Score
from skill_evals.stats.error_rates import chance_of_at_most

Conclusion = Literal["mend_description", "mend_body", "not_needed", "too_few_trials", "untested", "keep"]

_HALF, _USUALLY = 0.5, 0.7
_SMALL_GAIN = 0.15
_ERROR = 0.05
# In each mode. With two, a skill that does nothing wins both one time in 16, which the interval does not allow for.
_LEAST_TRIALS = 3


@dataclass(frozen=True, kw_only=True)
class Symptoms:
    """The counts that tell why a skill helps or does not. The default is a skill with no trials."""

    delta: Delta | None = None
    # The trials that loaded the skill, of those that should have.
    loads: Score = Score()
    # The passes among the trials that had the skill's text.
    when_loaded: Score = Score()
    # The model answers alike every time, so that its rates have no noise.
    deterministic: bool = False
    # Failing trials ran into a fault of the set-up, so they say nothing of the body.
    hindered: bool = False


def gain_interval(delta: Delta) -> tuple[float, float]:
    return max(delta.value - delta.margin, -1.0), min(delta.value + delta.margin, 1.0)


def diagnose(symptoms: Symptoms) -> Conclusion:
    """The one thing to do about a skill. benchmarks/README.md gives the rules."""

    def is_below(score: Score, rate: float) -> bool:
        if symptoms.deterministic:
            return score.total > 0 and score.rate < rate
        return chance_of_at_most(score.passed, score.total, rate) <= _ERROR

    delta = symptoms.delta
    least_gain, most_gain = -1.0, 1.0
    if delta and (symptoms.deterministic or delta.with_skill.total >= _LEAST_TRIALS):
        least_gain, most_gain = gain_interval(delta)
    unaided = delta.without_skill if delta else Score()
    helps = least_gain > 0
    rarely_loads = is_below(symptoms.loads, _HALF)
    # A skill that is shown to help may fail more often before that is the first thing to say of it.
    fails = is_below(symptoms.when_loaded, _HALF if helps else _USUALLY)
    passes_unaided = is_below(Score(unaided.total - unaided.passed, unaided.total), 1 - _USUALLY)

    if fails and not rarely_loads:
        return "untested" if symptoms.hindered else "mend_body"
    if passes_unaided and not helps:
        return "not_needed"
    if rarely_loads:
        return "mend_description"
    if helps:
        return "keep"
    if most_gain < _SMALL_GAIN:
        return "mend_description" if is_below(symptoms.loads, _USUALLY) else "not_needed"
    return "too_few_trials" if delta else "untested"
