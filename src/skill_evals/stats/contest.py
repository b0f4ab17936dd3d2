"""The one loop that draws pairs of two arms. It does no I/O, so estimates and benchmarks play it too."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial
from skill_evals.stats.bets import check_growth
from skill_evals.stats.comparison import Claim, Comparison, Pair, compare, final_comparison, is_graded

MOST_PAIRS = 200
# It does not follow `concurrency`, so that a second run asks for the very pairs that the cache holds.
PAIRS_AT_ONCE = 4
# The chance that any check is said to have moved when none has.
_ERROR = 0.05

# These only steer the spending. Suspect checks get what the verdict left of the first figure, and at least the second.
_USUAL_PAIRS, _FEWEST_FOR_SUSPECTS = 40, 4
_SUSPECT_GROWTH = 2.0

# A fixture's number, and the number of the pair among that fixture's.
Draw = tuple[int, int]
# Gives a pair for each draw, in order. It gives fewer once no more calls can be made.
RunPairs = Callable[[Sequence[Draw]], list[Pair]]


@dataclass(frozen=True)
class CheckScores:
    """One check's passes on each arm. It has `moved` only where chance cannot explain the difference."""

    fixture: int
    key: str
    first: Score
    second: Score
    moved: bool


def is_decided(trial: Trial) -> bool:
    """Whether every check has a result. If a fail counted without its judge, an outage would drop only passes."""
    return is_graded(trial) and None not in trial.checks.values()


class Contest:
    """The pairs of two arms so far. `checks` holds the keys of each fixture's checks.

    It is `exact` where both arms always give the same answer, so that one pair tells all about a fixture.
    """

    def __init__(self, checks: Sequence[Sequence[str]], run: RunPairs, *, exact: bool) -> None:
        self.exact = exact
        self.pairs: list[list[Pair]] = [[] for _ in checks]
        # The pairs behind the verdict. Those of suspect checks are left out, since they were not drawn at random.
        self.sample: list[tuple[int, Pair]] = []
        self.lost = Counter[int]()
        self._checks = checks
        self._run = run
        self._halted = False
        self._growth_to_move = 2 * sum(map(len, checks)) / _ERROR

    @property
    def unanswered(self) -> list[int]:
        """The fixtures that were tried, and never gave a pair that could be graded."""
        return [fixture for fixture in sorted(self.lost) if not self.pairs[fixture]]

    def play_until(self, is_enough: Callable[[Sequence[Pair]], bool], seed: str, at_once: int = PAIRS_AT_ONCE) -> None:
        """Adds pairs to the sample until it is enough, or until no more can be run. An exact one gets each fixture."""
        if self.exact:
            self.sample = self._play(range(len(self._checks)))
            return
        # A fixed order would test every fixture, and not their mean.
        random = Random(seed)
        while not self._halted:
            answering = [fixture for fixture in range(len(self._checks)) if fixture not in self.unanswered]
            if not answering:
                return
            self.sample += self._play(random.choices(answering, k=at_once))
            if is_enough(self._sampled()):
                return

    def decide(self, margin: float, seed: str) -> Comparison:
        """Runs pairs until they show how the first arm stands to the second, or until no more may be run."""
        self.play_until(lambda pairs: final_comparison(pairs, margin, MOST_PAIRS - self.lost.total()) is not None, seed)
        if self.exact:
            return self._decide_exactly(margin)
        found = compare(self._sampled(), margin)
        if found.claim == "same" and self.unanswered:
            return replace(found, claim="undecided")
        return found

    def _decide_exactly(self, margin: float) -> Comparison:
        count = len(self._checks)
        lead = sum((first.status == "pass") - (second.status == "pass") for first, second in self._sampled())
        unknown = count - len(self.sample)
        low, high = round((lead - unknown) / count, 9), round((lead + unknown) / count, 9)
        claim: Claim = "undecided"
        if low >= margin:
            claim = "better"
        elif high <= -margin:
            claim = "worse"
        elif -margin < low and high < margin:
            claim = "same"
        return Comparison(claim, lead / count, (low, high), len(self.sample))

    def confirm_checks(self) -> None:
        """Gives more pairs to the checks that seem to have moved, the likeliest first."""
        if self.exact:
            return
        left = max(_USUAL_PAIRS - len(self.sample), _FEWEST_FOR_SUSPECTS)
        while left and not self._halted and (suspects := self._suspects()[: min(left, PAIRS_AT_ONCE)]):
            self._play(suspects)
            left -= len(suspects)

    def _suspects(self) -> list[int]:
        open_checks = [check for check in self.scores() if not check.moved]
        growths = {check: _growth(check.first, check.second) for check in open_checks}
        ranked = sorted(open_checks, key=lambda check: -growths[check])
        return list(dict.fromkeys(check.fixture for check in ranked if growths[check] >= _SUSPECT_GROWTH))

    def scores(self) -> list[CheckScores]:
        """Every check of the fixtures that have a pair."""
        found = []
        for fixture, pairs in enumerate(self.pairs):
            if pairs:
                found += [self._scores(fixture, key) for key in self._checks[fixture]]
        return found

    def _scores(self, fixture: int, key: str) -> CheckScores:
        pairs = self.pairs[fixture]
        first, second = (Score(sum(bool(pair[arm].checks.get(key)) for pair in pairs), len(pairs)) for arm in (0, 1))
        moved = first != second if self.exact else _growth(first, second) >= self._growth_to_move
        return CheckScores(fixture, key, first, second, moved)

    def _sampled(self) -> list[Pair]:
        return [pair for _, pair in self.sample]

    def _play(self, fixtures: Sequence[int]) -> list[tuple[int, Pair]]:
        """Runs a pair of each, and returns those that could be graded."""
        draws, planned = [], Counter[int]()
        for fixture in fixtures:
            draws.append((fixture, len(self.pairs[fixture]) + self.lost[fixture] + planned[fixture]))
            planned[fixture] += 1
        pairs = self._run(draws)
        self._halted = len(pairs) < len(draws)
        graded = []
        for fixture, pair in zip(fixtures, pairs, strict=False):
            if all(map(is_decided, pair)):
                self.pairs[fixture].append(pair)
                graded.append((fixture, pair))
            else:
                self.lost[fixture] += 1
        return graded


def _growth(first: Score, second: Score) -> float:
    """The better of the bets that a check rose and that it fell."""
    return max(check_growth(first, second, thorough=False), check_growth(second, first, thorough=False))
