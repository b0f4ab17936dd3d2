"""The whole repository beside its base."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from skill_evals.agents.providers import Agents
from skill_evals.check.changes.change import Change, SameModel
from skill_evals.check.changes.lineage import match_suites
from skill_evals.check.changes.loosening import loosened_run, starving_settings
from skill_evals.check.changes.routing_risk import bound_routing, changed_entries
from skill_evals.domain.errors import InputError, Misreading, Problems
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.suite import Subject, Suite
from skill_evals.domain.text import content_digest
from skill_evals.engine.arm import Version, versions_of
from skill_evals.engine.base_commit import Base
from skill_evals.engine.plan import Sides
from skill_evals.engine.scope import Reach, Scope
from skill_evals.settings.providers import PROVIDERS, with_defaults
from skill_evals.store.fingerprints import SkillSet
from skill_evals.store.results import Results
from skill_evals.suites.repository import Repository


class RepositoryChange:
    """Every suite's change. With no base, each is compared with its reports on disk."""

    def __init__(self, head: Repository, versions: Mapping[Suite, Version], base: Base | None, agents: Agents) -> None:
        self._head = head
        self._base = base
        self.sides = Sides(base.repository, head) if base else None
        self._ancestors = match_suites(head.suites, base.repository.suites) if base else {}
        self._old_versions = versions_of(base.repository, agents) if base else {}
        self.edited = _edited_skills(base.repository, head) if base else set()
        # A skill that git does not track yet is a change too.
        self.on_base = base is not None and base.checked_out and not self.edited
        self.changes = {suite: self._change(version) for suite, version in versions.items()}

    def _change(self, version: Version) -> Change:
        profile = version.settings.profile
        after = Results(self._head.tree, version.suite, profile)
        if self._base is None:
            return Change(version, None, after, after)
        old, ancestor = self._base.repository, self._ancestors.get(version.suite)
        return Change(
            head=replace(version, moved=self._base.workflow.moves_address),
            old=self._old_versions[ancestor] if ancestor else _before_its_suite(version, old, self._head),
            # A suite that could not be read at the base still has its reports there.
            before=Results(old.tree, ancestor or version.suite, profile),
            after=after,
            same_model=_same_model(version, ancestor, self._base),
            unrepeatable=self._unrepeatable(version, self._base),
            workflow=self._base.workflow,
        )

    def _unrepeatable(self, version: Version, base: Base) -> Code | None:
        if PROVIDERS[version.settings.provider].runs_own_script and self._script_changed:
            return Code.SCRIPT_CHANGED
        return Code.WORKFLOW_CHANGED if base.workflow.unrepeatable else None

    @cached_property
    def _script_changed(self) -> bool:
        """Only the caller names the command, so it is the same for every suite."""
        assert self._base
        old, new = self._base.repository.tree, self._head.tree
        for word in self._head.settings().command:
            with suppress(InputError):
                if content_digest(old.read(word)) != content_digest(new.read(word)):
                    return True
        return False

    def scopes(self, suites: Sequence[Suite], *, named: bool) -> dict[Suite, Scope]:
        """Those of the suites that are gated. `named` says that the user chose them."""
        if self._base is None:
            return dict.fromkeys(suites, Scope(Code.NO_BASE))
        everything = None
        if self._head.settings().fresh:
            everything = Code.FRESH_RUN
        elif named:
            everything = Code.SUITE_NAMED
        scopes = find_scopes({suite: self.changes[suite] for suite in suites}, self.edited, everything)
        if not scopes and self.on_base:
            return dict.fromkeys(suites, Scope(Code.BASE_ITSELF))
        most = self._head.settings().routing_checks
        if most is None:
            return scopes
        entries = changed_entries(self._base.repository.all_skills, self._head.all_skills)
        return bound_routing(scopes, self.changes, entries, most)

    def edits(self, skill: Subject) -> bool:
        """Whether the change adds or alters a skill. With no base, any may have changed."""
        return self._base is None or self._head.label(skill) in self.edited

    def loosened(self) -> Iterator[Fact]:
        if self._base is None:
            return
        old, kept = self._base.repository, set(self._ancestors.values())
        before, after = old.settings(), self._head.settings()
        if not old.suites:
            # The bound that comes with the first suite takes no check away.
            before = replace(before, routing_checks=after.routing_checks)
        yield from loosened_run(self._head.config.file, before, after)
        yield from self._base.workflow.loosened
        for suite in old.suites:
            if suite not in kept:
                yield Fact.of(Code.SUITE_REMOVED, suite=suite.name, fixtures=len(suite.fixtures))
        for change in self.changes.values():
            yield from change.loosened()

    def starving(self) -> Fact | None:
        """Why `on_unevaluated: warn` does not excuse this change, or None if it does."""
        if self._base is None or self._head.settings().on_unevaluated == "fail":
            return None
        names = list(self._base.workflow.starving)
        for suite, change in self.changes.items():
            before = with_defaults(self._base.repository.settings(self._ancestors.get(suite)))
            names += starving_settings(before, change.head.settings)
            if change.old and set(suite.unaccepted) - set(change.old.suite.not_evaluated):
                names.append(f"what the checks of {suite.name} need")
        if self._adds_prices_under_a_cap(self._base.repository):
            names.append("prices")
        if not names:
            return None
        return Fact.of(Code.OWN_GATE_STARVED, settings=", ".join(dict.fromkeys(names)))

    def _adds_prices_under_a_cap(self, old: Repository) -> bool:
        added = self._head.config.prices.keys() - old.config.prices.keys()
        return bool(added and old.suites) and self._head.settings().max_cost is not None

    def warnings(self, problems: Problems, gated: Collection[Suite]) -> tuple[str, ...]:
        """Those that this change could have caused, and any that a gated suite may be misread. `lint` lists all."""
        known = set(self._base.repository.problems) if self._base else set()
        files = {fixture.file for suite in gated for fixture in suite.fixtures}
        files.update(file for suite in gated for file in (suite.file, suite.skill.file))
        # Where an edited skill has no suite, a warning about its evals says why.
        untested = [skill for skill in self._head.untested if self._head.label(skill) in self.edited]
        unread = tuple(f"{skill.folder}/evals/" for skill in untested)
        shown = []
        for problem in problems:
            is_misread = isinstance(problem, Misreading) and problem.file in files
            if problem not in known or is_misread or problem.file.startswith(unread):
                shown.append(str(problem))
        return tuple(shown)

    @property
    def touches_reports(self) -> bool:
        return any(change.changed_reports for change in self.changes.values())


