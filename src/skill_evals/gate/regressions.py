"""Confirms or clears the fixtures that failed their first trial. docs/method.md explains the rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log

from skill_evals.core.result import Outcome
from skill_evals.gate.evidence import Case, Evidence, Observed, Request, Rules, wanted

STAKES = (0.4, 0.9)
MAX_PAIRS = 30
DRIFT_PAIRS = 8
FAILURES_IN_A_ROW = 16
# A suspect stays in play while the base's lead, less a toll for each pair, is above -_CREDIT.
_TOLL, _CREDIT = 0.25, 0.7
# After a red verdict only suspects that look broken are worth more pairs.
_TOLL_AFTER_RED = 0.5
# The bound alone would give about 0.15% false alarms on the reference suite. Two more pairs make that 0.03%.
_CAUTION = 4
_NAMING_ERROR = 0.05
_LARGEST_EXPONENT = 100.0


@dataclass(frozen=True)
class Findings:
    outcomes: dict[str, Outcome]
    broad_loss: bool = False


@dataclass(frozen=True)
class _Pairs:
    """`worse` counts pairs that only the base passed; `better`, only the head."""

    count: int
    worse: int
    better: int

    @classmethod
    def of(cls, seen: Observed) -> "_Pairs":
        differences = [base - head for base, head in zip(seen.base, seen.head, strict=False)]
        return cls(len(differences), differences.count(1), differences.count(-1))

    @property
    def bet(self) -> float:
        """What a stake of 1 on "the head is worse" has grown to. If it is not, this is 1 on average at most."""
        growth = [self.worse * log(1 + stake) + self.better * log(1 - stake) for stake in STAKES]
        return sum(exp(min(each, _LARGEST_EXPONENT)) for each in growth) / len(STAKES)

    def lead(self, toll: float) -> float:
        return self.worse - self.better - toll * self.count


def confirm(suspects: Sequence[Case], rules: Rules, evidence: Evidence) -> list[Request] | Findings:
    paired = [case for case in suspects if case.base == "differs"]
    unchanged = [case for case in suspects if case.base == "same"]
    alone = [case for case in suspects if case.base in ("none", "unknown")]
    steps = [
        _once(paired, evidence) if rules.deterministic else _bet(paired, rules, evidence),
        _drift_only(unchanged, rules, evidence),
        _in_a_row(alone, rules, evidence),
    ]
    if requests := [request for step in steps if isinstance(step, list) for request in step]:
        return requests
    findings = [step for step in steps if isinstance(step, Findings)]
    outcomes = {name: outcome for each in findings for name, outcome in each.outcomes.items()}
    return Findings(outcomes, any(each.broad_loss for each in findings))


def _bet(suspects: Sequence[Case], rules: Rules, evidence: Evidence) -> list[Request] | Findings:
    if not suspects:
        return Findings({})
    pairs = {case.name: _Pairs.of(evidence[case.name]) for case in suspects}
    pooled = _Pairs(*map(sum, zip(*((p.count, p.worse, p.better) for p in pairs.values()), strict=True)))
    red = (pooled.bet + sum(each.bet for each in pairs.values()) / len(pairs)) / 2 >= _CAUTION / rules.false_alarm
    broad_lead = len(suspects) > 1 and pooled.lead(_TOLL) >= 1
    requests: list[Request] = []
    outcomes: dict[str, Outcome] = {}
    for case in suspects:
        own, seen = pairs[case.name], evidence[case.name]
        if red and own.bet >= len(suspects) / _NAMING_ERROR:
            outcomes[case.name] = "regressed"
            continue
        in_play = own.lead(_TOLL_AFTER_RED) > -2 * _CREDIT if red else own.lead(_TOLL) > -_CREDIT or broad_lead
        if not (in_play or _may_be_drifting(case, seen)) or own.count >= MAX_PAIRS:
            outcomes[case.name] = _cleared(case, seen)
        elif seen.stuck & {"base", "head"}:
            outcomes[case.name] = "not_evaluated"
        else:
            # Two at once where more are sure to be needed, since each round costs a model's latency.
            step = 2 if own.worse - own.better >= 2 else 1
            requests += wanted(evidence, case.name, ("base", "head"), min(own.count + step, MAX_PAIRS))
    return requests or Findings(outcomes, red and "regressed" not in outcomes.values())


def _never_passed(seen: Observed) -> bool:
    return not any(seen.base) and not any(seen.head)


def _may_be_drifting(case: Case, seen: Observed) -> bool:
    return case.may_drift and _never_passed(seen) and min(len(seen.base), len(seen.head)) < DRIFT_PAIRS


def _cleared(case: Case, seen: Observed) -> Outcome:
    return _failing_on_both(case) if _never_passed(seen) else "flaky"


def _failing_on_both(case: Case) -> Outcome:
    return "drifted" if case.may_drift else "failing"


def _drift_only(suspects: Sequence[Case], rules: Rules, evidence: Evidence) -> list[Request] | Findings:
    """Both versions are the same, so the edit cannot be to blame."""
    requests: list[Request] = []
    outcomes: dict[str, Outcome] = {}
    for case in suspects:
        seen = evidence[case.name]
        if rules.deterministic or not _may_be_drifting(case, seen):
            outcomes[case.name] = _cleared(case, seen)
        elif seen.stuck & {"base", "head"}:
            outcomes[case.name] = "not_evaluated"
        else:
            requests += wanted(evidence, case.name, ("base", "head"), _doubled(len(seen.head), DRIFT_PAIRS))
    return requests or Findings(outcomes)


def _once(suspects: Sequence[Case], evidence: Evidence) -> list[Request] | Findings:
    """A deterministic model has given the head's answer already; one trial gives the base's."""
    requests = [request for case in suspects for request in wanted(evidence, case.name, ("base",), 1)]
    outcomes: dict[str, Outcome] = {}
    for case in suspects:
        base = evidence[case.name].base
        outcomes[case.name] = "not_evaluated" if not base else "regressed" if base[0] else _failing_on_both(case)
    return requests or Findings(outcomes)


def _in_a_row(suspects: Sequence[Case], rules: Rules, evidence: Evidence) -> list[Request] | Findings:
    """With no base version to run, only an unbroken run of failures contradicts a committed pass."""
    allowed = rules.baseline_failures
    beyond_totals = allowed is not None and len(suspects) > allowed
    needed = 0 if rules.deterministic else FAILURES_IN_A_ROW
    requests: list[Request] = []
    outcomes: dict[str, Outcome] = {}
    for case in suspects:
        seen, unknown = evidence[case.name], case.base == "unknown"
        if any(seen.head):
            outcomes[case.name] = "flaky"
        elif len(seen.head) >= needed or not (case.committed or beyond_totals or unknown):
            outcomes[case.name] = "not_evaluated" if unknown else "regressed" if case.committed else "failing"
        elif "head" in seen.stuck:
            outcomes[case.name] = "not_evaluated"
        else:
            requests += wanted(evidence, case.name, ("head",), _doubled(len(seen.head), needed))
    found = list(outcomes.values())
    return requests or Findings(outcomes, allowed is not None and found.count("failing") > allowed)


def _doubled(count: int, most: int) -> int:
    return min(max(2 * count, 1), most)
