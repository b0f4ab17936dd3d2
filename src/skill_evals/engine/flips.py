"""Counts the verdicts that another judge has turned round, on the answers that both have seen."""

from skill_evals.domain.result import Flips
from skill_evals.domain.suite import MODES, Fixture
from skill_evals.domain.transcript import Sample
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.suite_run import SuiteRun
from skill_evals.grading.grade import judges_verdicts


def count_flips(run: SuiteRun) -> Flips | None:
    """None if no verdict on record was flipped."""
    pairs: list[tuple[bool, bool]] = []
    for fixture in run.plan.fixtures:
        for mode in MODES:
            trials = run.evidence[fixture.name].trials[mode]
            for then, trial in zip(run.plan.baseline.recorded(fixture, mode), trials, strict=False):
                if trial.sample and _is_judged_again(then, trial.sample):
                    pairs += _verdicts(run.plan, fixture, then, trial.sample)
    flips = Flips(to_pass=pairs.count((False, True)), to_fail=pairs.count((True, False)), compared=len(pairs))
    return flips if flips.to_pass or flips.to_fail else None


def _is_judged_again(then: Sample, now: Sample) -> bool:
    if not (then.judgements and now.judgements) or then.transcript.answer != now.transcript.answer:
        return False
    return then.judgements != now.judgements


def _verdicts(plan: PlannedSuite, fixture: Fixture, then: Sample, now: Sample) -> list[tuple[bool, bool]]:
    """The earlier and today's verdict on each criterion."""
    after = judges_verdicts(fixture, now, plan.head.judge_identity)
    is_other_model = then.judge_model != now.judge_model or not then.judge.agrees_with(now.judge)
    identities = {plan.old_judge} - {"", plan.head.judge_identity}
    if is_other_model:
        identities.add(plan.head.judge_identity)
    for identity in identities:
        if before := judges_verdicts(fixture, Sample(now.transcript, judgements=then.judgements), identity):
            return [(passed, after[key]) for key, passed in before.items() if key in after]
    if not (then.judge_model and is_other_model and then.transcript == now.transcript):
        return []
    if len(then.judgements) != len(after):
        return []
    # A report does not say under which settings its judge ran, so only the numbers of passes can be compared.
    earlier = sorted(bool(each.passed) for each in then.judgements.values())
    return list(zip(earlier, sorted(after.values()), strict=True))
