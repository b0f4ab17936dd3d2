"""Diffs short enough to read: of a long answer, of the calls behind an unchanged one, and of a hunk."""

import re
import textwrap
from collections.abc import Sequence
from difflib import SequenceMatcher

from skill_evals.domain.causes import Hunk
from skill_evals.domain.result import FixtureResult
from skill_evals.domain.text import one_line, plural, shorten
from skill_evals.domain.transcript import Transcript
from skill_evals.files.encoding import as_text
from skill_evals.render.conversations import answer_to_show
from skill_evals.render.findings import findings

_SHORT_CHARACTERS, _SHORT_LINES = 400, 10
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+|(?<=[。！？])")
_WIDTH = 96
_PIECE_CHARACTERS = 280
_CONTEXT_CHARACTERS = 60
_PIECES_A_SIDE = 5
_HUNK_LINE_CHARACTERS = 400
_CALL_CHARACTERS = 20_000
# Comparing takes quadratic time at worst.
_MOST_PIECES = 2000


def answer_diff(fixture: FixtureResult, limit: int, *, even_if_short: bool = False) -> str:
    """A diff from the base's answer to the head's. It is empty where both are short enough to read, or the same.

    If the changes exceed `limit` characters, those that share most words with the failed checks are kept.
    """
    if fixture.before is None or fixture.with_skill is None:
        return ""
    before = answer_to_show(fixture, fixture.before.transcript)
    after = answer_to_show(fixture, fixture.with_skill.transcript)
    if not after or (_is_short(before) and _is_short(after) and not even_if_short):
        return ""
    return _diff(fixture, _pieces(before), _pieces(after), limit)


def has_same_answer(fixture: FixtureResult) -> bool:
    """Whether base and head gave the same answer at the turn that is shown."""
    if fixture.before is None or fixture.with_skill is None:
        return False
    return answer_to_show(fixture, fixture.before.transcript) == answer_to_show(fixture, fixture.with_skill.transcript)


def calls_diff(fixture: FixtureResult, limit: int) -> str:
    """A diff from the base's tool calls to the head's. It is empty unless their answers are the same."""
    if fixture.before is None or fixture.with_skill is None or not has_same_answer(fixture):
        return ""
    before, after = fixture.before.transcript, fixture.with_skill.transcript
    if before.tools_unknown or after.tools_unknown:
        return ""
    return _diff(fixture, _calls(fixture, before), _calls(fixture, after), limit)


def _calls(fixture: FixtureResult, transcript: Transcript) -> list[str]:
    lines = []
    for use in transcript.tools:
        line = f"{use.name} {use.arguments}"
        if fixture.follow_ups:
            line = f"turn {use.after_turns + 1}: {line}"
        if not use.succeeded:
            line += " (failed)"
        lines.append(one_line(line, _CALL_CHARACTERS))
    return lines


def _diff(fixture: FixtureResult, before: list[str], after: list[str], limit: int) -> str:
    topic = _words(" ".join(f"{each.name} {each.reason}" for each in findings(fixture)))
    hunks = _hunks(before, after, topic)
    kept: set[int] = set()
    for index in _by_relevance(hunks, topic):
        limit -= len(hunks[index])
        if kept and limit < 0:
            break
        kept.add(index)
    text = "\n  …\n".join(hunks[index] for index in sorted(kept))
    if len(kept) < len(hunks):
        text += f"\n  … and {len(hunks) - len(kept):,} more changed"
    return text


def hunk_diff(hunk: Hunk, most_lines: int) -> str:
    """A hunk with a line of context on each side, and at most `most_lines` of its removed and of its added lines."""
    if not (hunk.removed or hunk.added):
        return ""
    removed, added = list(hunk.removed), list(hunk.added)
    for index in range(min(len(removed), len(added), most_lines)):
        removed[index], added[index] = _from_the_change(removed[index], added[index])
    lines = [*_hunk_side("-", removed, most_lines), *_hunk_side("+", added, most_lines)]
    if hunk.raw:
        lines = [*_context(hunk.raw.before.data)[-1:], *lines, *_context(hunk.raw.after.data)[:1]]
    return "\n".join(lines)


