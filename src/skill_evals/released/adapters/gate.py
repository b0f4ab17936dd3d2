"""The gate, which saw one bit for each trial. Today's gets each fixture as a single check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skill_evals.changes.cases import all_pass
from skill_evals.core.result import Outcome, Score
from skill_evals.core.suite import Fixture
from skill_evals.core.transcript import Trial
from skill_evals.gate.checks import examine
from skill_evals.gate.decide import decide, fixture_outcome
from skill_evals.gate.evidence import SERIES, Case, Check, Decision, Evidence, Observed, Request, Rules
from skill_evals.store.baseline import Baseline as TodaysBaseline

_WHOLE = "fixture"
STAKES = (0.4, 0.9)
DRIFT_PAIRS = 8


@dataclass(frozen=True)
class Findings:
    """The outcome of each suspect."""

    outcomes: dict[str, Outcome]
    broad_loss: bool = False


def next_step(rules: Rules, evidence: Evidence) -> list[Request] | Decision:
    return decide(*_by_check(rules, evidence))


def confirm(suspects: Sequence[Case], rules: Rules, evidence: Evidence) -> list[Request] | Findings:
    found = examine(*_by_check(replace(rules, cases=tuple(suspects)), evidence))
    if isinstance(found, list):
        return found
    outcomes = {name: fixture_outcome(checks.values()) for name, checks in found.outcomes.items()}
    return Findings(outcomes, found.broad_loss)


def _by_check(rules: Rules, evidence: Evidence) -> tuple[Rules, Evidence]:
    """Fixtures whose trials come from today's code are left as they are."""
    cases, by_check = [], dict(evidence)
    for case in rules.cases:
        seen = evidence[case.name]
        if not (case.checks and any(seen.trials.values())):
            record = Score() if case.committed is None else Score(int(case.committed), 1)
            case = replace(case, checks=(Check(_WHOLE, case.known_failure, record, case.committed),))
            by_check[case.name] = _as_trials(seen)
        cases.append(case)
    return replace(rules, cases=tuple(cases)), by_check


def _as_trials(bits: Observed) -> Observed:
    seen = Observed(stuck=bits.stuck)
    for series in SERIES:
        for passed in bits.series(series):
            seen.add(series, Trial("pass" if passed else "fail", checks={_WHOLE: passed}))
    return seen


class Baseline(TodaysBaseline):
    """A baseline that speaks of whole fixtures."""

    def passed(self, fixture: Fixture, skill: str, judge: str) -> bool | None:
        records = self.records(fixture, skill, judge)
        return all_pass([records[each.key].passes if each.key in records else None for each in fixture.assertions])

    def regrade(self, fixture: Fixture, skill: str, judge: str) -> Score | None:
        statuses = [trial.status for trial in self.regraded(fixture, skill, judge)]
        return None if "error" in statuses else Score(statuses.count("pass"), len(statuses))
