"""Finds the files that a skill links elsewhere in its repository."""

import posixpath
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from urllib.parse import unquote

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError
from skill_evals.domain.links import FOLDER_VARIABLE, PLUGIN_VARIABLE, mentions
from skill_evals.domain.suite import BundledFile, LinkedFile, Links, RefusedLink, Subject
from skill_evals.domain.text import line_at
from skill_evals.files.encoding import readable
from skill_evals.files.tree import FileTree, is_within, join
from skill_evals.files.trees import walk
from skill_evals.suites.discovery.named_files import IMPORTED_FILES

_MARKDOWN = (".md", ".mdx", ".markdown")
_EVAL_FOLDERS = {"evals", "eval", ".skill-evals"}


def find_links(tree: FileTree, evals: Collection[str], skill: Subject) -> Links:
    """What the skill's Markdown files link outside its folder, and what those files link in turn."""
    return _LinkSearch(tree, evals, skill).run()


def objection(tree: FileTree, evals: Collection[str], target: str) -> str:
    """Why an agent may not be given the file at a real path, if there is a reason."""
    parts = target.split("/")
    lineage = [join(*parts[: end + 1]) for end in range(len(parts))]
    is_named_as_evals = _EVAL_FOLDERS.intersection(parts[:-1]) or parts[-1] in IMPORTED_FILES
    if is_named_as_evals or any(path in evals for path in lineage):
        return "evals hold the expected answers"
    if any(map(tree.is_ignored, lineage)):
        return "git ignores it"
    if tree.size(target) > limits.BUNDLED_FILE_BYTES:
        return f"it is larger than the limit of {limits.BUNDLED_FILE_BYTES // limits.MIB} MiB"
    return ""


class _LinkSearch:
    """One walk over a skill's links, nearest first. A `place` is a path from the skill's folder."""

    def __init__(self, tree: FileTree, evals: Collection[str], skill: Subject) -> None:
        self._evals = evals
        self._tree = tree
        self._skill = skill
        self._home = tree.resolve(skill.folder)
        self._files: dict[str, LinkedFile] = {}
        self._places: dict[str, dict[str, str]] = {}
        self._refused: list[RefusedLink] = []
        # How many files were reached only through other linked files.
        self._distant = 0
        self._unread = deque((place, file) for place, file in skill.files.items() if place.endswith(_MARKDOWN))

    def run(self) -> Links:
        self._follow("SKILL.md", self._skill.text)
        while self._unread:
            place, file = self._unread.popleft()
            self._follow(place, readable(file.read()) or "")
        return Links(self._home, self._files, self._places, tuple(self._refused))

    def _follow(self, document: str, text: str) -> None:
        source = self._files[document].source if document in self._files else join(self._home, document)
        seen = set()
        for mention in mentions(text):
            if mention.path in seen:
                continue
            seen.add(mention.path)
            found = self._find(unquote(mention.path), document, source)
            if found is None:
                continue
            place, target = found
            is_folder = self._tree.kind(target) == "folder"
            if is_folder and not self._leads_into(place, target, document):
                continue
            why = self._add_folder(place, target) if is_folder else self._add_named(place, target, document)
            if why:
                line = line_at(text, mention.offset)
                self._refused.append(RefusedLink(source, line, mention.path, why))
            elif is_folder or place in self._files or mention.path.startswith("$"):
                self._places.setdefault(document, {})[mention.path] = place

    def _find(self, path: str, document: str, source: str) -> tuple[str, str] | None:
        """The place and the real path of the file, or else the folder, that a document names."""
        for kind, (place, candidate) in product(("file", "folder"), self._candidates(path, document, source)):
            # A path that leaves the repository raises.
            with suppress(InputError):
                if self._tree.kind(candidate) == kind:
                    return posixpath.normpath(place), self._tree.resolve(candidate)
        return None

    def _leads_into(self, place: str, folder: str, document: str) -> bool:
        """Whether a link to a folder gives the skill its files. A README's links would give it the whole repository."""
        if not place.startswith("../") or not folder or is_within(self._home, folder):
            return False
        if document not in self._files:
            return True
        beside = posixpath.dirname(self._files[document].source)
        return bool(beside) and is_within(folder, beside)

    def _candidates(self, path: str, document: str, source: str) -> Iterator[tuple[str, str]]:
        if variable := FOLDER_VARIABLE.match(path):
            place = path[variable.end() :].lstrip("/")
            yield place, join(self._home, place)
        elif variable := PLUGIN_VARIABLE.match(path):
            yield self._from_root(join(self._plugin_root(), path[variable.end() :].lstrip("/")))
        elif path.startswith("/"):
            yield self._from_root(path.lstrip("/"))
        else:
            place = join(posixpath.dirname(document), path)
            yield place, join(posixpath.dirname(source), path)
            # The skill's folder may be a link, with paths written from where the link lies.
            yield place, posixpath.normpath(join(self._skill.folder, place))
            yield self._from_root(path)

    def _from_root(self, path: str) -> tuple[str, str]:
        return posixpath.relpath(f"/{path}", f"/{self._home}"), path

    def _plugin_root(self) -> str:
        folder = self._home
        while folder and ".claude-plugin" not in self._tree.names(folder):
            if posixpath.basename(folder) == "skills":
                return posixpath.dirname(folder)
            folder = posixpath.dirname(folder)
        return folder

    def _add_named(self, place: str, target: str, document: str) -> str:
        """Counts a file that a document names as the skill's. Returns why it cannot be, or ""."""
        if place in self._files or not place.startswith("../"):
            return ""
        if why := objection(self._tree, self._evals, target):
            return why
        if document in self._files:
            if self._distant >= limits.LINKED_FILES:
                return f"the skill's linked files link more than the limit of {limits.LINKED_FILES} others"
            self._distant += 1
        self._add(place, target)
        return ""

    def _add_folder(self, place: str, folder: str) -> str:
        """Counts the files in a folder as the skill's. Returns why they cannot be, or ""."""
        try:
            inside = sorted(walk(self._tree, folder, self._is_left_out))
        except InputError as error:
            return error.problems[0].message
        for inner in inside:
            if join(place, inner) not in self._files:
                self._add(join(place, inner), self._tree.resolve(join(folder, inner)))
        return ""

    def _is_left_out(self, path: str) -> bool:
        """Whether a folder's entry stays from the agent. Nobody named it, so a hidden one such as `.env` does."""
        try:
            target = self._tree.resolve(path)
            is_refused = self._tree.kind(target) == "file" and objection(self._tree, self._evals, target)
        except InputError:
            return True
        return bool(is_refused) or posixpath.basename(path).startswith(".")

    def _add(self, place: str, target: str) -> None:
        read = partial(self._tree.read, target, limits.BUNDLED_FILE_BYTES)
        file = BundledFile(read, executable=self._tree.is_executable(target))
        self._files[place] = LinkedFile(target, file)
        is_own = target.startswith(f"{self._home}/")
        if target.endswith(_MARKDOWN) and not is_own:
            self._unread.append((place, file))
