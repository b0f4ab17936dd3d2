"""Confirms or clears suspect checks with fresh pairs, base against head. benchmarks/README.md explains the rule."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

from skill_evals.domain.score import Score
from skill_evals.stats.bets import check_growth, lead_growth
from skill_evals.stats.broad import Fall, first_fall, odds_of_broad_loss, paired_fall
from skill_evals.stats.evidence import Case, Evidence, Rules
from skill_evals.stats.odds import odds_of_harm
from skill_evals.stats.promise import LATE_STAKE, NAMING_ERROR, SHARE_OF_FALSE_ALARMS
from skill_evals.stats.questions import CheckQuestion, More, Ruling, unharmed


@dataclass(frozen=True)
class _Patience:
    """How long a suspect is tested."""

    least_odds: float
    # Whatever the odds, the base must stay ahead by this much for each pair after the free ones.
    toll: float
    free_pairs: int = 2
    most_pairs: int = 70


_USUAL = _Patience(0.6, toll=0.42)
_IN_A_WIDE_LOSS = _Patience(0.6, toll=0.1, free_pairs=8)
_WATCHED = _Patience(0.07, toll=0.1)
_WAS_RED = _Patience(0.01, toll=0.1)
_THOROUGH = _Patience(0.005, toll=0.08, free_pairs=12, most_pairs=150)
# After a red verdict, only checks that look broken are worth more pairs.
_AFTER_RED = _Patience(4.0, toll=0.42, most_pairs=_THOROUGH.most_pairs)
# Pairs at once, by the least odds for it. Each round costs a model's latency, and each pair costs money.
_PAIRS_AT_ONCE = ((50.0, 4), (8.0, 2), (0.0, 1))
_LARGEST_STAKE = 100.0
# The suite is tested from the first odds until they fall below the second, or whenever they reach the third.
_BROAD_START, _BROAD_END, _BROAD_RESTART = 1.2, 0.15, 6.0
_BROAD_PAIRS_AT_ONCE, _MAX_BROAD_PAIRS = 8, 200
_LEAST_BROAD_STAKE = 0.15
_SUSPECTS_OF_A_BROAD_LOSS = 4
# A loss is wide when this share of the checks are suspects, and at least so many. Listing fewer costs little.
_WIDE_SHARE, _LEAST_WIDE = 0.2, 8
_WIDE_FIXTURES_AT_ONCE = 2


@dataclass(frozen=True)
class Bets:
    """Where the bets on a suite's suspect checks, and on the suite as a whole, stand after the pairs so far."""

    red: bool
    # The stake on each suspect, by fixture and check.
    stakes: Mapping[tuple[str, str], float]
    # What the stakes must grow to together, and what one check's bet must grow by to be named.
    goal: float
    naming_bar: float
    cases: Sequence[Case]
    evidence: Evidence
    first_falls: Sequence[Fall]
    paired_falls: Sequence[Fall]
    suspects: Sequence[CheckQuestion]
    # So many checks are suspects that a few fixtures are paired at a time, and only until the first red.
    wide: bool

    def rule_on(self, question: CheckQuestion) -> Ruling:
        if _place(question) not in self.stakes:
            return unharmed(question)
        if self.red and self._stands_out(question):
            return "regressed"
        if not self._is_worth_more(question):
            return _left_open(question) if self.wide and self.red and not question.base.total else unharmed(question)
        if self.wide and question.case.name not in self._in_turn:
            return _left_open(question) if self.red else More(0)
        return More(next(pairs for least_odds, pairs in _PAIRS_AT_ONCE if _odds(question) >= least_odds))

    @cached_property
    def _in_turn(self) -> list[str]:
        """The fixtures of a wide loss to pair next. After a red they go on only until one check can be named."""
        if self.red and any(map(self._stands_out, self.suspects)):
            return []
        suspicion: defaultdict[str, float] = defaultdict(float)
        for question in filter(self._is_worth_more, self.suspects):
            if self._can_pair(question.case) and (not self.red or _is_lost(question)):
                suspicion[question.case.name] += _odds(question)
        return sorted(suspicion, key=lambda name: -suspicion[name])[:_WIDE_FIXTURES_AT_ONCE]

    def _can_pair(self, case: Case) -> bool:
        return self.evidence[case.name].stuck.isdisjoint(("base", "head"))

    def _is_worth_more(self, question: CheckQuestion) -> bool:
        patience = _AFTER_RED if self.red else _patience(question, wide=self.wide)
        if self._pairs_of(question.case) >= patience.most_pairs:
            return False
        lead, tolled_pairs = question.base.passed - question.head.passed, question.head.total - patience.free_pairs
        if tolled_pairs > 0 and lead < patience.toll * tolled_pairs:
            return False
        return _odds(question) >= patience.least_odds

    def _stands_out(self, question: CheckQuestion) -> bool:
        """Whether the check's own bet is enough to name it."""
        growth = _growth(question)
        return growth >= self.naming_bar or growth * self.stakes[_place(question)] >= self.goal

    def broad_pairs(self) -> dict[str, int]:
        """The further pairs that the suite as a whole needs, by fixture. The least paired fixtures go first."""
        if not self._is_broad_open():
            return {}
        usable = [case for case in self.cases if self._can_pair(case)]
        usable.sort(key=self._pairs_of)
        chosen = usable[:_BROAD_PAIRS_AT_ONCE]
        return {case.name: ceil(_BROAD_PAIRS_AT_ONCE / 2 / len(chosen)) for case in chosen}

    def _pairs_of(self, case: Case) -> int:
        return len(self.evidence[case.name].head)

    def _is_broad_open(self) -> bool:
        if self.red or not self.stakes or len(self.paired_falls) >= _MAX_BROAD_PAIRS:
            return False
        if self.wide and self._in_turn:
            return False
        odds = odds_of_broad_loss([*self.first_falls, *self.paired_falls])
        started = odds_of_broad_loss(self.first_falls) >= _BROAD_START and len(self.stakes) >= _SUSPECTS_OF_A_BROAD_LOSS
        return odds >= (_BROAD_END if started else _BROAD_RESTART)


