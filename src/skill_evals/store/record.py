"""What a report says of one check, and the tally of its recent trials."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from skill_evals.core.result import Score
from skill_evals.core.transcript import Trial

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
