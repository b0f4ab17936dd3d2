"""The gate's one entry: evidence in, the trials to run next or a verdict out."""

from collections.abc import Mapping

from skill_evals.core.result import Outcome, Verdict
from skill_evals.core.suite import MODES, WITH
from skill_evals.core.transcript import majority
from skill_evals.gate.delta import measure, top_up
from skill_evals.gate.evidence import Case, Decision, Evidence, Observed, Request, Rules, wanted
from skill_evals.gate.regressions import Findings, confirm

FALSE_ALARM = 0.01
_EDITED_SHARE = 0.8


def share_false_alarms(edited: Mapping[str, bool]) -> dict[str, float]:
    """Split the run's 1% among its gated suites, most of it among those that were edited."""
    counts = {kind: list(edited.values()).count(kind) for kind in (True, False)}
    shares = {True: _EDITED_SHARE, False: 1 - _EDITED_SHARE} if all(counts.values()) else {True: 1, False: 1}
    return {name: FALSE_ALARM * shares[kind] / counts[kind] for name, kind in edited.items()}


def first_round(rules: Rules, evidence: Evidence) -> list[Request]:
    return [
        request
        for case in rules.cases
        for request in wanted(
            evidence, case.name, MODES if case.in_delta and rules.measures_delta else (WITH,), rules.trials
        )
    ]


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
    gates_delta = rules.measures_delta and rules.min_delta is not None and any(c.in_delta for c in rules.cases)
    verdict: Verdict = "pass"
    if red or (delta and delta.state == "below"):
        verdict = "fail"
    elif "not_evaluated" in found or (gates_delta and not (delta and delta.state == "above")):
        verdict = "not_evaluated"
    return Decision(verdict, outcomes, findings.broad_loss, delta)


def _first_outcome(case: Case, rules: Rules, seen: Observed) -> Outcome:
    first = seen.with_skill[: rules.trials]
    if len(first) < rules.trials:
        return "not_evaluated"
    if majority(sum(first), len(first)):
        return "fixed" if case.committed is False and case.base != "same" else "passed"
    return "known_failure" if case.known_failure else "failing"
