"""The hunks of one changed file, and the file with any of them reverted."""

import codecs
from collections.abc import Collection, Sequence
from typing import Protocol

from skill_evals.blame.spans import Span, changed_spans
from skill_evals.domain.causes import Bytes, ChangeKind, Hunk, RawLines
from skill_evals.domain.text import git_lines, is_binary, normalize, with_lf
from skill_evals.files.encoding import encoding_of, readable

_CONTEXT_LINES = 3
# A larger file is data. It is reverted as a whole, and its text is kept out of the result.
_LARGEST_TEXT = 256 * 1024


class FileEdit(Protocol):
    """What a change did to one file."""

    hunks: Sequence[Hunk]

    def reverting(self, numbers: Collection[int]) -> bytes | None:
        """The head's file with the hunks of these numbers reverted, or None if there is then no such file."""


def file_edit(path: str, base: bytes | None, head: bytes | None, *, executable: bool = False) -> FileEdit:
    """None stands for a version in which the file does not exist."""
    if base is None or head is None or not (_is_text(base) and _is_text(head)):
        return _WholeFile(path, base, head, executable=executable)
    old, new = base.removeprefix(codecs.BOM_UTF8), head.removeprefix(codecs.BOM_UTF8)
    encoding = encoding_of(old if new.isascii() else new)
    if _has_lines_in(encoding, old) and _has_lines_in(encoding, new):
        return _Lines(path, base, head, encoding, patchable=True)
    # The lines of one version cannot be put among the bytes of the other.
    return _Lines(path, _as_utf8(base), _as_utf8(head), "utf-8", patchable=False)


class _WholeFile:
    """A file that was added or removed, or that is not text."""

    def __init__(self, path: str, base: bytes | None, head: bytes | None, *, executable: bool) -> None:
        self._base, self._head = base, head
        self.hunks: Sequence[Hunk] = []
        if _is_unchanged(base, head):
            return
        old, new = base or b"", head or b""
        hunk = Hunk(path, change=_what_happened(base, head), executable=executable)
        if all(_is_text(data) and not is_binary(data) for data in (old, new)):
            raw = RawLines(head=Bytes.of(new), base=Bytes.of(old))
            hunk = Hunk(path, 0, _shown(_as_utf8(old)), _shown(_as_utf8(new)), hunk.change, raw, executable)
        self.hunks = [hunk]

    def reverting(self, numbers: Collection[int]) -> bytes | None:
        return self._base if numbers else self._head


class _Lines:
    """A text file that both versions have."""

    def __init__(self, path: str, base: bytes, head: bytes, encoding: str, *, patchable: bool) -> None:
        self._encoding = encoding
        self._base, self._head = git_lines(_saved_like(head, base)), git_lines(head)
        spans = changed_spans(self._texts(self._base), self._texts(self._head))
        hunks = [(span, self._hunk(path, span, patchable=patchable)) for span in spans]
        # A final newline, or a paragraph that is the same on both sides, changes nothing.
        self._spans = [span for span, hunk in hunks if hunk.added != hunk.removed]
        self.hunks: Sequence[Hunk] = [hunk for _, hunk in hunks if hunk.added != hunk.removed]

    def _texts(self, lines: Sequence[bytes]) -> list[str]:
        return [normalize(line.decode(self._encoding, "replace")) for line in lines]

    def _hunk(self, path: str, span: Span, *, patchable: bool) -> Hunk:
        start, stop = span.head.start, span.head.stop
        old, new = _joined(self._base, span.base.start, span.base.stop), _joined(self._head, start, stop)
        before = _joined(self._head, max(start - _CONTEXT_LINES, 0), start)
        after = _joined(self._head, stop, stop + _CONTEXT_LINES)
        raw = RawLines(*map(Bytes.of, (before, new, old, after))) if patchable else None
        removed, added = _shown(old, self._encoding), _shown(new, self._encoding)
        return Hunk(path, start, removed, added, raw=raw, base_offset=span.base.start)

    def reverting(self, numbers: Collection[int]) -> bytes:
        lines = list(self._head)
        for number in sorted(numbers, reverse=True):
            base, head = self._spans[number]
            lines[head.start : head.stop] = self._base[base.start : base.stop]
        return b"".join(lines)


def _is_unchanged(base: bytes | None, head: bytes | None) -> bool:
    """Whether the two versions differ in their line ends at most."""
    if base is None or head is None:
        return base is None and head is None
    return with_lf(base) == with_lf(head)


def _what_happened(base: bytes | None, head: bytes | None) -> ChangeKind:
    if base is None:
        return "added"
    return "removed" if head is None else "edited"


def _is_text(data: bytes) -> bool:
    return len(data) <= _LARGEST_TEXT and readable(data) is not None


def _has_lines_in(encoding: str, data: bytes) -> bool:
    """Whether the lines end in the byte LF, and give the file's text when they are read in this encoding."""
    if is_binary(data):
        return False
    return normalize(data.decode(encoding, "replace")) == readable(data)


def _as_utf8(data: bytes) -> bytes:
    return (readable(data) or "").encode()


def _saved_like(model: bytes, data: bytes) -> bytes:
    """With the line ends and the byte-order mark of `model`."""
    data = with_lf(data).removeprefix(codecs.BOM_UTF8)
    if 2 * model.count(b"\r\n") > model.count(b"\n"):
        data = data.replace(b"\n", b"\r\n")
    return codecs.BOM_UTF8 + data if model.startswith(codecs.BOM_UTF8) else data


def _joined(lines: Sequence[bytes], start: int, stop: int) -> bytes:
    return b"".join(lines[start:stop])


def _shown(data: bytes, encoding: str = "utf-8") -> tuple[str, ...]:
    lines = git_lines(data.removeprefix(codecs.BOM_UTF8))
    return tuple(normalize(line.rstrip(b"\r\n").decode(encoding, "replace")) for line in lines)
