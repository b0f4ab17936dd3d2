"""How likely it is that a check was harmed. These odds only steer the spending; they never make a verdict."""

from functools import cache

from skill_evals.domain.score import Score

# The pass rates that a check may have at the base, and how common each is.
_RATES = {0.03: 0.08, 0.15: 0.05, 0.3: 0.05, 0.5: 0.07, 0.7: 0.10, 0.85: 0.15, 0.97: 0.50}
# Harm leaves the head this share of the base's rate. Only a steady check can be told to have been halved.
_BROKEN, _HALVED, _STEADY = 0.05, 0.55, 0.85
_SHARE_HALVED = 0.15
# A check that passes less often than this at the base has too little to lose, and cannot be guarded.
_LEAST_GUARDED = 0.3


def odds_of_harm(base: Score, head: Score) -> float:
    """How much likelier these passes are if the head is harmed than if it is as good as the base."""
    return _odds(base.passed, base.total - base.passed, head.passed, head.total - head.passed)


@cache
def _odds(base_passes: int, base_fails: int, head_passes: int, head_fails: int) -> float:
    unharmed = harmed = 0.0
    for rate, prior in _RATES.items():
        weight = prior * _likelihood(rate, base_passes, base_fails)
        unharmed += weight * _likelihood(rate, head_passes, head_fails)
        if rate < _LEAST_GUARDED:
            continue
        broken = _likelihood(rate * _BROKEN, head_passes, head_fails)
        halved = _likelihood(rate * _HALVED, head_passes, head_fails) if rate >= _STEADY else broken
        harmed += weight * ((1 - _SHARE_HALVED) * broken + _SHARE_HALVED * halved)
    return harmed / unharmed if unharmed else 1.0


def _likelihood(rate: float, passes: int, fails: int) -> float:
    return rate**passes * (1 - rate) ** fails
