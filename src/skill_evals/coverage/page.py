"""`coverage.html`: each subject's text, with every section marked and linked to its checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from skill_evals.coverage.findings import CoveredCheck, Section, SectionCoverage, SkillCoverage
from skill_evals.coverage.method.evidence import SectionStatus
from skill_evals.coverage.text import NEVER_LOADED, missed_loss_sentence
from skill_evals.domain.text import one_line, plural, printable, shorten
from skill_evals.render.templating import load_template

COVERAGE_PAGE_FILE = "coverage.html"
_TEXT_CHARACTERS = 50_000
_LARGEST_SHOWN = 5


@dataclass(frozen=True)
class _Mark:
    """How a status is shown. Its sign and words tell it from the others without colour."""

    sign: str
    words: str
    meaning: str


_MARKS: dict[SectionStatus, _Mark] = {
    "protected": _Mark("✓", "protected", "A check fails without the section."),
    "no_effect_seen": _Mark(
        "○", "no effect seen", "No check was seen to depend on the section. Write a fixture, or consider cutting it."
    ),
    "harmful": _Mark("✗", "harmful", "A check does better without the section."),
    "undecided": _Mark("?", "undecided", "The trials do not show either way."),
}


@dataclass(frozen=True)
class _Block:
    """Numbered lines of one file. Without `coverage` they belong to no section, as front matter does."""

    file: str
    lines: list[tuple[int, str]]
    coverage: SectionCoverage | None = None


class _Subject:
    """One subject on the page. Anchors are made of numbers, so no text of the skill reaches an attribute."""

    def __init__(self, number: int, coverage: SkillCoverage) -> None:
        self.coverage = coverage
        self.anchor = f"s{number}"
        self.checks: dict[CoveredCheck, list[Section]] = {}
        for each in coverage.sections:
            for check in (*each.checks, *each.also_harms):
                self.checks.setdefault(check, []).append(each.section)
        sections = [each.section for each in coverage.sections]
        self.anchors: dict[Section | CoveredCheck, str] = {}
        self.anchors |= {section: f"{self.anchor}-section{at}" for at, section in enumerate(sections, 1)}
        self.anchors |= {check: f"{self.anchor}-check{at}" for at, check in enumerate(self.checks, 1)}

    def share(self, status: SectionStatus) -> str:
        return f"{self.coverage.tokens(status) / max(self.coverage.tokens(), 1):.0%}"

    def blocks(self) -> Iterator[_Block]:
        """All of the subject's own text in order, then its other files."""
        subject = self.coverage.subject
        lines = subject.text.split("\n")
        shown = 0
        for each in self.coverage.sections:
            if not each.section.place:
                yield from _outside_sections(subject.file, lines, shown, each.section.start_line - 1)
                yield _section_block(each)
                shown = each.section.end_line
        yield from _outside_sections(subject.file, lines, shown, len(lines))
        yield from (_section_block(each) for each in self.coverage.sections if each.section.place)


def _outside_sections(file: str, lines: Sequence[str], start: int, end: int) -> Iterator[_Block]:
    filled = [number for number in range(start, end) if lines[number].strip()]
    if filled:
        yield _Block(file, _numbered("\n".join(lines[filled[0] : filled[-1] + 1]), filled[0] + 1))


def _section_block(coverage: SectionCoverage) -> _Block:
    section = coverage.section
    return _Block(section.file, _numbered(section.text, section.start_line), coverage)


def _numbered(text: str, first: int) -> list[tuple[int, str]]:
    return list(enumerate(shorten(text, _TEXT_CHARACTERS).split("\n"), first))


def _label(section: Section) -> str:
    if section.place:
        return one_line(section.place)
    title = one_line(section.heading) or "The opening text"
    return f"{title}, part {section.part}" if section.part else title


def render_coverage_page(skills: Sequence[SkillCoverage]) -> str:
    """One file with no script and nothing to fetch."""
    template = load_template(
        Path(__file__).with_name("coverage.html.j2"),
        text=printable,
        label=_label,
        plural=plural,
        missed_loss=missed_loss_sentence,
    )
    subjects = [_Subject(number, coverage) for number, coverage in enumerate(skills, 1)]
    return template.render(
        title="Skill evals: coverage",
        subjects=subjects,
        marks=_MARKS,
        largest=_LARGEST_SHOWN,
        never_loaded=NEVER_LOADED,
    )
