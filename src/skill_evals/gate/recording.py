"""How many trials `run` takes before it writes a report."""

from skill_evals.core.result import Outcome
from skill_evals.core.suite import WITH
from skill_evals.core.transcript import majority
from skill_evals.gate.decide import first_round
from skill_evals.gate.delta import measure, top_up
from skill_evals.gate.evidence import Decision, Evidence, Request, Rules, wanted
from skill_evals.gate.regressions import FAILURES_IN_A_ROW

_TRIALS_WHEN_MIXED = 7
_PASSES_IN_A_ROW = 3


def repeats(rules: Rules, evidence: Evidence) -> list[Request]:
    """A record changes only after repeats.

    A fail needs enough of them for a gate with no key. A lucky pass of a hard fixture would later look like drift.
    """
    requests = []
    for case in rules.cases:
        seen = evidence[case.name].with_skill
        if rules.deterministic or case.known_failure or case.committed in (None, majority(sum(seen), len(seen))):
            continue
        in_a_row = _PASSES_IN_A_ROW if all(seen) else rules.trials + FAILURES_IN_A_ROW
        enough = _TRIALS_WHEN_MIXED if len(set(seen)) > 1 else in_a_row
        requests += wanted(evidence, case.name, (WITH,), min(len(seen) + 2, enough))
    return requests


def next_recording_step(rules: Rules, evidence: Evidence) -> list[Request]:
    """The trials that a report still needs, if any. The delta is settled only if the rules hold a threshold."""
    return first_round(rules, evidence) or top_up(rules, evidence, measure(rules, evidence)) or repeats(rules, evidence)


def scores(rules: Rules, evidence: Evidence, *, complete: bool) -> Decision:
    """What `run` shows. It passes whatever the scores, provided that every trial could be graded."""
    outcomes = {case.name: _outcome(evidence[case.name].with_skill, complete=complete) for case in rules.cases}
    return Decision("pass" if complete else "not_evaluated", outcomes, broad_loss=False, delta=measure(rules, evidence))


def _outcome(passes: list[bool], *, complete: bool) -> Outcome:
    if not passes:
        return "passed" if complete else "not_evaluated"
    if majority(sum(passes), len(passes)):
        return "passed"
    return "flaky" if any(passes) else "failing"
