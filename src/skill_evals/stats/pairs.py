"""Confirms or clears suspect checks with fresh pairs, base against head. docs/method.md explains the rule."""

from collections.abc import Sequence
from math import ceil

from skill_evals.domain.score import Score
from skill_evals.stats.bets import check_growth, suite_growth
from skill_evals.stats.broad import first_fall, odds_of_broad_loss, paired_fall
from skill_evals.stats.evidence import Case, Evidence, Rules
from skill_evals.stats.odds import odds_of_harm
from skill_evals.stats.questions import More, Question, Ruling, unharmed

MAX_PAIRS = 70
# A suspect is tested while its odds of harm are at least this.
_BAR, _THOROUGH_BAR, _WAS_RED_BAR = 0.6, 0.07, 0.01
# After a red verdict, only checks that look broken are worth more pairs.
_BAR_AFTER_RED = 4.0
# Whatever the odds, the base must stay ahead by this much for each pair after the first few.
_TOLL, _THOROUGH_TOLL, _FREE_PAIRS = 0.42, 0.1, 2
# Pairs at once, by the least odds for it. Each round costs a model's latency, and each pair costs money.
_PAIRS_AT_ONCE = ((50.0, 4), (8.0, 2), (0.0, 1))
_LARGEST_STAKE = 100.0
# The suite is tested from the first odds until they fall below the second, or whenever they reach the third.
_BROAD_START, _BROAD_END, _BROAD_RESTART = 1.2, 0.15, 6.0
_BROAD_PAIRS_AT_ONCE, _MAX_BROAD_PAIRS = 8, 200
_LEAST_BROAD_STAKE = 0.15
_SUSPECTS_OF_A_BROAD_LOSS = 4
# Half of the suite's share of false alarms is left for late suspects, for drift and for the delta.
_SHARE_OF_FALSE_ALARMS = 0.5
# This is spread evenly over all checks beforehand, so the bound holds whichever become late suspects, and whenever.
_LATE_STAKE = 0.2
_NAMING_ERROR = 0.05


class Bets:
    """The stakes on a suite's suspect checks and on the suite as a whole, and what they have grown to.

    The first trials fix the stakes, which sum to 1. A check that fails only in the delta's later rounds is a late
    suspect, with a small stake beside those. Only fresh pairs move the stakes.
    """

    def __init__(self, questions: Sequence[Question], rules: Rules, evidence: Evidence) -> None:
        self._cases = list({question.case.name: question.case for question in questions}.values())
        self._evidence = evidence
        self._goal = 1 / (rules.false_alarm * _SHARE_OF_FALSE_ALARMS)
        self._first_falls = [fall for case in self._cases if (fall := first_fall(case, rules, evidence))]
        pairs = [pair for case in self._cases for pair in evidence[case.name].pairs]
        self._paired_falls = [fall for base, head in pairs if (fall := paired_fall(base, head))]

        suspects = [question for question in questions if _is_suspect(question, question.first)]
        weights = {_place(question): _weight(question) for question in suspects}
        broad = min(odds_of_broad_loss(self._first_falls), _LARGEST_STAKE)
        broad = max(broad, _LEAST_BROAD_STAKE * sum(weights.values()))
        total = broad + sum(weights.values())
        self._stakes = {place: weight / total for place, weight in weights.items()}

        late = [each for each in questions if _place(each) not in weights and _is_suspect(each, each.looks)]
        self._stakes |= {_place(question): _LATE_STAKE / len(questions) for question in late}
        suspects += late

        wealth = broad / total * suite_growth([fall.size for fall in self._paired_falls])
        growths = {_place(question): check_growth(question.base, question.head) for question in suspects}
        wealth += sum(self._stakes[place] * growth for place, growth in growths.items())
        self.red = bool(suspects) and wealth >= self._goal
        self._naming_bar = _naming_bar(list(growths.values()))

    def rule_on(self, question: Question) -> Ruling:
        if _place(question) not in self._stakes:
            return unharmed(question)
        if self.red and self._stands_out(question):
            return "regressed"
        odds = odds_of_harm(question.check.record + question.base, question.looks + question.head)
        if not self._is_worth_more(question, odds):
            return unharmed(question)
        return More(next(pairs for least_odds, pairs in _PAIRS_AT_ONCE if odds >= least_odds))

    def _is_worth_more(self, question: Question, odds: float) -> bool:
        if self._pairs_of(question.case) >= MAX_PAIRS:
            return False
        toll = _THOROUGH_TOLL if _is_watched(question) and not self.red else _TOLL
        lead = question.base.passed - question.head.passed
        if question.head.total > _FREE_PAIRS and lead < toll * (question.head.total - _FREE_PAIRS):
            return False
        return odds >= (_BAR_AFTER_RED if self.red else _bar(question))

    def _stands_out(self, question: Question) -> bool:
        """Whether the check's own bet is enough to name it."""
        growth = check_growth(question.base, question.head)
        return growth >= self._naming_bar or growth * self._stakes[_place(question)] >= self._goal

    def broad_pairs(self) -> dict[str, int]:
        """The further pairs that the suite as a whole needs, by fixture. The least paired fixtures go first."""
        if not self._is_broad_open():
            return {}
        usable = [case for case in self._cases if self._evidence[case.name].stuck.isdisjoint(("base", "head"))]
        usable.sort(key=self._pairs_of)
        chosen = usable[:_BROAD_PAIRS_AT_ONCE]
        return {case.name: ceil(_BROAD_PAIRS_AT_ONCE / 2 / len(chosen)) for case in chosen}

    def _pairs_of(self, case: Case) -> int:
        return len(self._evidence[case.name].head)

    def _is_broad_open(self) -> bool:
        if self.red or not self._stakes or len(self._paired_falls) >= _MAX_BROAD_PAIRS:
            return False
        odds = odds_of_broad_loss([*self._first_falls, *self._paired_falls])
        started = (
            odds_of_broad_loss(self._first_falls) >= _BROAD_START and len(self._stakes) >= _SUSPECTS_OF_A_BROAD_LOSS
        )
        return odds >= (_BROAD_END if started else _BROAD_RESTART)


def _naming_bar(growths: list[float]) -> float:
    """The growth at which a check is named, so that at most 5% of the named are expected to be unharmed (e-BH)."""
    bar = len(growths) / _NAMING_ERROR
    for rank, growth in enumerate(sorted(growths, reverse=True), 1):
        if growth >= len(growths) / _NAMING_ERROR / rank:
            bar = len(growths) / _NAMING_ERROR / rank
    return bar


def _place(question: Question) -> tuple[str, str]:
    return question.case.name, question.check.key


def _is_watched(question: Question) -> bool:
    return question.case.thorough or question.check.was_red


def _bar(question: Question) -> float:
    if question.check.was_red:
        return _WAS_RED_BAR
    return _THOROUGH_BAR if question.case.thorough else _BAR


def _is_suspect(question: Question, seen: Score) -> bool:
    if question.check.was_red:
        return True
    return seen.passed < seen.total and odds_of_harm(question.check.record, seen) >= _bar(question)


def _weight(question: Question) -> float:
    if question.check.was_red:
        return _LARGEST_STAKE
    return min(odds_of_harm(question.check.record, question.first), _LARGEST_STAKE)
