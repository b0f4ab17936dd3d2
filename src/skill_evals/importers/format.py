"""The contract between a format of evals and the code that finds and reads its files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from skill_evals.domain.errors import Problems
from skill_evals.files.documents import parse_document
from skill_evals.files.encoding import decode_text
from skill_evals.files.nodes import Node, entries_of
from skill_evals.files.tree import FileTree
from skill_evals.importers.cases import Cases


@dataclass(frozen=True)
class Document:
    """A file that may hold evals. It is read and parsed at most once. Warnings about its encoding go to `problems`."""

    tree: FileTree
    file: str
    problems: Problems

    @property
    def folder(self) -> str:
        return self.file.rpartition("/")[0]

    @cached_property
    def data(self) -> bytes:
        return self.tree.read(self.file)

    @cached_property
    def text(self) -> str:
        return decode_text(self.data, self.file, self.problems)

    @cached_property
    def root(self) -> Node:
        """The file as JSON or YAML. Raises InputError if it is neither."""
        return parse_document(self.text, self.file)

    @property
    def keys(self) -> dict[str, Node]:
        """The entries at the top of the file, or none if it is not a map."""
        return entries_of(self.root)


def _nothing(_document: Document) -> Iterable[str]:
    return ()


@dataclass(frozen=True)
class Format:
    """One row of the table of formats. Any of its functions may raise InputError.

    Attributes:
        name: What its users call it.
        file_names: Patterns, in lower case and with `*`, for the name of the file that leads a suite or a case.
        recognises: Whether a file with such a name is of this format.
        read: Adds the file's cases. It is None for a format that is only named as not read.
        skill_names: The names or paths that the file gives for its skill, the surest first.
            Without one that fits, the file's place decides.
        parts: The other files and folders that belong to the file. They are not searched for more evals, and like
            the file itself they are never given to the agent as part of a skill.
        skills_of_cases: The skills that each case names, for a format in which one file may test several.
        is_about_a_skill: Whether a file that names no skill surely tests one, and so the only one near it.
        how_to_name_a_skill: The fix for a file that no skill can be found for.
    """

    name: str
    file_names: tuple[str, ...]
    recognises: Callable[[Document], bool]
    read: Callable[[Document, Cases], None] | None = None
    skill_names: Callable[[Document], Iterable[str]] = _nothing
    parts: Callable[[Document], Iterable[str]] = _nothing
    skills_of_cases: Callable[[Document], Iterable[list[str]]] = lambda _document: ()
    is_about_a_skill: Callable[[Document], bool] = lambda _document: True
    how_to_name_a_skill: str = "name one in it"
