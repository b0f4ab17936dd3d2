"""`pipeline.changes`, `pipeline.cases` and `pipeline.loosening`, which gave sentences where there are now facts."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from skill_evals.changes import change, loosening, notes
from skill_evals.changes.change import SameModel
from skill_evals.changes.scope import Reach
from skill_evals.core.facts import Code, Fact
from skill_evals.core.suite import Fixture, Suite
from skill_evals.released.adapters.shapes import code_for
from skill_evals.reports.sentences import say
from skill_evals.settings.values import Settings
from skill_evals.store.baseline import Baseline
from skill_evals.store.results import Results
from skill_evals.trials.arm import Version


class Change(change.Change):
    """A change whose reasons are words."""

    def __init__(
        self,
        head: Version,
        old: Version | None,
        before: Results | None,
        after: Results,
        same_model: SameModel = "no",
        unrepeatable: str = "",
    ) -> None:
        cause = code_for(unrepeatable, Code.WORKFLOW_CHANGED) if unrepeatable else None
        super().__init__(head, old, before, after, same_model, cause)

    @cached_property
    def changed_reports(self) -> list[str]:
        """By content, since a caller may have written reports after git was asked what differs."""
        before, after = self.before.digests if self.before else {}, self.after.digests
        return sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))

    def edit(self) -> str:
        why = self.own_edit()
        return say(Fact.of(why)) if why else ""

    def loosened(self) -> Iterator[str]:  # type: ignore[override]
        return _without_the_suite(super().loosened())


def baseline_notes(change: Change, baseline: Baseline, repaired: str, routing_only: bool) -> Iterator[str]:
    reach = Reach.ROUTING if routing_only else Reach.WHOLE
    return map(say, notes.baseline_notes(change, baseline, repaired, reach))


def loosened_settings(before: Settings, after: Settings) -> Iterator[str]:
    return _without_the_suite(loosening.loosened_settings("", before, after))


def loosened_fixtures(suite: Suite, old: Suite, earlier: Mapping[str, Fixture]) -> Iterator[str]:
    return _without_the_suite(loosening.loosened_fixtures(suite, old, earlier))


def loosened_reports(suite: Suite, before: Baseline, after: Baseline) -> Iterator[str]:
    return _without_the_suite(loosening.loosened_reports(suite, before, after))


def _without_the_suite(facts: Iterable[Fact]) -> Iterator[str]:
    for fact in facts:
        yield say(fact).removeprefix(f"{fact.values['suite']}: ")
