"""A fixture's later trials as a report keeps them: their results in order, without their answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase, digits

from skill_evals.domain.suite import WITH, Fixture, Mode
from skill_evals.domain.text import digest
from skill_evals.domain.transcript import Breakdown, Finding, Sample, Status, Transcript, Trial
from skill_evals.grading.grade import overruled_checks
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.store.tally import FAIL, PASS

_NOT_KEPT = "(The report keeps this trial's results, and not its answer.)"
_MARKS = digits + ascii_lowercase


@dataclass(frozen=True)
class Route:
    """The way that a trial took, which decides whether its results still stand after an edit."""

    fingerprint: str = ""
    skills_loaded: tuple[str, ...] | None = None
    routing_open: bool = False
    breakdown: Breakdown | None = None
    loaded_after_turns: Mapping[str, int] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, sample: Sample) -> "Route":
        transcript = sample.transcript
        return cls(
            sample.fingerprint,
            transcript.skills_loaded,
            transcript.routing_open,
            transcript.breakdown,
            transcript.loaded_after_turns,
        )


@dataclass(frozen=True)
class Repeats:
    """The trials after those whose answers are kept. Each text has a letter for each trial, oldest first."""

    # P for a pass and F for a fail: of the fixture, and of each check by its key.
    statuses: str = ""
    checks: Mapping[str, str] = field(default_factory=dict)
    # The identity of the judge, if any check has one, as `graded_by` gives it.
    judge: str = ""
    # The most turns that one of them took.
    turns: int = 0
    # Which route each took, where they differ: 0 is that of the fixture's first answer, and 1 the first of `routes`.
    taken: str = ""
    routes: tuple[Route, ...] = ()

    @property
    def passes(self) -> list[Status]:
        return ["pass" if letter == PASS else "fail" for letter in self.statuses]

    def results(self, fixture: Fixture, judge: str) -> dict[str, list[bool]]:
        """The results of those of today's checks that were graded as they would be today."""
        results = {}
        for assertion in fixture.assertions:
            letters = self.checks.get(assertion.key, "")
            same_grader = judge == self.judge or not ASSERTION_TYPES[assertion.type].model_judged
            if same_grader and len(letters) == len(self.statuses):
                results[assertion.key] = [letter == PASS for letter in letters]
        return results

    def samples(self, first: Sample, results: Mapping[str, Sequence[bool]]) -> list[Sample]:
        """A stand-in for each answer. It has the trial's route, and grading it gives these results."""
        routes = dict(zip(_MARKS, (Route.of(first), *self.routes), strict=False))
        samples = []
        for index in range(len(self.statuses)):
            # A route that is not listed has no fingerprint, so it is stale.
            route = routes.get(self.taken[index : index + 1] or _MARKS[0], Route())
            transcript = Transcript(
                answer=_NOT_KEPT,
                skills_loaded=route.skills_loaded,
                loaded_after_turns=route.loaded_after_turns,
                routing_open=route.routing_open,
                breakdown=route.breakdown,
                turns=self.turns,
                findings={key: Finding(passes[index], "it failed on record") for key, passes in results.items()},
            )
            samples.append(Sample(transcript, route.fingerprint, tallied=True))
        return samples

    def replayed(self, first: Sample, fixture: Fixture, mode: Mode, judge: str) -> list[Sample]:
        """The stand-ins, or none if one of today's checks has no result: there is no answer to grade again."""
        results = self.results(fixture, judge)
        graded = [each for each in fixture.assertions if mode == WITH or each.type != "triggered"]
        if all(assertion.key in results for assertion in graded):
            return self.samples(first, results)
        return []


def graded_by(judge: str, overruled: Collection[str]) -> str:
    """The judge's identity. It changes once a label overrules it on a kept answer, which a repeat may have equalled."""
    return digest(judge, sorted(overruled)) if overruled else judge


def split_repeats(
    fixture: Fixture, trials: Sequence[Trial], wanted: int, judge: str
) -> tuple[Sequence[Trial], Repeats]:
    """The first `wanted` trials, and the rest as repeats. The order alone chooses, so no result is favoured."""
    samples = [trial.sample for trial in trials if trial.sample]
    with_answers = next((index for index, sample in enumerate(samples) if sample.tallied), len(samples))
    # Without its answer, a label's verdict would pass for the judge's and outlive the label.
    labelled = [number for number, trial in enumerate(trials, 1) if trial.has_label]
    kept = min(max([wanted, *labelled]), with_answers)
    later = trials[kept:]
    if not later:
        return trials, Repeats()
    taken = [Route.of(sample) for sample in samples[kept:]]
    routes = list(dict.fromkeys([Route.of(samples[0]), *taken]))[: len(_MARKS)]
    marks = dict(zip(routes, _MARKS, strict=False))
    decided = [key for key in later[0].checks if all(trial.checks.get(key) is not None for trial in later)]
    repeats = Repeats(
        statuses=letters([trial.status == "pass" for trial in later]),
        checks={key: letters([trial.checks[key] for trial in later]) for key in decided},
        judge=graded_by(judge, overruled_checks(fixture, samples[:kept], judge)),
        turns=max(trial.transcript.turns for trial in later),
        taken="".join(marks.get(route, "?") for route in taken) if len(routes) > 1 else "",
        routes=tuple(routes[1:]),
    )
    return trials[:kept], repeats


def letters(passes: Sequence[bool | None]) -> str:
    return "".join(PASS if passed else FAIL for passed in passes)
