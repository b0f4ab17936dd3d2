"""How many trials `run` takes before it writes a report."""

from skill_evals.domain.result import Outcome
from skill_evals.domain.score import Score
from skill_evals.domain.suite import MODES, WITH
from skill_evals.domain.transcript import majority
from skill_evals.stats.decide import first_round, fixture_outcome, nothing_finished
from skill_evals.stats.delta import measure, top_up
from skill_evals.stats.evidence import Case, Decision, Evidence, Observed, Request, Rules, wanted
from skill_evals.stats.promise import FAILURES_IN_A_ROW
from skill_evals.stats.streaks import failures_needed, recorded_share

_TRIALS_WHEN_MIXED = 7
_PASSES_IN_A_ROW = 3
_TRIALS_AT_ONCE = 2


def repeats(rules: Rules, evidence: Evidence) -> list[Request]:
    """The trials that confirm a change of the record."""
    if rules.deterministic:
        return []
    share = recorded_share(rules)
    requests = []
    for case in rules.cases:
        seen = evidence[case.name]
        enough = max(_trials_for_its_status(case, seen.with_skill), _trials_for_a_fork(case, rules, seen, share))
        requests += wanted(evidence, case.name, (WITH,), min(len(seen.with_skill) + _TRIALS_AT_ONCE, enough))
    return requests


def _trials_for_its_status(case: Case, passes: list[bool]) -> int:
    """A fixture's status changes only after repeats, so that luck does not rewrite the report."""
    if case.known_failure or case.committed in (None, majority(sum(passes), len(passes))):
        return 0
    return _TRIALS_WHEN_MIXED if len(set(passes)) > 1 else _PASSES_IN_A_ROW


def _trials_for_a_fork(case: Case, rules: Rules, seen: Observed, share: float) -> int:
    """A gate with no key needs a whole run of failures of each check that used to pass."""
    enough = 0
    for check in case.checks:
        score = seen.score(WITH, check.key)
        if check.committed and not check.known_failure and score.total and not score.passed:
            enough = max(enough, rules.trials + (failures_needed(check, share) or FAILURES_IN_A_ROW))
    return enough


def answers_to_keep(rules: Rules, evidence: Evidence) -> dict[str, int]:
    """How many of each case's answers with the skill are kept whole: the first, and the failures that a fork needs."""
    share = recorded_share(rules)
    return {
        case.name: max(rules.trials, _trials_for_a_fork(case, rules, evidence[case.name], share))
        for case in rules.cases
    }


def next_recording_step(rules: Rules, evidence: Evidence, least_rounds: int = 0) -> list[Request]:
    """The trials that a report still needs, if any. The delta is settled only if the rules hold a threshold."""
    if requests := first_round(rules, evidence):
        return requests
    if nothing_finished(rules, evidence):
        return []
    names = [case.name for case in rules.cases if case.in_delta]
    if requests := [request for name in names for request in wanted(evidence, name, MODES, least_rounds)]:
        return requests
    return top_up(rules, evidence, measure(rules, evidence)) or repeats(rules, evidence)


def scores(rules: Rules, evidence: Evidence) -> Decision:
    """What `run` shows. It passes whatever the scores, provided that every trial was graded and some finished."""
    trials = [trial for seen in evidence.values() for series in seen.trials.values() for trial in series]
    is_graded = not any(trial.status == "error" or None in trial.checks.values() for trial in trials)
    broke_down = nothing_finished(rules, evidence)
    checks = {
        case.name: {check.key: _outcome(evidence[case.name].score(WITH, check.key)) for check in case.checks}
        for case in rules.cases
    }
    return Decision(
        verdict="pass" if is_graded and not broke_down else "not_evaluated",
        outcomes={name: fixture_outcome(outcomes.values()) for name, outcomes in checks.items()},
        broad_loss=False,
        delta=measure(rules, evidence),
        checks=checks,
        nothing_finished=broke_down,
    )


def _outcome(score: Score) -> Outcome:
    if not score.total:
        return "not_evaluated"
    if majority(score.passed, score.total):
        return "passed"
    return "flaky" if score.passed else "failing"
