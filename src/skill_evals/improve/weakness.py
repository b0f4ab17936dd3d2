"""Picks what to mend from a subject's trials. It does no I/O."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from skill_evals.domain.score import Score
from skill_evals.domain.suite import Assertion, Fixture, Subject
from skill_evals.domain.transcript import Trial, majority
from skill_evals.record.diagnosis import Symptoms, diagnose

LOADS = Assertion("triggered", value=True)
# Every fixture gets the first number of trials, and one that has failed gets the second.
_FIRST_TRIALS, _TRIALS_AFTER_A_FAILURE = 2, 5


@dataclass(frozen=True, eq=False)
class SuiteFixture:
    """A fixture with its suite's name. It is `exact` where the model always answers it alike."""

    suite: str
    fixture: Fixture
    exact: bool

    def checking(self, checks: Sequence[Assertion]) -> "SuiteFixture":
        return replace(self, fixture=replace(self.fixture, assertions=tuple(checks)))


Survey = Mapping[SuiteFixture, Sequence[Trial]]
# Gives the unedited subject's trial in each of these slots, which may be a stored one.
Recall = Callable[[Sequence[tuple[SuiteFixture, int]]], list[Trial]]


@dataclass(frozen=True)
class Weakness:
    """A check, and the fixtures of one suite on which it mostly fails, each with a failing trial."""

    check: Assertion
    failures: Mapping[SuiteFixture, Trial]
    passes: Score

    @property
    def worst(self) -> SuiteFixture:
        return next(iter(self.failures))

    @property
    def is_routing(self) -> bool:
        """Whether the description is to blame, and not the body."""
        return self.check.type == "triggered"


def take_survey(fixtures: Sequence[SuiteFixture], recall: Recall) -> Survey:
    """Enough trials to tell a check that mostly fails from one that slipped. They only choose, and prove nothing."""
    survey: dict[SuiteFixture, list[Trial]] = {each: [] for each in fixtures}
    while due := [(each, slot) for each, seen in survey.items() for slot in range(len(seen), _wanted(each, seen))]:
        for (each, _), trial in zip(due, recall(due), strict=True):
            survey[each].append(trial)
    return survey


def _wanted(each: SuiteFixture, trials: Sequence[Trial]) -> int:
    if each.exact:
        return 1
    return _TRIALS_AFTER_A_FAILURE if any(trial.status == "fail" for trial in trials) else _FIRST_TRIALS


def find_weaknesses(subject: Subject, survey: Survey) -> list[Weakness]:
    """The checks that mostly fail on some fixture, the one that matters most first."""
    places: dict[tuple[str, str], dict[SuiteFixture, list[Trial]]] = {}
    checks = {LOADS.key: LOADS}
    for each, trials in survey.items():
        checks |= {check.key: check for check in each.fixture.assertions}
        blamed = [_blamed(subject, each.fixture, trial) for trial in trials]
        for key in dict.fromkeys(key for keys in blamed for key in keys):
            failing = [trial for trial, keys in zip(trials, blamed, strict=True) if key in keys]
            if majority(len(failing), len(trials)):
                places.setdefault((each.suite, key), {})[each] = failing
    found = [_weakness(checks[key], failing, survey) for (_, key), failing in places.items()]
    found.sort(key=lambda weakness: -len(weakness.failures) * (1 - weakness.passes.rate))
    if diagnose(_symptoms(subject, survey)) == "mend_description":
        found.sort(key=lambda weakness: weakness.check.key != LOADS.key)
    return found


def _weakness(check: Assertion, failing: Mapping[SuiteFixture, Sequence[Trial]], survey: Survey) -> Weakness:
    scores = {each: Score(len(survey[each]) - len(trials), len(survey[each])) for each, trials in failing.items()}
    worst_first = sorted(failing, key=lambda each: scores[each].rate)
    # A report keeps only the result of a later trial, so the first has the answer.
    return Weakness(check, {each: failing[each][0] for each in worst_first}, sum(scores.values(), Score()))


def _blamed(subject: Subject, fixture: Fixture, trial: Trial) -> list[str]:
    """The keys of the checks that a trial holds against the subject's text."""
    if trial.status != "fail" or trial.transcript.obstacles:
        return []
    if _was_passed_over(subject, fixture, trial):
        return [LOADS.key]
    return [key for key, passed in trial.checks.items() if not passed]


def _was_passed_over(subject: Subject, fixture: Fixture, trial: Trial) -> bool:
    loaded = trial.transcript.skills_loaded
    if loaded is None or trial.transcript.routing_open:
        return False
    return _should_load(subject, fixture) and subject.name not in loaded


def _should_load(subject: Subject, fixture: Fixture) -> bool:
    return subject.is_skill and subject.listed and not fixture.must_not_fire


def _symptoms(subject: Subject, survey: Survey) -> Symptoms:
    """From each fixture's first trial, since those that fail have more."""
    firsts = [(each.fixture, trials[0]) for each, trials in survey.items() if _should_load(subject, each.fixture)]
    loads = sum(not _was_passed_over(subject, fixture, trial) for fixture, trial in firsts)
    return Symptoms(loads=Score(loads, len(firsts)), deterministic=all(each.exact for each in survey))


def steady_checks(survey: Survey) -> dict[SuiteFixture, frozenset[str]]:
    """The keys of each fixture's checks that mostly pass."""
    return {
        each: frozenset(
            key for key in trials[0].checks if majority(sum(bool(one.checks[key]) for one in trials), len(trials))
        )
        for each, trials in survey.items()
    }
