"""Splits a subject into sections, and makes the subject that lacks some of them."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from skill_evals.coverage.findings import Section
from skill_evals.domain.markdown import Block, Heading, Outline
from skill_evals.domain.suite import FRONT_MATTER, Links, Subject
from skill_evals.domain.text import estimate_tokens, normalize
from skill_evals.files.encoding import readable
from skill_evals.files.tree import join
from skill_evals.suites.skill_file import with_text

# One guarded sentence would make all of a longer section count as protected.
LONG_SECTION_TOKENS = 600
_PART_TOKENS = 300
_PARTS_OF_A_LONE_SECTION = 8


def sections_of(subject: Subject) -> tuple[Section, ...]:
    """The sections of the subject's text, then its bundled and linked text files. Front matter is in no section."""
    return (*_Text(subject).sections(), *_files(subject))


def without_sections(subject: Subject, removed: Collection[Section]) -> Subject:
    """A variant of the subject, held in memory, that lacks these sections."""
    variant = subject
    if lines := [section for section in removed if not section.place]:
        variant = with_text(subject, _Text(subject).without(lines))
    places = {section.place for section in removed if section.place}
    if not places:
        return variant
    files = {place: file for place, file in subject.files.items() if place not in places}
    return replace(variant, files=files, find_links=partial(_links_without, subject, places))


def _links_without(subject: Subject, places: Collection[str], variant: Subject) -> Links:
    links = subject.find_links(variant) if subject.find_links else subject.links
    return replace(links, files={place: file for place, file in links.files.items() if place not in places})


def _files(subject: Subject) -> Iterator[Section]:
    files = [(place, join(subject.folder, place), file) for place, file in subject.files.items()]
    files += [(place, linked.source, linked.file) for place, linked in subject.links.files.items()]
    for place, path, file in files:
        text = normalize(readable(file.read()) or "").rstrip()
        if text:
            yield Section(path, "", 1, text.count("\n") + 1, text, place=place)


def _stands_alone(block: Block) -> bool:
    """Whether a part may start with this block. Code and nested blocks belong to what precedes them."""
    if block.kind == "list_item":
        return block.depth == 1
    return block.depth == 0 and block.kind not in ("fence", "code_block")


class _Text:
    """A subject's own text. Lines are counted from 0 here, and a range leaves out its end."""

    def __init__(self, subject: Subject) -> None:
        self._file = subject.file
        self._lines = subject.text.split("\n")
        front_matter = FRONT_MATTER.match(subject.text)
        self._first = front_matter[0].rstrip("\n").count("\n") + 1 if front_matter else 0
        self._outline = Outline(self._lines, self._first)
        self._cuts = {block.start for block in self._outline.blocks if _stands_alone(block)}

    def sections(self) -> Iterator[Section]:
        spans = list(self._spans())
        for heading, end in spans:
            tokens = self._tokens(heading.start, end)
            if len(spans) == 1:
                yield from self._parts(heading, end, min(tokens // _PARTS_OF_A_LONE_SECTION, _PART_TOKENS))
            elif tokens > LONG_SECTION_TOKENS:
                yield from self._parts(heading, end, _PART_TOKENS)
            else:
                yield self._section(heading.title, heading.start, end)

    def _spans(self) -> Iterator[tuple[Heading, int]]:
        """Each heading with the end of its text. A heading that only groups deeper ones is no section."""
        before_the_first = Heading("", 0, self._first, self._first)
        after_the_last = Heading("", 0, len(self._lines), len(self._lines))
        headings = [before_the_first, *self._outline.headings]
        for heading, following in zip(headings, [*headings[1:], after_the_last], strict=True):
            stands_alone = heading.title and following.level <= heading.level
            if stands_alone or self._has_text(heading.end, following.start):
                yield heading, following.start

    def _parts(self, heading: Heading, end: int, least_tokens: int) -> list[Section]:
        """The section cut between paragraphs, wherever the part so far has reached `least_tokens`."""
        starts = [heading.start]
        characters = 0
        for number in range(heading.end, end):
            is_long_enough = characters > 0 and characters >= 4 * least_tokens
            if is_long_enough and number in self._cuts:
                starts.append(number)
                characters = 0
            characters += len(self._lines[number].strip())
        ranges = zip(starts, [*starts[1:], end], strict=True)
        parts = [self._section(heading.title, start, stop) for start, stop in ranges]
        if len(parts) == 1:
            return parts
        return [replace(part, part=number) for number, part in enumerate(parts, 1)]

    def _section(self, title: str, start: int, end: int) -> Section:
        filled = [number for number in range(start, end) if self._lines[number].strip()]
        start, end = filled[0], filled[-1] + 1
        return Section(self._file, title, start + 1, end, "\n".join(self._lines[start:end]))

    def _has_text(self, start: int, end: int) -> bool:
        return any(line.strip() for line in self._lines[start:end])

    def _tokens(self, start: int, end: int) -> int:
        return estimate_tokens("\n".join(self._lines[start:end]))

    def without(self, removed: Collection[Section]) -> str:
        dropped: set[int] = set()
        for section in removed:
            end = section.end_line
            follows_a_gap = section.start_line == 1 or not self._lines[section.start_line - 2].strip()
            while follows_a_gap and end < len(self._lines) - 1 and not self._lines[end].strip():
                end += 1
            dropped.update(range(section.start_line - 1, end))
        for heading, end in self._spans():
            # The parts that stay must not slip under the heading before.
            if any(self._lines[number].strip() for number in range(heading.end, end) if number not in dropped):
                dropped.difference_update(range(heading.start, heading.end))
        return "\n".join(line for number, line in enumerate(self._lines) if number not in dropped)