def excerpt(diff: str, most: int) -> str:
    """At most `most` lines of a diff. Its context goes first, and then its two sides share the room."""
    lines = diff.split("\n")
    if len(lines) <= most:
        return diff
    removed, added = ([line for line in lines if line.startswith(sign)] for sign in "-+")
    removed = first_lines(removed, max(most // 2, most - len(added)))
    return "\n".join([*removed, *first_lines(added, most - len(removed))])


def first_lines(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], f"{lines[most - 1]} …"]


def _context(data: bytes) -> list[str]:
    lines = as_text(data).splitlines()
    return [f"  {shorten(line, _WIDTH - 2)}" for line in lines if line.strip()]


def _hunk_side(sign: str, lines: list[str], most: int) -> list[str]:
    shown = []
    for line in lines[:most]:
        shown += _wrapped(sign, shorten(line, _HUNK_LINE_CHARACTERS)) or [sign]
    if len(lines) > most:
        shown.append(f"{sign} … and {plural(len(lines) - most, 'more line')}")
    return shown


def _wrapped(sign: str, text: str) -> list[str]:
    # A key that was split over two lines would escape the redactor.
    wrapper = textwrap.TextWrapper(_WIDTH, f"{sign} ", f"{sign}   ", break_long_words=False, break_on_hyphens=False)
    return wrapper.wrap(text)


def _is_short(answer: str) -> bool:
    return len(answer) <= _SHORT_CHARACTERS and answer.count("\n") < _SHORT_LINES


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def _by_relevance(texts: Sequence[str], topic: set[str]) -> list[int]:
    return sorted(range(len(texts)), key=lambda index: -len(_words(texts[index]) & topic))


def _pieces(answer: str) -> list[str]:
    """The lines of an answer, with each long one split into sentences."""
    pieces = []
    for line in answer.splitlines():
        if len(line) > _WIDTH:
            pieces += _SENTENCE_END.split(line)
        else:
            pieces.append(line)
    return [piece for piece in pieces if piece.strip()]


def _hunks(old: list[str], new: list[str], topic: set[str]) -> list[str]:
    start = max(_common_start(old, new) - 1, 0)
    old, new = old[start : start + _MOST_PIECES], new[start : start + _MOST_PIECES]
    hunks = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            continue
        removed, added = old[old_start:old_end], new[new_start:new_end]
        if removed and added:
            removed[0], added[0] = _from_the_change(removed[0], added[0])
        lines = []
        if old_start:
            lines.append("  " + shorten(old[old_start - 1], _WIDTH))
        lines += _side("-", removed, topic)
        lines += _side("+", added, topic)
        hunks.append("\n".join(lines))
    return hunks


def _common_start(old: Sequence[str], new: Sequence[str]) -> int:
    for index, (left, right) in enumerate(zip(old, new, strict=False)):
        if left != right:
            return index
    return min(len(old), len(new))


def _from_the_change(old: str, new: str) -> tuple[str, str]:
    """Drops the shared start of two pieces, where it would push their difference out of sight."""
    shared = _common_start(old, new)
    if shared <= _WIDTH + _CONTEXT_CHARACTERS:
        return old, new
    start = shared - _CONTEXT_CHARACTERS
    return f"…{old[start:]}", f"…{new[start:]}"


def _side(sign: str, pieces: list[str], topic: set[str]) -> list[str]:
    lines = []
    for index in sorted(_by_relevance(pieces, topic)[:_PIECES_A_SIDE]):
        piece = shorten(pieces[index], _PIECE_CHARACTERS)
        lines += textwrap.wrap(piece, _WIDTH, initial_indent=f"{sign} ", subsequent_indent=f"{sign}   ")
    if len(pieces) > _PIECES_A_SIDE:
        lines.append(f"{sign} … and {plural(len(pieces) - _PIECES_A_SIDE, 'more line')}")
    return lines
