"""The gate's one entry: evidence in, the trials to run next or a verdict out."""

from collections.abc import Collection, Mapping
from math import ceil

from skill_evals.domain.result import Delta, Outcome, Verdict
from skill_evals.domain.suite import WITH, WITHOUT
from skill_evals.stats.broad import missable_loss
from skill_evals.stats.checks import CheckOutcomes, examine
from skill_evals.stats.delta import carried, measure, top_up
from skill_evals.stats.evidence import Decision, Evidence, Request, Rules, Series, wanted
from skill_evals.stats.promise import FAILURES_IN_A_ROW, FALSE_ALARM

_EDITED_SHARE = 0.8
# A fixture has the first of these outcomes that one of its checks has.
_GRAVEST_FIRST: tuple[Outcome, ...] = (
    "regressed",
    "not_evaluated",
    "drifted",
    "unconfirmed",
    "failing",
    "flaky",
    "known_failure",
    "fixed",
)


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
        requests += wanted(evidence, case.name, (WITH,), rules.first_trials(case))
        if case.in_delta and rules.measures_delta:
            requests += wanted(evidence, case.name, (WITHOUT,), rules.trials)
    return requests


def decide(rules: Rules, evidence: Evidence) -> list[Request] | Decision:
    """The trials to run next, or the decision once none is needed."""
    if requests := first_round(rules, evidence):
        return requests
    findings = examine(rules, evidence)
    if nothing_finished(rules, evidence) and _no_base_would_finish(rules, evidence, findings):
        outcomes: dict[str, Outcome] = {case.name: "not_evaluated" for case in rules.cases}
        return Decision("not_evaluated", outcomes, broad_loss=False, delta=None, nothing_finished=True)
    if not isinstance(findings, CheckOutcomes):
        return findings
    never_loads = _has_never_loaded(rules, evidence)
    if never_loads and (requests := _more_chances_to_load(rules, evidence)):
        return requests
    found = {outcome for checks in findings.outcomes.values() for outcome in checks.values()}
    never_loads = never_loads and "not_evaluated" not in found
    red = never_loads or findings.broad_loss or "regressed" in found or ("drifted" in found and rules.drift_blocks)
    # The record no longer speaks for a head that is shown to differ from it.
    differs = findings.broad_loss or not found.isdisjoint(("regressed", "drifted", "fixed"))
    delta = (None if differs else carried(rules, evidence)) or measure(rules, evidence)
    # Once the suite is red, a sharper delta would cost money and change nothing.
    if not red and (requests := top_up(rules, evidence, delta)):
        return requests
    verdict = "fail" if red else _verdict_without_regression(rules, found, delta)
    untrusted = verdict == "pass" and not rules.trusts_recorded and any(seen.recorded for seen in evidence.values())
    return Decision(
        verdict="not_evaluated" if untrusted else verdict,
        outcomes={name: fixture_outcome(checks.values()) for name, checks in findings.outcomes.items()},
        broad_loss=findings.broad_loss,
        delta=delta,
        checks=findings.outcomes,
        untrusted=untrusted,
        never_loads=never_loads,
        missable_loss=missable_loss(rules, evidence) if verdict == "pass" else None,
        thin_records=findings.thin_records,
    )


def fixture_outcome(of_checks: Collection[Outcome]) -> Outcome:
    return next((outcome for outcome in _GRAVEST_FIRST if outcome in of_checks), "passed")


def _verdict_without_regression(rules: Rules, outcomes: set[Outcome], delta: Delta | None) -> Verdict:
    state = delta.state if delta else None
    if state == "below":
        return "fail"
    gates_delta = rules.measures_delta and rules.min_delta is not None and any(case.in_delta for case in rules.cases)
    if "not_evaluated" in outcomes or (gates_delta and state != "above"):
        return "not_evaluated"
    return "pass"


def nothing_finished(rules: Rules, evidence: Evidence) -> bool:
    """Whether every trial with the skill broke down. Fixtures on routing count only where there are no others."""
    cases = [case for case in rules.cases if case.in_delta] or rules.cases
    sides: tuple[Series, ...] = (WITH, "base", "head")
    trials = [trial for case in cases for side in sides for trial in evidence[case.name].trials[side]]
    return bool(trials) and all(trial.breakdown for trial in trials)


def _no_base_would_finish(rules: Rules, evidence: Evidence, findings: list[Request] | CheckOutcomes) -> bool:
    """Whether the base has had its chance to finish. One that cannot be run finished if its record passes."""
    if any(seen.trials["base"] for seen in evidence.values()):
        return True
    stands_on_record = any(case.base == "none" and case.committed for case in rules.cases)
    return isinstance(findings, CheckOutcomes) and not stands_on_record


def _load_checks(rules: Rules) -> list[tuple[str, str]]:
    """The fixture and key of each check that demands a load, where only they can show that the subject works."""
    if rules.seeks_regressions or any(case.in_delta for case in rules.cases):
        return []
    checks = [(case.name, check) for case in rules.cases for check in case.checks]
    return [(name, check.key) for name, check in checks if check.demands_load and not check.known_failure]


def _has_never_loaded(rules: Rules, evidence: Evidence) -> bool:
    checks = _load_checks(rules)
    return bool(checks) and not any(evidence[name].score(WITH, key).passed for name, key in checks)


def _more_chances_to_load(rules: Rules, evidence: Evidence) -> list[Request]:
    names = dict(_load_checks(rules))
    total = 1 if rules.deterministic else ceil(FAILURES_IN_A_ROW / len(names))
    return [request for name in names for request in wanted(evidence, name, (WITH,), total)]
