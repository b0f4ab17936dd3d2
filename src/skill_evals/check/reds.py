"""Keeps a red red: the same change gets the same verdict, and a later one is tested first where it was red."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import cached_property

from skill_evals.agents.rights import Rights, rights_of
from skill_evals.blame.command import SearchRecord
from skill_evals.domain.errors import InputError
from skill_evals.domain.result import Gated, SkillResult
from skill_evals.domain.suite import WITH
from skill_evals.domain.text import digest
from skill_evals.engine.plan import Plan, PlannedSuite
from skill_evals.files.codec import decode, encode
from skill_evals.settings.table import DECIDING_SETTINGS
from skill_evals.stats.evidence import Case
from skill_evals.store.cache import Cache


@dataclass(frozen=True)
class Red:
    """A suite's red result. `head` is a fingerprint of all that it was found with, other than the base."""

    head: str
    result: SkillResult
    search: SearchRecord = SearchRecord()


class _RedFile:
    """Where the cache keeps a suite's last red against one base. `key` is a fingerprint of the two."""

    def __init__(self, cache: Cache, key: str) -> None:
        self._path = cache.folder / f"{key}.red.json"
        self._writer = cache.writer

    def read(self) -> Red | None:
        with suppress(OSError, ValueError, RecursionError):
            return decode(Red, json.loads(self._path.read_bytes()))
        return None

    def write(self, red: Red) -> None:
        with suppress(InputError, OSError):
            self._writer.make_ignored_folder(self._path.parent)
            self._writer.write(self._path, json.dumps(encode(red)))

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()


class RedMemory:
    """One suite's earlier red against the same base, from the cache or from among `kept`.

    A run with no key gets none, since its reports give the same verdict every time.
    """

    def __init__(self, plan: PlannedSuite, cache: Cache | None, kept: Sequence[SkillResult]) -> None:
        self._plan = plan
        self._cache = None if plan.authors_reports else cache
        self._key = _base_fingerprint(plan)
        self._cached = _RedFile(self._cache, self._key).read() if self._cache else None
        reds = [self._cached] if self._cached else []
        if not plan.authors_reports:
            reds += [Red(red.gated.head, red) for red in kept if red.gated.base == self._key]
        reds = [red for red in reds if stays_red(red.result)]
        self._red = min(reds, key=lambda red: red.head != self._gated.head, default=None)
        self.search = self._red.search if self._red else SearchRecord()

    @cached_property
    def _gated(self) -> Gated:
        return Gated(self._key, _head_fingerprint(self._plan))

    def replayed(self) -> SkillResult | None:
        """The earlier result, if nothing has changed since and no fresh run was asked for."""
        if self._red and not self._plan.head.settings.fresh and self._red.head == self._gated.head:
            return replace(self._red.result, replayed=True, gated=self._gated, pending_labels=self._plan.pending_labels)
        return None

    def forget_drift(self) -> None:
        """Drops an earlier red that was drift, with its answers, which would fail a server that has recovered."""
        if self._cache and self._cached and not stays_red(self._cached.result):
            self._cache.forget(self._plan.suite.name)
            _RedFile(self._cache, self._key).remove()

    def watching(self) -> PlannedSuite:
        """The plan, with the checks that were red marked as suspects."""
        if self._red is None:
            return self._plan
        red = set(self._red.result.regressed_checks)
        cases = tuple(_marked(case, red) for case in self._plan.rules.cases)
        return replace(self._plan, rules=replace(self._plan.rules, cases=cases))

    def remember(self, result: SkillResult, search: SearchRecord) -> SkillResult:
        """Takes the gate's new result, and what a search for its cause would start from. Returns it with `gated`."""
        self.search = search
        if self._plan.authors_reports:
            return result
        if result.verdict == "fail":
            self._red = Red(self._gated.head, result)
            self.remember_search(search)
        elif result.verdict == "pass" and self._cache and self._cached and self._cached.head == self._gated.head:
            _RedFile(self._cache, self._key).remove()
        return replace(result, gated=self._gated)

    def remember_search(self, search: SearchRecord) -> None:
        """Keeps the trials of the search with the red that was just remembered or replayed."""
        if self._cache and self._red:
            _RedFile(self._cache, self._key).write(replace(self._red, search=search))


def red_memories(plan: Plan, cache: Cache | None, kept: Sequence[SkillResult] = ()) -> dict[str, RedMemory]:
    """The memory of each suite, by its name."""
    return {suite.suite.name: RedMemory(suite, cache, kept) for suite in plan.suites}


def stays_red(result: SkillResult) -> bool:
    """Whether it is a red of the change's own. One that the model's drift may explain is tested again."""
    if result.verdict != "fail":
        return False
    if result.having("regressed") or result.broad_loss or result.judge_got_worse:
        return True
    return not result.having("drifted") and not any(fixture.committed for fixture in result.having("failing"))


def reds_after(earlier: Sequence[SkillResult], results: Sequence[SkillResult]) -> list[SkillResult]:
    """The reds that stand after these results, the newest first. Only a verdict on the same change replaces one."""
    decided = {each.gated: each for each in results if each.gated.base and each.verdict != "not_evaluated"}
    return [*filter(stays_red, decided.values()), *(red for red in earlier if red.gated not in decided)]


def _marked(case: Case, red: set[tuple[str, str]]) -> Case:
    return replace(case, checks=tuple(replace(check, was_red=(case.name, check.key) in red) for check in case.checks))


def _base_fingerprint(plan: PlannedSuite) -> str:
    """By content and not by commit, so that other work on the default branch does not wipe a red."""
    base = (plan.base.identity, plan.base.suite.skill.version) if plan.base else None
    return digest(plan.suite.name, plan.head.settings.profile, base)


def _labels(plan: PlannedSuite) -> list[tuple[str, str, bool]]:
    """Those that overrule the judge, and those that it is scored on."""
    overruling = plan.fixtures[0].labels.values() if plan.fixtures else ()
    scored = plan.judge_guard.after if plan.judge_guard else ()
    uses = {"overrules": overruling, "scores": scored}
    return sorted((use, label.key, label.meets) for use, labels in uses.items() for label in labels)


def _head_fingerprint(plan: PlannedSuite) -> str:
    head, baseline = plan.head, plan.baseline.newest()
    skills = [skill.version for skill in head.conditions[WITH].skills]
    fixtures = [(fixture.name, fixture.digest, repr(fixture.assertions)) for fixture in plan.fixtures]
    rights = [(fixture.name, rights_of(head.settings, fixture)) for fixture in plan.fixtures]
    acting = [(name, astuple(own), head.settings.prepare) for name, own in rights if own != Rights()]
    settings = [getattr(head.settings, name) for name in DECIDING_SETTINGS]
    known = [(case.base, case.may_drift, repr(case.checks)) for case in plan.rules.cases]
    carried = [astuple(plan.rules.recorded_delta)] if plan.rules.recorded_delta else []
    return digest(
        [head.identity, head.judge_identity, head.suite.skill.version, baseline and baseline.file],
        [astuple(head.arms[WITH].responder), astuple(head.arms[WITH].judge_responder), head.moved],
        skills,
        fixtures,
        [*settings, *acting, *carried, *_labels(plan)],
        known,
    )
