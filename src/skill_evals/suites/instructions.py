"""Reads an instruction file, such as AGENTS.md, as the subject of a suite."""

import posixpath
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError, Problems, bad_input
from skill_evals.domain.instruction_files import InstructionKind, instruction_kind
from skill_evals.domain.markdown import Outline
from skill_evals.domain.suite import BundledFile, Fixture, LinkedFile, Links, RefusedLink, Subject
from skill_evals.domain.text import closest, line_at, normalize, quoted, slug
from skill_evals.files.encoding import decode_text, readable
from skill_evals.files.tree import FileTree, is_taken
from skill_evals.fixtures.workspace_files import configures_an_agent
from skill_evals.suites.linked_files import objection
from skill_evals.suites.skill_file import with_text

_IMPORT = re.compile(r"(?<!\S)@([^\s#]+)")
_CODE_SPAN = re.compile(r"`[^`\n]+`")
_CLOSING_PUNCTUATION = ".,;:!?)*_"
# Teams keep imported notes in an agent's folder. Only those in its folders of skills and the like can start programs.
_NOTES = re.compile(r"\.(claude|agents)/(?!(skills|agents|commands|plugins|output-styles)/)[^.]+\.md", re.IGNORECASE)


def instruction_path(written: str) -> str:
    """A path from the repository's root, in its plain form."""
    return posixpath.normpath(normalize(written).strip().replace("\\", "/")).lstrip("/")


def instruction_paths(tree: FileTree) -> list[str]:
    """The repository's instruction files, without those that are inputs of its evals."""
    return [path for path in tree.files() if instruction_kind(path) and "evals" not in path.split("/")]


def suite_name_of(path: str) -> str:
    """The folder that `init` gives an instruction file's suite, such as `agents-md`."""
    short = path.removeprefix(".github/").removeprefix("instructions/")
    return slug(short.replace(".", "-")).strip("-").lower()


def read_instructions(tree: FileTree, path: str, evals: Collection[str], asked_in: str, line: int) -> Subject:
    """The instruction file at a path. `evals` are the real paths of evals, which it may not import.

    Raises InputError at the place that named it, so that a file which cannot be read stops its own suite.
    """
    if fault := _fault(tree, path):
        raise bad_input(asked_in, line, *fault)
    blank = Subject(
        name=path,
        description="",
        body="",
        file=path,
        folder=posixpath.dirname(path),
        text="",
        listed=False,
        kind="instructions",
        find_links=partial(_find_imports, tree, evals),
    )
    try:
        return with_text(blank, decode_text(tree.read(path), path))
    except InputError as error:
        cause = error.problems[0]
        raise bad_input(asked_in, line, f"{cause.place} cannot be read: {cause.message}", cause.fix) from error


def _fault(tree: FileTree, path: str) -> tuple[str, str] | None:
    """Why a path cannot be tested, and the fix."""
    if path.split("/")[0] == ".." or ".git" in path.lower().split("/"):
        return f"{quoted(path)} is outside the repository", "give the path from the repository's root"
    kind = instruction_kind(path)
    if kind and not _is_missing(tree, path):
        if _is_setup(path):
            return f"{quoted(path)} lies in a folder that configures an agent", "test a file of the project instead"
        return None
    others = {each.lower(): each for each in instruction_paths(tree) if each != path}
    near = closest(path.lower(), others)
    hint = f"did you mean `{others[near]}`?" if near else ""
    if kind is None:
        names = ", ".join(each.value for each in InstructionKind)
        return f"no agent reads {quoted(path)} as instructions", hint or f"name one of {names}"
    return f"the instruction file {quoted(path)} is missing", hint or "create it, or delete the suite"


def _is_missing(tree: FileTree, path: str) -> bool:
    # A link that leaves the repository raises, and reading it says so.
    with suppress(InputError):
        return tree.kind(path) != "file"
    return False


def _is_setup(path: str) -> bool:
    return configures_an_agent(path) and not _NOTES.fullmatch(path)


def refuse_own_copies(subject: Subject, fixtures: Iterable[Fixture], problems: Problems) -> None:
    """Adds an error for each fixture that puts a file where the subject goes."""
    for fixture in fixtures:
        if is_taken(subject.file, [*fixture.files, *fixture.staged]):
            message = f"fixture {quoted(fixture.name)} has a file in the place of {subject.file}, which is under test"
            problems.error(fixture.file, fixture.line, message, "remove it; the trials with the file are given it")


def _find_imports(tree: FileTree, evals: Collection[str], subject: Subject) -> Links:
    """The files that `@path` brings in, nearest first, by their paths from the repository's root."""
    if instruction_kind(subject.file) is InstructionKind.COPILOT_BY_PATH:
        return Links()
    files: dict[str, LinkedFile] = {}
    refused = []
    unread = deque([(subject.file, subject.text)])
    while unread:
        document, text = unread.popleft()
        for written, offset in _imports(text):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(document), written))
            if path == subject.file or path in files or not _is_file(tree, path):
                continue
            source = tree.resolve(path)
            if why := _objection(tree, evals, path, len(files)):
                refused.append(RefusedLink(document, line_at(text, offset), f"@{written}", why))
                continue
            files[path] = LinkedFile(source, BundledFile(partial(tree.read, source, limits.BUNDLED_FILE_BYTES)))
            unread.append((path, readable(files[path].file.read()) or ""))
    return Links(files=files, refused=tuple(refused))


def _imports(text: str) -> Iterator[tuple[str, int]]:
    """Each path after an `@` outside code, with its offset."""
    if "@" not in text:
        return
    lines = text.split("\n")
    for number in Outline(lines).lines_of("fence", "code_block"):
        lines[number] = " " * len(lines[number])
    prose = _CODE_SPAN.sub(lambda code: "`" * len(code[0]), "\n".join(lines))
    seen = set()
    for found in _IMPORT.finditer(prose):
        written = found[1].rstrip(_CLOSING_PUNCTUATION)
        if written not in seen:
            seen.add(written)
            yield written, found.start()


def _is_file(tree: FileTree, path: str) -> bool:
    if path.startswith(("/", "../")) or ".git" in path.lower().split("/"):
        return False
    with suppress(InputError):
        return tree.kind(path) == "file"
    return False


def _objection(tree: FileTree, evals: Collection[str], path: str, imported: int) -> str:
    if _is_setup(path):
        return "it would configure the agent under test"
    if imported >= limits.LINKED_FILES:
        return f"more than the limit of {limits.LINKED_FILES} files are imported"
    return objection(tree, evals, tree.resolve(path))