def place_bets(questions: Sequence[CheckQuestion], rules: Rules, evidence: Evidence) -> Bets:
    """The first trials fix the stakes, which sum to 1. Only fresh pairs move them.

    A check that fails only in the delta's later rounds is a late suspect, with a small stake beside those.
    """
    cases = list({question.case.name: question.case for question in questions}.values())
    first_falls = [fall for case in cases if (fall := first_fall(case, rules, evidence))]
    pairs = [pair for case in cases for pair in evidence[case.name].pairs]
    paired_falls = [fall for base, head in pairs if (fall := paired_fall(base, head))]

    suspects = [question for question in questions if _is_suspect(question, question.first)]
    weights = {_place(question): _weight(question) for question in suspects}
    broad = min(odds_of_broad_loss(first_falls), _LARGEST_STAKE)
    broad = max(broad, _LEAST_BROAD_STAKE * sum(weights.values()))
    total = broad + sum(weights.values())
    stakes = {place: weight / total for place, weight in weights.items()}
    wide = len(suspects) >= max(_WIDE_SHARE * len(questions), _LEAST_WIDE)

    late = [each for each in questions if _place(each) not in weights and _is_suspect(each, each.looks)]
    stakes |= {_place(question): LATE_STAKE / len(questions) for question in late}
    suspects += late

    wealth = broad / total * lead_growth([fall.size for fall in paired_falls])
    growths = {_place(question): _growth(question) for question in suspects}
    wealth += sum(stakes[place] * growth for place, growth in growths.items())
    goal = 1 / (rules.false_alarm * SHARE_OF_FALSE_ALARMS)
    red = bool(suspects) and wealth >= goal
    naming_bar = _naming_bar(list(growths.values()))
    return Bets(red, stakes, goal, naming_bar, cases, evidence, first_falls, paired_falls, suspects, wide)


def _naming_bar(growths: list[float]) -> float:
    """The growth at which a check is named, so that at most 5% of the named are expected to be unharmed (e-BH)."""
    bar = len(growths) / NAMING_ERROR
    for rank, growth in enumerate(sorted(growths, reverse=True), 1):
        if growth >= len(growths) / NAMING_ERROR / rank:
            bar = len(growths) / NAMING_ERROR / rank
    return bar


def _place(question: CheckQuestion) -> tuple[str, str]:
    return question.case.name, question.check.key


def _growth(question: CheckQuestion) -> float:
    return check_growth(question.base, question.head, thorough=question.case.thorough)


def _odds(question: CheckQuestion) -> float:
    return odds_of_harm(question.check.record + question.base, question.looks + question.head)


def _left_open(question: CheckQuestion) -> Ruling:
    return "unconfirmed" if question.failed_at_first else "passed"


def _is_lost(question: CheckQuestion) -> bool:
    """Whether the pairs so far show a check that passes only on the base."""
    return question.base.passed > 0 and question.head.passed == 0


def _patience(question: CheckQuestion, *, wide: bool = False) -> _Patience:
    if question.case.thorough:
        return _THOROUGH
    if question.check.was_red:
        return _WAS_RED
    if question.case.watched:
        return _WATCHED
    return _IN_A_WIDE_LOSS if wide else _USUAL


def _is_suspect(question: CheckQuestion, seen: Score) -> bool:
    if question.check.was_red:
        return True
    return seen.passed < seen.total and odds_of_harm(question.check.record, seen) >= _patience(question).least_odds


def _weight(question: CheckQuestion) -> float:
    if question.check.was_red:
        return _LARGEST_STAKE
    return min(odds_of_harm(question.check.record, question.first), _LARGEST_STAKE)
