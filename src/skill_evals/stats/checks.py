"""Gives every check of a suite its outcome, or asks for the fresh trials that are still needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skill_evals.domain.result import Outcome
from skill_evals.domain.transcript import majority
from skill_evals.stats import streaks
from skill_evals.stats.evidence import Case, Evidence, Observed, Request, Rules, Series, wanted
from skill_evals.stats.pairs import place_bets
from skill_evals.stats.questions import CheckQuestion, More, Ruling, questions_of, unharmed

# A check is given up once this many of its fresh trials, and most of them, left it undecided.
_UNDECIDED_TRIALS = 6
# More than any rule needs on one side of one fixture. It ends the gate whatever the trials hold.
MOST_FRESH_TRIALS = 400


@dataclass(frozen=True)
class CheckOutcomes:
    """The outcome of each check, by fixture and key."""

    outcomes: Mapping[str, Mapping[str, Outcome]]
    broad_loss: bool = False
    thin_records: tuple[str, ...] = ()


def examine(rules: Rules, evidence: Evidence) -> list[Request] | CheckOutcomes:
    """After the first trials: the next fresh ones, or the findings once none is needed."""
    questions = {case.name: questions_of(case, rules, evidence) for case in rules.cases}
    examiner = _Examiner(rules, evidence, [each for group in questions.values() for each in group])
    broad_pairs = examiner.bets.broad_pairs()
    requests: list[Request] = []
    outcomes = {}
    for case in rules.cases:
        rulings = {question.check.key: examiner.rule_on(question) for question in questions[case.name]}
        requests += _requests(case, rulings, broad_pairs.get(case.name, 0), rules, evidence)
        # A question that is still open in the end could get no more trials.
        outcomes[case.name] = {key: _as_outcome(ruling) for key, ruling in rulings.items()}
    return requests or CheckOutcomes(outcomes, examiner.is_broad_loss(outcomes), examiner.thin_records())


def _as_outcome(ruling: Ruling) -> Outcome:
    return "not_evaluated" if isinstance(ruling, More) else ruling


def _requests(
    case: Case, rulings: Mapping[str, Ruling], broad_pairs: int, rules: Rules, evidence: Evidence
) -> list[Request]:
    needs = {key: ruling.trials for key, ruling in rulings.items() if isinstance(ruling, More)}
    if broad_pairs:
        for key, ruling in rulings.items():
            if ruling not in ("known_failure", "not_evaluated"):
                needs[key] = max(needs.get(key, 0), broad_pairs)
    sides, seen = _sides(case, rules), evidence[case.name]
    needs = {key: trials for key, trials in needs.items() if not _stays_undecided(key, seen, sides)}
    if not needs or not seen.stuck.isdisjoint(sides):
        return []
    total = min(len(seen.series(sides[0])) + max(needs.values()), MOST_FRESH_TRIALS)
    return wanted(evidence, case.name, sides, total, frozenset(needs))


def _stays_undecided(check: str, seen: Observed, sides: Sequence[Series]) -> bool:
    for side in sides:
        results = [trial.checks[check] for trial in seen.trials[side] if check in trial.checks]
        undecided = results.count(None)
        if undecided >= _UNDECIDED_TRIALS and majority(undecided, len(results)):
            return True
    return False


def _sides(case: Case, rules: Rules) -> tuple[Series, ...]:
    if case.base in ("none", "unknown"):
        return ("head",)
    # A deterministic model has given the head's answer already.
    return ("base",) if rules.deterministic else ("base", "head")


class _Examiner:
    """Chooses the rule for each question."""

    def __init__(self, rules: Rules, evidence: Evidence, questions: Sequence[CheckQuestion]) -> None:
        self._rules = rules
        self._evidence = evidence
        self._questions = questions
        self._share = streaks.recorded_share(rules)
        guarded = [each for each in questions if not each.check.known_failure and self._is_graded(each)]
        paired = [each for each in guarded if each.case.base == "differs" and not rules.deterministic]
        self.bets = place_bets(paired, rules, evidence)
        failing = {each.case.name for each in guarded if each.failed_at_first}
        self._beyond_totals = rules.baseline_failures is not None and len(failing) > rules.baseline_failures

    def _is_graded(self, question: CheckQuestion) -> bool:
        return question.first.total >= self._rules.first_trials(question.case)

    def rule_on(self, question: CheckQuestion) -> Ruling:
        if not self._is_graded(question):
            trials = self._evidence[question.case.name].trials["with_skill"]
            only_routed = bool(trials) and all(trial.status == "skip" for trial in trials)
            return "passed" if only_routed else "not_evaluated"
        if question.check.known_failure:
            return "known_failure" if question.failed_at_first else "passed"
        if not self._rules.seeks_regressions:
            return unharmed(question)
        if self._rules.deterministic:
            return _by_one_trial(question)
        return self._by_chance(question)

    def _by_chance(self, question: CheckQuestion) -> Ruling:
        relation = question.case.base
        if relation in ("none", "unknown"):
            if not question.failed_at_first:
                return "passed"
            return streaks.against_the_record(question, self._share, beyond_totals=self._beyond_totals)
        ruling = self.bets.rule_on(question) if relation == "differs" else unharmed(question)
        if isinstance(ruling, More) or ruling in ("regressed", "unconfirmed"):
            return ruling
        if streaks.may_have_drifted(question):
            return streaks.drift(question, self._share)
        if relation == "differs" and streaks.may_be_fixed(question):
            fix = streaks.fix(question)
            # Good news is not worth money once the suite is red, nor an error when it cannot be had.
            cannot_go_on = self.bets.red or self._evidence[question.case.name].stuck
            return "passed" if isinstance(fix, More) and cannot_go_on else fix
        return ruling

    def is_broad_loss(self, outcomes: Mapping[str, Mapping[str, Outcome]]) -> bool:
        """Whether the suite is shown to be worse, though no check stands out."""
        if self.bets.red and not any("regressed" in checks.values() for checks in outcomes.values()):
            return True
        if self._rules.baseline_failures is None:
            return False
        alone = [case for case in self._rules.cases if case.base == "none"]
        return sum("failing" in outcomes[case.name].values() for case in alone) > self._rules.baseline_failures

    def thin_records(self) -> tuple[str, ...]:
        names: dict[str, None] = {}
        for question in self._questions:
            is_contradicted = question.check.committed and question.never_passed and question.head.total > 1
            if is_contradicted and streaks.failures_needed(question.check, self._share) is None:
                names[question.case.name] = None
        return tuple(names)


def _by_one_trial(question: CheckQuestion) -> Ruling:
    """A deterministic model repeats itself, so one answer of each version decides."""
    case, committed = question.case, question.check.committed
    if not question.failed_at_first:
        return "fixed" if committed is False and case.base != "same" else "passed"
    if case.base == "unknown":
        return "not_evaluated"
    if case.base == "none":
        return "regressed" if committed else "failing"
    if case.base == "differs" and not question.base.total:
        return More(1)
    if question.base.passed:
        return "regressed"
    return "drifted" if streaks.may_have_drifted(question) else "failing"