def _edited_skills(old: Repository, new: Repository) -> set[str]:
    before = {old.label(skill): skill.version for skill in old.all_skills}
    after = {new.label(skill): skill.version for skill in new.all_skills}
    labels = {label for label in before.keys() | after.keys() if before.get(label) != after.get(label)}
    # A namesake is labelled by its folder, but the other skills of its plugin load it by its name.
    return labels | {skill.name for each in (old, new) for skill in each.outliers if each.label(skill) in labels}


def _before_its_suite(version: Version, old: Repository, head: Repository) -> Version | None:
    """The base's version of a subject that had no suite then."""
    skill = version.suite.skill
    candidates: tuple[Subject, ...] = ()
    if skill.kind == "instructions":
        with suppress(InputError):
            candidates = (old.instructions(skill.file),)
    elif skill.kind == "agent":
        candidates = old.agents
    else:
        in_place = [each for each in old.all_skills if each.folder == skill.folder]
        # Another plugin's skill of the same name is an earlier version of this one only if it has moved here,
        # or if this one was its copy.
        is_new = skill in head.outliers and skill.file not in old.tree.files()
        staying = {each.folder for each in head.all_skills} if is_new else set()
        candidates = (*in_place, *(each for each in old.skills if each.folder not in staying))
    for subject in candidates:
        if subject.name == skill.name:
            suite = replace(version.suite, skill=subject, fixtures=(), labels=())
            return replace(version, suite=suite, skill_set=SkillSet(old.skills_around(subject)))
    return None


def _same_model(version: Version, ancestor: Suite | None, base: Base) -> SameModel:
    """A flag's model cannot be told from a move to it, unless the base's config or workflow gives it too."""
    now, then = version.settings, with_defaults(base.repository.settings(ancestor))
    if (then.provider, then.model) != (now.provider, now.model):
        return "no"
    own = ancestor.settings if ancestor else {}
    in_files = with_defaults(base.repository.config.resolve({"profile": now.profile}, own))
    given = {name for name in ("provider", "model") if getattr(now, name) not in ("", getattr(in_files, name))}
    unnamed = given - base.workflow.spelled_out
    if not unnamed:
        return "named"
    return "variable" if unnamed <= base.workflow.computed else "no"


def find_scopes(changes: Mapping[Suite, Change], edited: set[str], everything: Code | None) -> dict[Suite, Scope]:
    """The suites to gate. `edited` names the changed skills, and `everything` is a reason to gate them all."""
    scopes = {}
    for suite, change in changes.items():
        if why := change.own_edit() or everything:
            scopes[suite] = Scope(why)
        elif scope := _as_a_neighbour(change, edited):
            scopes[suite] = scope
    return scopes


def _as_a_neighbour(change: Change, edited: set[str]) -> Scope | None:
    borrowers = change.borrowers(edited)
    if change.old and change.head.skill_set.catalog() != change.old.skill_set.catalog():
        return Scope(Code.CATALOG_CHANGED, Reach.ROUTING, borrowers)
    if borrowers:
        return Scope(Code.LOADED_SKILL_CHANGED, Reach.BORROWERS, borrowers)
    return None
