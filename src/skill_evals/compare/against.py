"""Reads `--against`: another version of the subject, or other settings for it."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError, Problems, bad_input
from skill_evals.domain.suite import FRONT_MATTER, Subject
from skill_evals.domain.text import quoted, suggest
from skill_evals.engine.project import Project
from skill_evals.files.encoding import decode_text
from skill_evals.files.trees import CommitTree, FolderTree
from skill_evals.settings.reading import Values, parse_setting
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import SKILL_FILE, read_skill, with_text

_FLAG = "--against"
_FORMS = "give a git ref, a SKILL.md, a skill's folder, `model:NAME` or `profile:NAME`"


@dataclass(frozen=True)
class OtherVersion:
    """Another text of the subject. `twin` names it where the repository also lists it as a skill of its own."""

    subject: Subject
    twin: str = ""


@dataclass(frozen=True)
class OtherSettings:
    """What the other arm has in place of this run's flags and variables."""

    given: Values


def read_against(project: Project, subject: Subject, against: str) -> OtherVersion | OtherSettings:
    """Raises InputError if it names nothing that can be compared. A ref beats a path, which `./` can spell."""
    kind, colon, name = against.partition(":")
    if colon and kind in ("model", "profile"):
        return _other_settings(project.head, kind, name)
    if commit := project.git.commit(against) or project.git.commit(f"origin/{against}"):
        return OtherVersion(_named_like(subject, _at_commit(project, subject, commit, against)))
    if against and os.path.lexists(against):
        return _at_path(project, subject, against)
    raise bad_input(_FLAG, 0, f"{quoted(against)} is neither a commit that git knows nor a path", _FORMS)


def _other_settings(head: Repository, kind: str, name: str) -> OtherSettings:
    problems = Problems()
    chosen = parse_setting(kind, name, _FLAG, 0, problems)
    problems.raise_errors()
    if not chosen:
        raise bad_input(_FLAG, 0, f"`{kind}:` names no {kind}", f"write `{kind}:NAME`")
    if kind == "model":
        return OtherSettings({**head.given, **chosen})
    profiles, name = head.config.profiles, name.strip()
    if name not in profiles:
        fix = suggest(name, profiles) if profiles else f"add it under `profiles:` in {head.config.file}"
        raise bad_input(_FLAG, 0, f"there is no profile {quoted(name)}", fix)
    # A flag usually beats a profile, but here it would turn the profile into the working tree's arm.
    yielding = set(profiles[name])
    if profiles[name].get("provider") not in (None, head.settings().provider):
        yielding.add("model")
    return OtherSettings({key: value for key, value in head.given.items() if key not in yielding} | chosen)


def _at_commit(project: Project, subject: Subject, commit: str, ref: str) -> Subject:
    tree = CommitTree(project.git, commit, project.tree.name, project.prefix)
    project.host.cleanup.callback(tree.close)
    then = project.loader.load(tree)
    if subject.kind == "instructions" and tree.kind(subject.file):
        return then.instructions(subject.file)
    candidates = then.all_skills if subject.is_skill else then.agents
    in_place = [each for each in candidates if each.file == subject.file]
    moved = [each for each in candidates if each.name == subject.name]
    if in_place:
        return in_place[0]
    if problem := next((each for each in then.problems if each.file == subject.file), None):
        raise bad_input(f"{ref}:{problem.file}", problem.line, problem.message, "name a commit where it can be read")
    if moved:
        return moved[0]
    message = f"there is no {quoted(subject.name)} at {quoted(ref)}"
    raise bad_input(_FLAG, 0, message, "name a commit that has it. `skill-evals run` shows what a new skill adds")


def _at_path(project: Project, subject: Subject, written: str) -> OtherVersion:
    path = Path(os.path.realpath(written))
    try:
        if path.is_dir():
            other = _in_folder(project, subject, path, written)
            path /= SKILL_FILE
        else:
            other = _with_text_of(subject, path, written)
    except OSError as error:
        raise bad_input(written, 0, f"cannot read it ({error.strerror})", _FORMS) from None
    neighbours = [skill for skill in project.head.skills_around(subject) if skill is not subject]
    twins = [skill.name for skill in neighbours if (project.root / skill.file).resolve() == path]
    return OtherVersion(_named_like(subject, other), *twins[:1])


def _in_folder(project: Project, subject: Subject, folder: Path, written: str) -> Subject:
    if not subject.is_skill:
        raise bad_input(written, 0, f"{quoted(subject.name)} is one file, and this is a folder", "name a file")
    if not (folder / SKILL_FILE).is_file():
        raise bad_input(written, 0, f"the folder has no {SKILL_FILE}", _FORMS)
    if folder == (project.root / subject.folder).resolve():
        return subject
    root = project.root.resolve()
    if root in folder.parents:
        # Without git, since a draft often lies in an ignored folder.
        inner = folder.relative_to(root).as_posix()
        return read_skill(FolderTree(root), inner, set(), Problems(), project.head.withheld)
    return read_skill(FolderTree(folder.parent), folder.name, set(), Problems())


def _with_text_of(subject: Subject, file: Path, written: str) -> Subject:
    """The subject with the file's text. It keeps the working tree's other files."""
    with file.open("rb") as opened:
        data = opened.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise bad_input(written, 1, "the file is too large to be a skill", _FORMS)
    text = decode_text(data, written)
    try:
        return with_text(subject, text)
    except InputError as error:
        raise InputError(*(replace(problem, file=written) for problem in error.problems)) from None


def _named_like(subject: Subject, other: Subject) -> Subject:
    """The other version under the subject's name, or each check that the skill loads would fail on it."""
    other = replace(other, name=subject.name)
    front_matter = FRONT_MATTER.match(other.text)
    if not front_matter or other.front_matter.get("name") in (None, subject.front_matter.get("name")):
        return other
    renamed = re.sub(r"(?m)^name:.*$", lambda _: f"name: {subject.name}", front_matter[0])
    return with_text(other, renamed + other.text[front_matter.end() :])
