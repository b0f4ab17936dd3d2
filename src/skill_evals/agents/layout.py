"""Where a skill's files lie in a workspace, and its text as an agent reads it there."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from skill_evals.agents.agent import Task
from skill_evals.domain.links import FOLDER_VARIABLE, with_paths
from skill_evals.domain.suite import BundledFile, Subject
from skill_evals.files.encoding import readable
from skill_evals.files.tree import is_taken

SKILLS_FOLDER = ".agents/skills"
# Inside the skill, for linked files that cannot lie where their links point. No agent looks for skills in it.
_MOVED = ".linked"
# An agent program reads these unasked, so a link must not put one there.
_AGENT_SETUP = re.compile(
    r"(^|/)((CLAUDE(\.local)?|AGENTS(\.override)?|SKILL)\.md$|\.(?!(agents|claude)/))"
    r"|/\.(agents|claude)/"
    r"|^\.(agents|claude)/([^/]*\.json$|(agents|commands|rules|output-styles|plugins)/|skills/[^/]*\.md$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """One skill in one task. `folder` is its path in the workspace; `root` is the workspace's, where that is told."""

    skill: Subject
    task: Task
    folder: str
    root: str = ""

    @classmethod
    def of(cls, skill: Subject, task: Task, skills_folder: str = SKILLS_FOLDER, root: str = "") -> "Layout":
        return cls(skill, task, f"{skills_folder}/{skill.name}", root)

    @property
    def told_folder(self) -> str:
        return posixpath.join(self.root, self.folder)

    def bundled(self) -> dict[str, BundledFile]:
        """The files of the skill's folder, which may hold the instruction file that a trial must lack."""
        subject = self.task.subject
        if subject is None or subject.kind != "instructions":
            return dict(self.skill.files)
        home = self.skill.links.home
        return {
            path: file for path, file in self.skill.files.items() if not self._is_withheld(posixpath.join(home, path))
        }

    def files(self) -> dict[str, BundledFile]:
        """The bundled and the linked files, by their paths from the skill's folder."""
        files = self.bundled()
        for place, linked in self.skill.links.files.items():
            if not self._is_withheld(linked.source):
                files[place] = linked.file
        return files

    def path(self, place: str) -> str:
        """The path in the workspace of a file of the skill. It is where the link points, if it can be."""
        path = posixpath.normpath(f"{self.folder}/{place}")
        linked = self.skill.links.files.get(place)
        if linked is None or self._is_staged_skill(path) or self._is_free(path):
            return path
        visible = re.sub(r"(^|/)\.", r"\1_", linked.source)
        return f"{self.folder}/{_MOVED}/{visible}"

    def place(self, path: str) -> str | None:
        """Which of the skill's files a model means, by a path from the skill's folder or from the workspace."""
        places = ["SKILL.md", *self.files()]
        written = self.skill.links.places.get("SKILL.md", {})
        from_skill = written.get(path) or posixpath.normpath(path)
        if from_skill in places:
            return from_skill
        return self.place_at(path)

    def place_at(self, path: str) -> str | None:
        """Which of the skill's files lies at a path of the workspace."""
        wanted = posixpath.normpath(posixpath.join(self.root, path))
        for place in ("SKILL.md", *self.files()):
            if wanted == posixpath.join(self.root, self.path(place)):
                return place
        return None

    def body(self) -> str:
        """The instructions, with the folder and the user's arguments filled in."""
        body = self._relinked("SKILL.md", self.skill.body)
        return self._filled(FOLDER_VARIABLE.sub(lambda _: self.told_folder, body))

    def text(self) -> str:
        """SKILL.md for an agent program, which expands what variables it knows."""
        before, body, after = self.skill.text.rpartition(self.skill.body) if self.skill.body else ("", "", "")
        if not body:
            return self.skill.text
        return before + self._filled(self._relinked("SKILL.md", body)) + after

    def content(self, place: str, file: BundledFile) -> bytes:
        data = file.read()
        if place not in self.skill.links.places or (text := readable(data)) is None:
            return data
        return self._relinked(place, text).encode()

    def _filled(self, body: str) -> str:
        invocation = self.task.invocation
        if invocation and invocation.skill.name == self.skill.name:
            return invocation.fill(body)
        return body

    def _relinked(self, document: str, text: str) -> str:
        if document not in self.skill.links.places:
            return text
        return with_paths(text, self._relinker(document))

    def _relinker(self, document: str) -> Callable[[str], str]:
        """A path stays as it is written wherever it still leads to its file."""
        places = self.skill.links.places[document]
        here = posixpath.dirname(self.path(document))

        def relink(written: str) -> str:
            if written not in places:
                return written
            path = self._destination(places[written])
            if variable := FOLDER_VARIABLE.match(written):
                leads_to = self.folder + written[variable.end() :]
            else:
                leads_to = f"{here}/{written}"
            if posixpath.normpath(leads_to) == path:
                return written
            return posixpath.join(self.root, path)

        return relink

    def _destination(self, place: str) -> str:
        """The path of a linked file or folder. A folder has moved if all its files have."""
        path = self.path(place)
        inside = [each for each in self.skill.links.files if each.startswith(f"{place}/")]
        if not inside or any(self.path(each).startswith(f"{path}/") for each in inside):
            return path
        depth = inside[0].removeprefix(place).count("/")
        return self.path(inside[0]).rsplit("/", depth)[0]

    def _is_withheld(self, source: str) -> bool:
        """Whether the file is the subject's, in a trial that must hold no trace of it."""
        subject = self.task.subject
        if subject is None or subject is self.task.persona or subject in self.task.skills:
            return False
        return subject.holds(source)

    def _is_staged_skill(self, path: str) -> bool:
        skills_folder = posixpath.dirname(self.folder)
        return any(path == f"{skills_folder}/{skill.name}/SKILL.md" for skill in self.task.skills)

    def _is_free(self, path: str) -> bool:
        if path.startswith("../") or _AGENT_SETUP.search(path):
            return False
        return not is_taken(path, [*self.task.files, *self.task.staged])
