"""The coverage method's two questions: which trials to run next, and what has been found.

Both depend on the evidence alone, so a run that is repeated from the cache asks for the same trials in the same order.
"""

from collections.abc import Collection, Iterator, Mapping

from skill_evals.coverage.method import exact, noisy
from skill_evals.coverage.method.evidence import (
    CheckId,
    Reading,
    Removal,
    RemovalEvidence,
    RemovalSurvey,
    RemovalTrials,
    SectionFinding,
    SectionStatus,
)


def next_removals(survey: RemovalSurvey, evidence: RemovalEvidence, stuck: Collection[str] = ()) -> list[Removal]:
    """The next round, which is empty when the survey is done. The `stuck` fixtures can get no more trials."""
    removals = []
    for fixture in survey.checks:
        if fixture in stuck or not survey.sections:
            continue
        trials = evidence.get(fixture, {})
        for _, reading in _readings(survey, fixture, trials):
            if reading.wanted is not None:
                removals.append(Removal(fixture, reading.wanted, len(trials.get(reading.wanted, ())) + 1))
                break
    return removals


def findings(survey: RemovalSurvey, evidence: RemovalEvidence) -> tuple[SectionFinding, ...]:
    """A finding for each section. It may be asked at any time: what the trials have not settled is `undecided`."""
    if not survey.sections:
        return ()
    readings = {
        (fixture, check): reading
        for fixture in survey.checks
        for check, reading in _readings(survey, fixture, evidence.get(fixture, {}))
    }
    return tuple(_finding(section, readings) for section in range(survey.sections))


def _readings(survey: RemovalSurvey, fixture: str, trials: RemovalTrials) -> Iterator[tuple[str, Reading]]:
    """A fixture's checks, each with its reading. Every trial counts for all of them, whichever asked for it."""
    read = exact.read if survey.deterministic else noisy.read
    removals = sorted((removed for removed in trials if trials[removed]), key=sorted)
    outcomes = {
        check: {removed: [results.get(check) for results in trials[removed]] for removed in removals}
        for check in survey.checks[fixture]
    }
    # A failing check needs the most varied removals, so it goes first and the others profit from its trials.
    for check in sorted(outcomes, key=lambda check: True in outcomes[check].get(frozenset(), ())):
        yield check, read(survey.sections, outcomes[check])


def _finding(section: int, readings: Mapping[CheckId, Reading]) -> SectionFinding:
    holds = tuple(check for check, reading in readings.items() if section in reading.needed)
    harms = tuple(check for check, reading in readings.items() if section in reading.harmful)
    joint = {check: group for check, reading in readings.items() for group in reading.joint if section in group}
    partners = frozenset[int]().union(*joint.values()) - {section}
    status: SectionStatus
    missable_loss = None
    if holds:
        status = "protected"
    elif harms:
        status = "harmful"
    elif joint or any(section in reading.open for reading in readings.values()):
        status = "undecided"
    else:
        status = "no_effect_seen"
        missable_loss = max((reading.missable_loss.get(section, 0.0) for reading in readings.values()), default=0.0)
    return SectionFinding(status, holds, harms, tuple(joint), partners, missable_loss)
