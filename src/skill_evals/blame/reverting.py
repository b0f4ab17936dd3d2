"""The hunks of a change that one suite's agent can see, and the arm with any of them reverted."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from skill_evals.blame.hunks import FileEdit, file_edit
from skill_evals.domain import limits
from skill_evals.domain.causes import Hunk
from skill_evals.domain.errors import InputError, Problems
from skill_evals.domain.suite import WITH, BundledFile, Subject
from skill_evals.engine.arm import Arm, Version
from skill_evals.engine.plan import Sides
from skill_evals.files.encoding import decode_text
from skill_evals.files.overlay import OverlayTree
from skill_evals.files.tree import FileTree, join
from skill_evals.suites.instructions import read_instructions
from skill_evals.suites.skill_file import read_skill, with_text


@dataclass(frozen=True)
class _Edited:
    """A subject or another skill that differs. One side is None if the change adds or removes it."""

    old: Subject | None
    new: Subject | None
    # Whether the agent reads more of it than its entry in the catalog.
    is_read: bool

    @property
    def latest(self) -> Subject:
        skill = self.new or self.old
        assert skill
        return skill


@dataclass(frozen=True)
class _File:
    path: str
    edit: FileEdit
    executable: bool
    # One version is too large for an agent, to whom the file is then added or removed. To git it is neither.
    is_oversized: bool

    def hunk(self, number: int) -> Hunk:
        hunk = self.edit.hunks[number]
        return replace(hunk, raw=None) if self.is_oversized else hunk


class Reverter:
    """Reads each variant from the head's files, as they would be once a patch had reverted those hunks."""

    def __init__(self, sides: Sides, base: Version, head: Version, loaded: Collection[str] | None) -> None:
        """`loaded` names the skills that the trials in question loaded, or is None if the agent does not say."""
        self._sides = sides
        self._arm = head.arms[WITH]
        self._edited = list(_edited_skills(base, head, loaded))
        self._files: dict[str, _File] = {}
        self._read_paths: set[str] = set()
        for skill in self._edited:
            for base_path, head_path in self._paths(skill):
                if skill.is_read:
                    self._read_paths.add(head_path)
                if head_path not in self._files:
                    self._files[head_path] = self._compare(base_path, head_path)
        places = [(file, number) for file in self._files.values() for number in range(len(file.edit.hunks))]
        self._places = [place for place in places if self._can_be_seen(place)]
        self.hunks: Sequence[Hunk] = [file.hunk(number) for file, number in self._places]
        # No hunk accounts for a skill that comes or goes because other folders are searched now.
        all_reverted = self.arm(range(len(self.hunks)))
        has_base_catalog = all_reverted.conditions.routing == base.conditions[WITH].routing
        self.leads_to_the_base = has_base_catalog and not any(map(_changes_a_mode, self._edited))

    def arm(self, reverted: Collection[int]) -> Arm:
        """The head without the hunks of these numbers. Raises InputError if a skill can then not be read."""
        tree = self._tree([self._places[number] for number in reverted])
        subject, others = self._arm.subject, dict[str, Subject | None]()
        for skill in self._edited:
            if skill.new is self._arm.subject:
                subject = self._reread(skill.latest, tree)
                continue
            others.setdefault(skill.latest.name, None)
            if tree.kind(skill.latest.file) == "file":
                variant = self._reread(skill.latest, tree)
                others[variant.name] = variant
        others.pop(subject.name, None)
        return self._arm.variant(subject, others)

    def _paths(self, skill: _Edited) -> Iterator[tuple[str, str]]:
        """The real paths of each of its files, at the base and in the head. They differ where the skill has moved."""
        base, head = self._sides.base.tree, self._sides.head.tree
        old, new = skill.old or skill.latest, skill.latest
        yield base.resolve(old.file), head.resolve(new.file)
        if not skill.is_read:
            return
        for inner in sorted({*old.files, *new.files}):
            yield base.resolve(join(old.folder, inner)), head.resolve(join(new.folder, inner))
        for source in sorted({linked.source for each in (old, new) for linked in each.links.files.values()}):
            yield source, source

    def _compare(self, base_path: str, head_path: str) -> _File:
        base, head = self._sides.base.tree, self._sides.head.tree
        old, new = _contents(base, base_path), _contents(head, head_path)
        if new is not None:
            executable = head.is_executable(head_path)
        else:
            executable = old is not None and base.is_executable(base_path)
        oversized = (old is None and base.kind(base_path) == "file") or (new is None and head.kind(head_path) == "file")
        return _File(head_path, file_edit(head_path, old, new, executable=executable), executable, oversized)

    def _can_be_seen(self, place: tuple[_File, int]) -> bool:
        """Of a skill that is not read, only the hunks that change its entry in the catalog can."""
        file, resolve = place[0], self._sides.head.tree.resolve
        if file.path in self._read_paths:
            return True
        for skill in self._edited:
            if skill.old and skill.new and resolve(skill.new.file) == file.path:
                with suppress(InputError):
                    return _entry(self._reread(skill.new, self._tree([place]))) != _entry(skill.new)
        return True

    def _tree(self, reverted: Sequence[tuple[_File, int]]) -> FileTree:
        changed = {}
        for file in {file.path: file for file, _ in reverted}.values():
            data = file.edit.reverting([number for each, number in reverted if each is file])
            changed[file.path] = None if data is None else _file_holding(data, executable=file.executable)
        return OverlayTree(self._sides.head.tree, changed)

    def _reread(self, skill: Subject, tree: FileTree) -> Subject:
        head = self._sides.head
        if skill.kind == "instructions":
            return read_instructions(tree, skill.file, head.withheld, skill.file, 0)
        if skill.kind == "agent":
            return with_text(skill, decode_text(tree.read(skill.file), skill.file))
        folders = {tree.resolve(each.folder) for each in head.all_skills}
        return read_skill(tree, skill.folder, folders, Problems(), head.withheld)


def _edited_skills(base: Version, head: Version, loaded: Collection[str] | None) -> Iterator[_Edited]:
    """The subject first."""
    old_subject, subject = base.suite.skill, head.suite.skill
    if old_subject.version != subject.version:
        yield _Edited(old_subject, subject, is_read=True)
    before = {skill.name: skill for skill in base.skill_set.skills if skill is not old_subject}
    after = {skill.name: skill for skill in head.skill_set.skills if skill is not subject}
    for name in sorted({*before, *after}):
        old, new = before.get(name), after.get(name)
        is_read = loaded is None or name in (*loaded, *subject.preloads, *old_subject.preloads)
        if _entry(old) != _entry(new) or (is_read and (old and old.version) != (new and new.version)):
            yield _Edited(old, new, is_read)


def _changes_a_mode(skill: _Edited) -> bool:
    """Whether a file that both versions have gains or loses its executable bit, which is no hunk."""
    if not (skill.old and skill.new and skill.is_read):
        return False
    in_both = (skill.old.files.keys() & skill.new.files.keys()) | (skill.old.links.files.keys() & skill.new.links.files)
    return not in_both.isdisjoint(set(skill.old.executables) ^ set(skill.new.executables))


def _entry(skill: Subject | None) -> tuple[str, str] | None:
    return (skill.name, skill.listing) if skill and skill.listed else None


def _contents(tree: FileTree, path: str) -> bytes | None:
    """None for a file that no agent is given, because it is missing or too large."""
    with suppress(InputError):
        return tree.read(path, limits.BUNDLED_FILE_BYTES)
    return None


def _file_holding(data: bytes, *, executable: bool) -> BundledFile:
    return BundledFile(lambda: data, executable)
