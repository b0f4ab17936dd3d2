"""Whether a change broke a file, or touches a suite that was broken already."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from skill_evals.agents.providers import Agents
from skill_evals.check.changes.copies import parted_copies
from skill_evals.domain.errors import InputError, Problem, Problems
from skill_evals.domain.instruction_files import instruction_kind
from skill_evals.domain.text import content_digest
from skill_evals.engine.base_commit import Base
from skill_evals.engine.ready.isolation import (
    Runnable,
    as_stopped,
    named_stops,
    raise_for_stops,
    stops_asked_for,
    suite_problems,
    warnings_among,
    without_stopped,
)
from skill_evals.files.documents import read_document
from skill_evals.files.tree import FileTree, is_within
from skill_evals.suites.instructions import instruction_path
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import read_skill
from skill_evals.suites.stopping import Stop, find_stops


def runnable_for_check(head: Repository, base: Base | None, names: tuple[str, ...], agents: Agents) -> Runnable:
    """Raises InputError for a broken suite that is named or that the change touches. With no base, it touches all."""
    problems = suite_problems(head, agents)
    stops = find_stops(head, problems)
    blocking = named_stops(stops, head, names)
    lost: list[Problem] = []
    if base is None:
        blocking += stops_asked_for(stops, head, names)
    else:
        known = set(suite_problems(base.repository, agents)) if stops else set()
        blocking += [stop for stop in stops if touches(stop, base.repository, head, known)]
        lost += lost_files(base.repository, head)
    raise_for_stops(problems, blocking, lost)

    tested = {suite.skill for suite in head.suites if suite.fixtures or suite.unaccepted}
    untested = [each for each in head.all_skills if each not in tested and not any(stop.tests(each) for stop in stops)]
    return Runnable(
        head=without_stopped(head, stops),
        base=replace(base, repository=without_stopped(base.repository, stops)) if base else None,
        warnings=warnings_among(problems),
        stopped=as_stopped(stops),
        untested=tuple(untested),
    )


def touches(stop: Stop, old: Repository, new: Repository, known: Collection[Problem]) -> bool:
    """Whether the change caused one of its errors, or edits its files or its subject. `known` are the base's errors."""
    if any(problem not in known for problem in stop.problems):
        return True
    if _subjects(stop, old) != _subjects(stop, new):
        return True
    return _contents(stop, old.tree) != _contents(stop, new.tree)


def _subjects(stop: Stop, repository: Repository) -> dict[str, str]:
    subjects = [each for each in (*repository.all_skills, *repository.agents) if stop.tests(each)]
    for path in filter(instruction_kind, map(instruction_path, stop.subjects)):
        with suppress(InputError):
            subjects.append(repository.instructions(path))
    return {each.file: each.version for each in subjects}


def _contents(stop: Stop, tree: FileTree) -> dict[str, str]:
    prefixes = tuple(stop.paths)
    # The first test is only the quick one, for repositories with very many files.
    near = [file for file in tree.files() if file.startswith(prefixes)]
    return {file: _content(tree, file) for file in near if any(is_within(file, path) for path in prefixes)}


def _content(tree: FileTree, file: str) -> str:
    """A file's fingerprint, or "" if it cannot be read."""
    with suppress(InputError):
        return content_digest(tree.read(file))
    return ""


def lost_files(old: Repository, new: Repository) -> Iterator[Problem]:
    """An error for each file that the change edits so that it is no longer known for what it was.

    Evals are known by their content, so without this a stray comma would pass for the removal of a suite.
    """
    yield from _lost_skills(old, new)
    yield from _unbound_cases(old, new)
    yield from parted_copies(old, new)
    explained = {problem.file for problem in new.problems if problem.severity == "error"}
    for problem in _lost_subjects(old, new):
        if problem.file not in explained:
            yield replace(problem, severity="error")
    for file in sorted(_giving_cases(old) - _giving_cases(new) - explained):
        content = _content(new.tree, file)
        if content and content != _content(old.tree, file) and (cause := _cause(new, file)):
            yield replace(cause, severity="error")


def _lost_subjects(old: Repository, new: Repository) -> Iterator[Problem]:
    """Why a tested skill that is still there can no longer be read."""
    read = {skill.file for skill in new.all_skills}
    for skill in dict.fromkeys(suite.skill for suite in old.suites):
        if not skill.is_skill or skill.file in read:
            continue
        yield from (problem for problem in new.problems if _is_misspelling(problem.file, skill.file))
        if not _content(new.tree, skill.file):
            continue
        try:
            read_skill(new.tree, skill.folder, set(), Problems())
        except InputError as error:
            yield from error.problems


def _lost_skills(old: Repository, new: Repository) -> Iterator[Problem]:
    """Why a tested skill outside the usual folders can no longer be read. The loader only warns of that."""
    for suite in old.suites:
        yield from new.broken_outliers.get(suite.skill.folder, ())


def _is_misspelling(file: str, right: str) -> bool:
    return file != right and file.lower() == right.lower()


def _unbound_cases(old: Repository, new: Repository) -> Iterator[Problem]:
    """An error for each untouched file of cases that loses a skill which is still there, as to a second one near it."""
    reasons = {each.file: each.reason for each in new.passed_over}
    for suite in old.suites:
        for file in sorted(reasons.keys() & {each.file for each in suite.case_files}):
            is_there = any(each.name == suite.skill.name or each.body == suite.skill.body for each in new.all_skills)
            if is_there and _content(new.tree, file) == _content(old.tree, file):
                yield Problem(file, 1, f"after this change its cases no longer test {suite.skill.name}", reasons[file])


def _giving_cases(repository: Repository) -> set[str]:
    return {each.file for suite in repository.suites for each in suite.case_files if each.cases or each.repeated}


def _cause(repository: Repository, file: str) -> Problem | None:
    """Why a file gives no case. An empty list is no fault: that is how cases are removed."""
    if file.endswith((".json", ".yml", ".yaml")):
        try:
            if _is_emptied(repository.tree, file):
                return None
        except InputError as error:
            return error.problems[0]
    for problem in repository.problems:
        if problem.file == file:
            return problem
    message = "the file gave cases at the base, and gives none after this change"
    return Problem(file, 1, message, "undo the edit that hides them, or delete the file")


def _is_emptied(tree: FileTree, file: str) -> bool:
    root = read_document(tree, file, Problems()).value
    if isinstance(root, dict):
        lists = [node.value for node in root.values() if isinstance(node.value, list)]
        return bool(lists) and not any(lists)
    return root == []
