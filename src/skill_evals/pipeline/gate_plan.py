"""Plans a run of the gate: which suites it takes, why, and under which rules."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from skill_evals.agents.providers import Agents
from skill_evals.changes.cases import baseline_notes, build_case, comparable_totals
from skill_evals.changes.change import Change
from skill_evals.changes.lineage import match_suites
from skill_evals.changes.workflow_change import WorkflowChange
from skill_evals.core.errors import InputError, MissingKeyError, Problems
from skill_evals.core.result import Result
from skill_evals.core.suite import Suite
from skill_evals.core.text import content_digest, digest, plural
from skill_evals.gate.decide import share_false_alarms
from skill_evals.gate.evidence import Rules
from skill_evals.pipeline.plan import (
    Plan,
    SuitePlan,
    Version,
    check_repository,
    check_versions,
    head_versions,
    take_shard,
)
from skill_evals.settings.providers import with_defaults
from skill_evals.settings.table import SETTINGS, SUITE_SETTINGS
from skill_evals.store.fingerprints import Roster
from skill_evals.store.results import Results
from skill_evals.suites.repository import Repository


@dataclass(frozen=True)
class Base:
    repository: Repository
    commit: str
    # The tracked files are a clean checkout of this very commit.
    checked_out: bool = False
    workflow: WorkflowChange = WorkflowChange()


@dataclass(frozen=True)
class _Scope:
    why: str
    routing_only: bool = False
    answers_needed: frozenset[str] = frozenset()
    borrowed_only: bool = False


def plan_gate(
    head: Repository,
    base: Base | None,
    names: tuple[str, ...],
    agents: Agents,
    keyless: bool = False,
    withheld: bool = False,
) -> Plan:
    """`keyless` is for an endpoint that turned out to want a key.

    With `withheld` the run gets no secrets or variables, so a missing address is no mistake but a missing key.
    """
    problems = Problems()
    check_repository(head, problems)
    versions = head_versions(head, agents)
    found = Problems()
    check_versions(head, versions.values(), found)
    excused = [problem for problem in found if withheld and problem.file.startswith("--")]
    problems.extend(problem for problem in found if problem not in excused)
    problems.raise_errors()
    keyless = keyless or bool(excused)
    planner = _Planner(head, base, agents)
    changes = {suite: planner.change(version) for suite, version in versions.items()}
    for change in changes.values():
        change.check_reports(problems)
    problems.raise_errors()

    scopes = planner.scopes({suite: changes[suite] for suite in head.select(names)}, named=bool(names))
    shares = share_false_alarms({suite.name: not scope.routing_only for suite, scope in scopes.items()})
    settings = head.settings()
    mine = take_shard(list(scopes), settings.shard)
    suites = []
    for suite, scope in scopes.items():
        with problems.collect():
            changes[suite].usable_baseline()
            if suite in mine:
                suites.append(planner.suite(changes[suite], scope, shares[suite.name], keyless))
    problems.raise_errors()

    loosened = tuple(planner.loosened(changes))
    # With no key, a change that relaxed this itself would pass with nothing evaluated.
    has_key = all(not each.recorded and agents.credential(each.head.settings).value for each in suites)
    deciders = [settings, *([] if has_key or not base else [base.repository.settings()])]
    gated = [(each.name, each.skill.digest, len(each.fixtures), versions[each].identity) for each in scopes]
    outline = Result(
        format=1,
        base=base.commit if base else "",
        left_out=tuple(suite.name for suite in head.select(names) if suite not in scopes),
        untested=tuple(map(head.label, head.untested)),
        loosened=loosened,
        warnings=tuple(planner.warnings(problems)),
        touched=bool(scopes or loosened or planner.edited or any(each.changed_reports for each in changes.values())),
        unevaluated_blocks=any(each.on_unevaluated == "fail" for each in deciders),
        profile=settings.profile,
        shard=settings.shard,
        plan=digest(base and base.commit, gated, shares),
    )
    return Plan(tuple(suites), outline, tuple(_flags(head, base)))


def _flags(head: Repository, base: Base | None) -> Iterator[str]:
    if base:
        yield f"--base {base.commit[:12]}"
    for name in ("profile", *SUITE_SETTINGS, "skills_dirs", "fresh", "allow_write", "allow_shell"):
        if name in head.given and (value := head.given[name]) is not False:
            text = "off" if value is None else ",".join(value) if isinstance(value, tuple) else str(value)
            yield f"--{SETTINGS[name].flag}" + ("" if value is True else f" {shlex.quote(text)}")
    # Addresses and commands may be private, so the comment only says where they go.
    for name in ("base_url", "judge_base_url", "command"):
        if name in head.given:
            yield f'--{SETTINGS[name].flag} "${SETTINGS[name].variable}"'


def _same_model(version: Version, ancestor: Suite | None, base: Base) -> Literal["named", "variable", "no"]:
    """A flag's model cannot be told from a move to it, unless the base's config or workflow gives it too."""
    now, own = version.settings, ancestor.settings if ancestor else {}
    in_files = with_defaults(base.repository.config.resolve({"profile": now.profile}, own))
    then = with_defaults(base.repository.settings(ancestor))
    if (then.provider, then.model) != (now.provider, now.model):
        return "no"
    given = {name for name in ("provider", "model") if getattr(now, name) not in ("", getattr(in_files, name))}
    unnamed = given - base.workflow.spelled_out
    return "named" if not unnamed else "variable" if unnamed <= base.workflow.computed else "no"


class _Planner:
    def __init__(self, head: Repository, base: Base | None, agents: Agents) -> None:
        self._head, self._base, self._agents = head, base, agents
        self._profile = head.settings().profile
        old = base.repository if base else head
        self._ancestors = match_suites(head.suites, old.suites) if base else {}
        self._old_versions = head_versions(old, agents) if base else {}
        before, after = ({each.label(skill): skill.digest for skill in each.all_skills} for each in (old, head))
        self.edited = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
        # A skill that git does not track yet is a change too.
        self._on_base = bool(base and base.checked_out and not self.edited)

    def change(self, version: Version) -> Change:
        after = Results(self._head.tree, version.suite, self._profile)
        if self._base is None:
            return Change(version, None, after, after)
        old = self._base.repository
        ancestor = self._ancestors.get(version.suite)
        # A suite that could not be read at the base still has its reports there.
        before = Results(old.tree, ancestor or version.suite, self._profile)
        same_model, unrepeatable = _same_model(version, ancestor, self._base), self._unrepeatable(version, self._base)
        return Change(version, self._old_version(version, ancestor), before, after, same_model, unrepeatable)

    def _unrepeatable(self, version: Version, base: Base) -> str:
        if version.settings.provider == "command" and self._script_changed:
            return "the command's script changed"
        return "the workflow's settings changed" if base.workflow.unrepeatable else ""

    @cached_property
    def _script_changed(self) -> bool:
        """Only the caller names the command, so it is the same for every suite."""
        assert self._base
        for word in self._head.settings().command:
            with suppress(InputError):
                if len({content_digest(each.tree.read(word)) for each in (self._base.repository, self._head)}) > 1:
                    return True
        return False

    def _old_version(self, version: Version, ancestor: Suite | None) -> Version | None:
        if ancestor:
            return self._old_versions[ancestor]
        assert self._base
        old, skill = self._base.repository, version.suite.skill
        in_its_folder = [each for each in old.namesakes if each.folder == skill.folder]
        for subject in old.agents if skill.is_agent else (*in_its_folder, *old.skills):
            if subject.name == skill.name:
                # A new suite for an old skill.
                suite = replace(version.suite, skill=subject, fixtures=())
                return replace(version, suite=suite, roster=Roster(old.skills_around(subject)))
        return None

    def scopes(self, changes: dict[Suite, Change], named: bool) -> dict[Suite, _Scope]:
        everything = ""
        if self._base is None:
            everything = "there is no base commit"
        elif self._head.settings().fresh:
            everything = "a fresh run was asked for"
        elif named:
            everything = "it was named"
        scopes = {}
        for suite, change in changes.items():
            if why := (self._base and change.edit()) or everything:
                scopes[suite] = _Scope(why)
            elif scope := self._neighbour(change):
                scopes[suite] = scope
        if not scopes and self._on_base:
            return dict.fromkeys(changes, _Scope("this is the base commit itself"))
        return scopes

    def _neighbour(self, change: Change) -> _Scope | None:
        assert change.old
        borrowers = change.borrowers(self.edited)
        if change.head.roster.catalog() != change.old.roster.catalog():
            return _Scope("the catalog changed", True, borrowers)
        return (
            _Scope("a skill that its answers load changed", True, borrowers, borrowed_only=True) if borrowers else None
        )

    def suite(self, change: Change, scope: _Scope, false_alarm: float, keyless: bool) -> SuitePlan:
        head, suite, settings = change.head, change.head.suite, change.head.settings
        try:
            self._agents.credential(settings)
        except MissingKeyError:
            keyless = True
        baseline, repaired = change.usable_baseline()
        fixtures = suite.fixtures
        if scope.borrowed_only:
            fixtures = tuple(fixture for fixture in fixtures if fixture.name in scope.answers_needed)
        totals = comparable_totals(change, baseline)
        rules = Rules(
            cases=tuple(build_case(change, baseline, each, self.edited, keyless, self._on_base) for each in fixtures),
            trials=1 if scope.routing_only else settings.trials,
            min_delta=settings.min_delta,
            measures_delta=not scope.routing_only,
            seeks_regressions=bool(baseline.filed() or repaired or scope.routing_only),
            false_alarm=false_alarm,
            deterministic=settings.deterministic,
            drift_blocks=settings.on_drift == "fail",
            baseline_failures=totals.failed if totals else None,
        )
        return SuitePlan(
            head=head,
            fixtures=fixtures,
            rules=rules,
            why=scope.why,
            baseline=baseline,
            base=change.base_side,
            recorded=change.committed if keyless else None,
            routing_only=scope.routing_only,
            answers_needed=scope.answers_needed,
            notes=tuple(baseline_notes(change, baseline, repaired, scope.routing_only)),
            borrowed_only=scope.borrowed_only,
        )

    def loosened(self, changes: dict[Suite, Change]) -> Iterator[str]:
        if self._base is None:
            return
        old, kept = self._base.repository, set(self._ancestors.values())
        if (old.settings().on_unevaluated, self._head.settings().on_unevaluated) == ("fail", "warn"):
            yield f"{self._head.config.file}: on_unevaluated relaxed to warn (with no key, only once merged)"
        if old.settings().skills_dirs != self._head.settings().skills_dirs:
            yield f"{self._head.config.file}: skills_dirs changed to {', '.join(self._head.settings().skills_dirs)}"
        yield from self._base.workflow.loosened
        for suite in old.suites:
            if suite not in kept:
                yield f"{suite.name}: suite removed, with its {plural(len(suite.fixtures), 'fixture')}"
        for suite, change in changes.items():
            yield from (f"{suite.name}: {line}" for line in change.loosened())

    def warnings(self, problems: Problems) -> Iterator[str]:
        """Only those that this change could have caused; `lint` lists them all."""
        known = set(self._base.repository.problems) if self._base else set()
        yield from (str(problem) for problem in problems if problem not in known)
