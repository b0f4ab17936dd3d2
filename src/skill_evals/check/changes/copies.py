"""Copies of a tested skill that a change edits apart from it, where its suite would not see the edit."""

from collections.abc import Iterator

from skill_evals.domain.errors import Problem
from skill_evals.domain.suite import Subject
from skill_evals.files.tree import is_within
from skill_evals.suites.repository import Repository
from skill_evals.suites.skills import Copy
from skill_evals.suites.stopping import subject_names


def parted_copies(old: Repository, new: Repository) -> Iterator[Problem]:
    """An error for each edited copy that the cases which covered it at the base no longer test."""
    today = {folder: skill for skill, folders in _folders_of(new).items() for folder in folders}
    for original, folders in _folders_of(old).items():
        if len(folders) == 1 or not old.suites_of(original) or _chosen(new, folders) - _chosen(old, folders):
            continue
        for folder in folders:
            yield from new.broken_outliers.get(folder, ())
        versions = list(dict.fromkeys(today[folder] for folder in folders if folder in today))
        for edited in versions:
            if edited.digest != original.digest and (tested := _tested_in_its_place(edited, versions, new)):
                message = f"this was the same as {tested.file}, whose suite does not see this edit"
                fix = f"make them the same, or if they are meant to differ, add a suite with `skill: ./{edited.folder}`"
                yield Problem(edited.file, 1, message, fix)


def _folders_of(repository: Repository) -> dict[Subject, list[str]]:
    """Each skill's folder, and those of its copies."""
    folders = {skill: [skill.folder] for skill in repository.all_skills}
    for each in repository.passed_over:
        if isinstance(each, Copy):
            folders[each.original].append(each.folder)
    return folders


def _tested_in_its_place(edited: Subject, versions: list[Subject], repository: Repository) -> Subject | None:
    """Another version that keeps the cases. A copy may have evals of its own, but those in `evals/` were for all."""
    has_cases = bool(repository.suites_of(edited))
    for suite in repository.suites:
        is_of_another = suite.skill in versions and suite.skill is not edited
        if is_of_another and (not has_cases or is_within(suite.file, suite.folder)):
            return suite.skill
    return None


def _chosen(repository: Repository, folders: list[str]) -> set[str]:
    """Those of the folders that a suite names by their path. To add one says that the copies are meant to part."""
    names = {name for suite in repository.suites for name in subject_names(repository.tree, suite.folder)}
    return {name.removeprefix("./") for name in names if "/" in name}.intersection(folders)
