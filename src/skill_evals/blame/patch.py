"""`revert.patch`: a git patch from the head to the head without the hunks that were named."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from skill_evals.domain.causes import Hunk, RawLines
from skill_evals.domain.result import Result
from skill_evals.domain.text import git_lines
from skill_evals.files.tree import join

PATCH_FILE = "revert.patch"
NO_FINAL_NEWLINE = b"\n\\ No newline at end of file\n"


def can_revert(hunks: Iterable[Hunk]) -> bool:
    return all(hunk.raw for hunk in hunks)


def render_patch(result: Result) -> bytes:
    """The patch, with paths from the top of the checkout. It is empty where there is nothing to undo."""
    named: list[Hunk] = []
    for skill in result.skills:
        for cause in skill.causes:
            # Undoing a part of a cause was not shown to restore anything.
            if can_revert(cause.hunks):
                named += cause.hunks
    # Several suites may name the same hunk.
    in_order = sorted(set(named), key=lambda hunk: (hunk.file, hunk.offset, _end(hunk), hunk.base_offset))
    parts: list[bytes] = []
    for file, hunks in groupby(in_order, key=lambda hunk: hunk.file):
        parts += _file_patch(join(result.folder.strip("/"), file), list(hunks))
    return b"".join(parts)


def _raw(hunk: Hunk) -> RawLines:
    assert hunk.raw
    return hunk.raw


def _end(hunk: Hunk) -> int:
    return hunk.offset + len(git_lines(_raw(hunk).head.data))


def quoted_path(path: str) -> bytes:
    """A path in git's quotes, which hold any name."""
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(path))
    text = "".join(escaped)
    if text == path and " " not in path:
        return text.encode()
    return f'"{text}"'.encode()


def _file_patch(path: str, hunks: Sequence[Hunk]) -> Iterator[bytes]:
    old, new = quoted_path(f"a/{path}"), quoted_path(f"b/{path}")
    mode = b"100755" if hunks[0].executable else b"100644"
    yield b"diff --git %s %s\n" % (old, new)
    if hunks[0].change == "added":
        yield b"deleted file mode %s\n" % mode
        new = b"/dev/null"
    elif hunks[0].change == "removed":
        yield b"new file mode %s\n" % mode
        old = b"/dev/null"
    # An empty file comes or goes by its header alone.
    if any(_raw(hunk).head.data or _raw(hunk).base.data for hunk in hunks):
        yield b"--- %s\n+++ %s\n" % (old, new)
        yield from _sections(hunks)


def _head_lines(hunks: Sequence[Hunk]) -> dict[int, bytes]:
    """The lines of the head's file that these hunks hold, by their index."""
    known: dict[int, bytes] = {}
    for hunk in hunks:
        raw = _raw(hunk)
        before = git_lines(raw.before.data)
        lines = [*before, *git_lines(raw.head.data), *git_lines(raw.after.data)]
        known.update(enumerate(lines, hunk.offset - len(before)))
    return known


def _span(hunk: Hunk) -> range:
    """The indexes of a hunk's lines in the head, with their context."""
    raw = _raw(hunk)
    return range(hunk.offset - len(git_lines(raw.before.data)), _end(hunk) + len(git_lines(raw.after.data)))


def _sections(hunks: Sequence[Hunk]) -> Iterator[bytes]:
    """The `@@` sections. Git refuses two that share a line, so hunks that lie close are joined."""
    groups: list[list[Hunk]] = []
    for hunk in hunks:
        if groups and _span(hunk).start <= _span(groups[-1][-1]).stop:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    shift = 0
    for group in groups:
        start = _span(group[0]).start
        lines = list(_signed_lines(group))
        old = sum(sign != b"+" for sign, _ in lines)
        new = sum(sign != b"-" for sign, _ in lines)
        yield b"@@ -%s +%s @@\n" % (_extent(start, old), _extent(start + shift, new))
        for sign, line in lines:
            yield sign + line
            if not line.endswith(b"\n"):
                yield NO_FINAL_NEWLINE
        shift += new - old


def _signed_lines(group: Sequence[Hunk]) -> Iterator[tuple[bytes, bytes]]:
    known = _head_lines(group)
    position = _span(group[0]).start
    for hunk in group:
        yield from ((b" ", known[index]) for index in range(position, hunk.offset))
        yield from ((b"-", line) for line in git_lines(_raw(hunk).head.data))
        yield from ((b"+", line) for line in git_lines(_raw(hunk).base.data))
        position = _end(hunk)
    yield from ((b" ", known[index]) for index in range(position, _span(group[-1]).stop))


def _extent(start: int, count: int) -> bytes:
    """A range of no lines is placed on the line before it."""
    return b"%d,%d" % (start + 1 if count else start, count)
