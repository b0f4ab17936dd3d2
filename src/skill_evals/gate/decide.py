"""The gate's one entry: evidence in, the trials to run next or a verdict out."""

from collections.abc import Mapping

from skill_evals.core.result import Delta, Outcome, Verdict
from skill_evals.core.suite import MODES, WITH
from skill_evals.core.transcript import majority
from skill_evals.gate.delta import measure, top_up
from skill_evals.gate.evidence import Case, Decision, Evidence, Observed, Request, Rules, wanted
from skill_evals.gate.regressions import Findings, confirm

FALSE_ALARM = 0.01
_EDITED_SHARE = 0.8


def share_false_alarms(edited: Mapping[str, bool]) -> dict[str, float]:
    """Splits the run's 1% among its gated suites, most of it among those that were edited."""
    own = [name for name, is_edited in edited.items() if is_edited]
    neighbours = [name for name, is_edited in edited.items() if not is_edited]
    if not (own and neighbours):
        return {name: FALSE_ALARM / len(edited) for name in edited}
    shares = {name: FALSE_ALARM * _EDITED_SHARE / len(own) for name in own}
    return shares | {name: FALSE_ALARM * (1 - _EDITED_SHARE) / len(neighbours) for name in neighbours}


def first_round(rules: Rules, evidence: Evidence) -> list[Request]:
    """The trials that every fixture gets."""
    requests = []
    for case in rules.cases:
        modes = MODES if case.in_delta and rules.measures_delta else (WITH,)
        requests += wanted(evidence, case.name, modes, rules.trials)
    return requests


def next_step(rules: Rules, evidence: Evidence) -> list[Request] | Decision:
    if requests := first_round(rules, evidence):
        return requests
    outcomes = {case.name: _first_outcome(case, rules, evidence[case.name]) for case in rules.cases}
    suspects = [case for case in rules.cases if outcomes[case.name] == "failing" and rules.seeks_regressions]
    findings = confirm(suspects, rules, evidence)
    if not isinstance(findings, Findings):
        return findings
    outcomes |= findings.outcomes
    found = set(outcomes.values())
    red = findings.broad_loss or "regressed" in found or ("drifted" in found and rules.drift_blocks)
    delta = measure(rules, evidence)
    # Once the suite is red, a sharper delta would cost money and change nothing.
    if not red and (requests := top_up(rules, evidence, delta)):
        return requests
    for case in rules.cases:
        if outcomes[case.name] == "failing" and _passes_sometimes(case, rules, evidence[case.name]):
            outcomes[case.name] = "flaky"
    verdict = "fail" if red else _verdict_without_regression(rules, found, delta)
    if verdict == "pass" and not rules.trusts_recorded and any(seen.recorded for seen in evidence.values()):
        return Decision("not_evaluated", outcomes, findings.broad_loss, delta, untrusted=True)
    return Decision(verdict, outcomes, findings.broad_loss, delta)


def _verdict_without_regression(rules: Rules, outcomes: set[Outcome], delta: Delta | None) -> Verdict:
    state = delta.state if delta else None
    if state == "below":
        return "fail"
    gates_delta = rules.measures_delta and rules.min_delta is not None and any(case.in_delta for case in rules.cases)
    if "not_evaluated" in outcomes or (gates_delta and state != "above"):
        return "not_evaluated"
    return "pass"


def _first_outcome(case: Case, rules: Rules, seen: Observed) -> Outcome:
    first = seen.with_skill[: rules.trials]
    if len(first) < rules.trials:
        return "not_evaluated"
    if not majority(sum(first), len(first)):
        return "known_failure" if case.known_failure else "failing"
    if case.committed is False and case.base != "same" and not seen.only_routed:
        return "fixed"
    return "passed"


def _passes_sometimes(case: Case, rules: Rules, seen: Observed) -> bool:
    """Where the failure is one of the committed answers, the others may show that it is chance."""
    if any(seen.with_skill):
        return True
    return not (seen.head or rules.deterministic) and case.reused_score.passed > 0
