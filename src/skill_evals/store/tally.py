"""What a report says of one check, and the tally of its recent trials."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil

from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial

TALLY_LENGTH = 5
PASS, FAIL = "P", "F"


@dataclass(frozen=True)
class CheckRecord:
    """`passes` says whether most of the stored answers pass, if it can. `tally` has a letter for each recent trial."""

    passes: bool | None = None
    tally: str = ""

    @classmethod
    def by_hand(cls, *, passes: bool) -> "CheckRecord":
        """A status with no answer behind it counts as one trial."""
        return cls(passes, PASS if passes else FAIL)

    @property
    def score(self) -> Score:
        recent = self.tally[-TALLY_LENGTH:]
        return Score(recent.count(PASS), recent.count(PASS) + recent.count(FAIL))


def tallies_of(trials: Iterable[Trial], earlier: Mapping[str, str] | None = None) -> dict[str, str]:
    """Each check's recent results, oldest first: the earlier tallies with these trials added."""
    tallies = dict(earlier or {})
    for trial in trials:
        for key, passed in trial.checks.items():
            if passed is not None:
                tallies[key] = tallies.get(key, "") + (PASS if passed else FAIL)
    return {key: tally[-TALLY_LENGTH:] for key, tally in tallies.items() if tally}


def telling_trials(passes: Sequence[bool], rounds: int) -> list[int]:
    """The indexes of `rounds` trials that pass as often as all of them do. One round gets the majority's result.

    A delta counts the same number of trials of every fixture, and repeats may have overturned the first ones.
    """
    if len(passes) <= rounds:
        return list(range(len(passes)))
    # A tie rounds down, as it fails a majority.
    wanted = ceil(Fraction(sum(passes) * rounds, len(passes)) - Fraction(1, 2))
    passed = [index for index, each in enumerate(passes) if each]
    failed = [index for index, each in enumerate(passes) if not each]
    return sorted(passed[:wanted] + failed[: rounds - wanted])
