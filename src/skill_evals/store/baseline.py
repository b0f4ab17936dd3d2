"""A suite's newest reports, looked up by today's fixtures."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from skill_evals.core.result import Score
from skill_evals.core.suite import WITH, WITHOUT, Fixture, Mode, Suite
from skill_evals.core.transcript import Sample, majority
from skill_evals.grading.grade import grade
from skill_evals.grading.judge import RememberingJudge
from skill_evals.settings.values import Settings
from skill_evals.store.fingerprints import Conditions
from skill_evals.store.report import Detail, delta_between
from skill_evals.store.results import Filed, Results


class Baseline:
    """`earlier` maps a fixture's name to that fixture at the base. Without `results` it is empty."""

    def __init__(self, results: Results | None, settings: Settings, earlier: Mapping[str, Fixture]) -> None:
        self.results = results
        self._settings = settings
        self._earlier = earlier
        self._filed: dict[Mode, Filed | None] = {}
        self._indexes: dict[Mode, tuple[dict[str, Detail], dict[str, Detail]]] = {}

    def filed(self, mode: Mode = WITH) -> Filed | None:
        if mode not in self._filed:
            wanted = (mode, self._settings.provider, self._settings.model)
            self._filed[mode] = self.results.newest(*wanted) if self.results else None
        return self._filed[mode]

    @cached_property
    def delta(self) -> float | None:
        with_skill, without_skill = self.filed(WITH), self.filed(WITHOUT)
        pair = delta_between(with_skill.report, without_skill.report) if with_skill and without_skill else None
        return round(pair[0].rate - pair[1].rate, 9) if pair else None

    def fits(self, suite: Suite) -> bool:
        """Totals alone say nothing of a suite with another number of fixtures."""
        filed = self.filed()
        return not filed or bool(filed.report.details) or filed.report.total == len(suite.fixtures)

    def detail(self, fixture: Fixture, mode: Mode = WITH) -> Detail | None:
        if mode not in self._indexes:
            details = filed.report.details if (filed := self.filed(mode)) else ()
            # A record is found by its prompt only where no other has the same one.
            uses = Counter(detail.fingerprint.fixture for detail in details)
            unique = {each.fingerprint.fixture: each for each in details if uses[each.fingerprint.fixture] == 1}
            self._indexes[mode] = ({detail.fixture: detail for detail in details}, unique)
        by_name, by_input = self._indexes[mode]
        named = by_name.get(self._earlier.get(fixture.name, fixture).name)
        if named and named.fingerprint.fixture in ("", fixture.digest):
            return named
        return by_input.get(fixture.digest)

    def samples(self, fixture: Fixture, conditions: Conditions) -> list[Sample]:
        """All of the fixture's answers or none: keeping just those that an edit spared would bias the rest."""
        detail = self.detail(fixture, conditions.mode)
        samples = detail.samples if detail else []
        return samples if all(conditions.still_gives(fixture, sample) for sample in samples) else []

    def describes(self, fixture: Fixture, conditions: Conditions) -> bool:
        """Whether the record was made under these very conditions."""
        detail = self.detail(fixture, conditions.mode)
        routed = detail is not None and detail.fingerprint.routing == conditions.routing
        return routed and bool(self.samples(fixture, conditions))

    def passed(self, fixture: Fixture, skill: str, judge: str) -> bool | None:
        """Whether the record passes today's assertions. None when it cannot say."""
        filed, detail = self.filed(), self.detail(fixture)
        if not filed or (detail and detail.status not in ("pass", "fail")):
            return None
        if detail and detail.trials:
            statuses = [trial.status for trial in detail.trials]
            # A status that its own trials contradict was set by hand, and then it is what counts.
            if majority(statuses.count("pass"), len(statuses)) == (detail.status == "pass"):
                score = self.regrade(fixture, skill, judge)
                return majority(score.passed, score.total) if score else None
        before = self._earlier.get(fixture.name, fixture)
        if (before.digest, before.assertions) != (fixture.digest, fixture.assertions):
            return None
        return detail.status == "pass" if detail else None

    def regrade(self, fixture: Fixture, skill: str, judge: str) -> Score | None:
        """The recorded answers under today's assertions, if all of them can be graded."""
        filed, detail = self.filed(), self.detail(fixture)
        skill = (filed and filed.report.skill) or skill
        statuses = [
            grade(fixture, WITH, skill, sample.transcript, RememberingJudge(judge, sample.judgements)).status
            for sample in (detail.samples if detail else ())
        ]
        return None if "error" in statuses else Score(statuses.count("pass"), len(statuses))
