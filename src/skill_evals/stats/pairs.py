"""Confirms or clears suspect checks with fresh pairs, base against head. docs/method.md explains the rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from skill_evals.domain.score import Score
from skill_evals.stats.bets import check_growth, lead_growth
from skill_evals.stats.broad import Fall, first_fall, odds_of_broad_loss, paired_fall
from skill_evals.stats.evidence import Case, Evidence, Rules
from skill_evals.stats.odds import odds_of_harm
from skill_evals.stats.promise import LATE_STAKE, NAMING_ERROR, SHARE_OF_FALSE_ALARMS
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

    def rule_on(self, question: Question) -> Ruling:
        if _place(question) not in self.stakes:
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
        return growth >= self.naming_bar or growth * self.stakes[_place(question)] >= self.goal

    def broad_pairs(self) -> dict[str, int]:
        """The further pairs that the suite as a whole needs, by fixture. The least paired fixtures go first."""
        if not self._is_broad_open():
            return {}
        usable = [case for case in self.cases if self.evidence[case.name].stuck.isdisjoint(("base", "head"))]
        usable.sort(key=self._pairs_of)
        chosen = usable[:_BROAD_PAIRS_AT_ONCE]
        return {case.name: ceil(_BROAD_PAIRS_AT_ONCE / 2 / len(chosen)) for case in chosen}

    def _pairs_of(self, case: Case) -> int:
        return len(self.evidence[case.name].head)

    def _is_broad_open(self) -> bool:
        if self.red or not self.stakes or len(self.paired_falls) >= _MAX_BROAD_PAIRS:
            return False
        odds = odds_of_broad_loss([*self.first_falls, *self.paired_falls])
        started = odds_of_broad_loss(self.first_falls) >= _BROAD_START and len(self.stakes) >= _SUSPECTS_OF_A_BROAD_LOSS
        return odds >= (_BROAD_END if started else _BROAD_RESTART)


def place_bets(questions: Sequence[Question], rules: Rules, evidence: Evidence) -> Bets:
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

    late = [each for each in questions if _place(each) not in weights and _is_suspect(each, each.looks)]
    stakes |= {_place(question): LATE_STAKE / len(questions) for question in late}
    suspects += late

    wealth = broad / total * lead_growth([fall.size for fall in paired_falls])
    growths = {_place(question): check_growth(question.base, question.head) for question in suspects}
    wealth += sum(stakes[place] * growth for place, growth in growths.items())
    goal = 1 / (rules.false_alarm * SHARE_OF_FALSE_ALARMS)
    red = bool(suspects) and wealth >= goal
    return Bets(red, stakes, goal, _naming_bar(list(growths.values())), cases, evidence, first_falls, paired_falls)


def _naming_bar(growths: list[float]) -> float:
    """The growth at which a check is named, so that at most 5% of the named are expected to be unharmed (e-BH)."""
    bar = len(growths) / NAMING_ERROR
    for rank, growth in enumerate(sorted(growths, reverse=True), 1):
        if growth >= len(growths) / NAMING_ERROR / rank:
            bar = len(growths) / NAMING_ERROR / rank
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
