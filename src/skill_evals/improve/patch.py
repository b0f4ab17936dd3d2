"""`improve.patch`: the edit and the new tasks, against the files' very bytes."""

import codecs
import difflib
from collections.abc import Sequence
from dataclasses import dataclass

from skill_evals.blame.patch import NO_FINAL_NEWLINE, quoted_path
from skill_evals.domain.errors import bad_input
from skill_evals.domain.suite import Subject, Suite
from skill_evals.domain.text import git_lines, normalize
from skill_evals.drafts.replies import Draft
from skill_evals.engine.appending import heading_of, own_file, with_fixtures
from skill_evals.engine.project import Project
from skill_evals.files.tree import join

PATCH_FILE = "improve.patch"
_ADVICE = "A model wrote these to test an edit by `skill-evals improve`. Review each, then remove `draft`."


@dataclass(frozen=True)
class FileChange:
    """A file by its real path from the project's root. `old` is None for a new one."""

    path: str
    old: bytes | None
    new: bytes


def edit_of(project: Project, subject: Subject, text: str) -> FileChange:
    """The subject's file with this text. A line that says the same keeps its bytes, and a new one ends as they do."""
    old = project.tree.read(subject.file)
    unmarked = old.removeprefix(codecs.BOM_UTF8)
    lines = git_lines(unmarked)
    try:
        read = [normalize(line.decode()).encode() for line in lines]
    except UnicodeDecodeError:
        raise bad_input(subject.file, 1, "only a UTF-8 file can be patched", "save it as UTF-8") from None
    wanted, newline = git_lines(text.encode()), b"\r\n" if b"\r\n" in old else b"\n"
    new = [old.removesuffix(unmarked)]
    for kind, start, end, first, last in difflib.SequenceMatcher(None, read, wanted, autojunk=False).get_opcodes():
        new += lines[start:end] if kind == "equal" else [line.replace(b"\n", newline) for line in wanted[first:last]]
    return FileChange(project.tree.resolve(subject.file), old, b"".join(new))


def addition_to(project: Project, suite: Suite, drafts: Sequence[Draft]) -> FileChange:
    """The suite's own file with these drafts. An imported suite gets its first."""
    file = own_file(project, suite.folder)
    text, _ = with_fixtures(project, file, drafts, _ADVICE, heading_of(project, suite))
    old = project.tree.read(file) if project.tree.kind(file) else None
    return FileChange(project.tree.resolve(file), old, text.encode())


def render_patch(changes: Sequence[FileChange], prefix: str) -> bytes:
    """With paths from the top of the checkout, which `prefix` leads down from."""
    parts = []
    for change in changes:
        old, new = (quoted_path(join(side, join(prefix.strip("/"), change.path))) for side in "ab")
        parts.append(b"diff --git %s %s\n" % (old, new))
        if change.old is None:
            parts.append(b"new file mode 100644\n")
            old = b"/dev/null"
        lines = difflib.diff_bytes(difflib.unified_diff, git_lines(change.old or b""), git_lines(change.new), old, new)
        parts += [line if line.endswith(b"\n") else line + NO_FINAL_NEWLINE for line in lines]
    return b"".join(parts)
