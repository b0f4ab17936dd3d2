"""What `coverage` finds: which checks each section of a subject holds up."""

from dataclasses import dataclass

from skill_evals.coverage.method.evidence import SectionStatus
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import estimate_tokens


@dataclass(frozen=True)
class Section:
    """Lines of a subject that can be removed together: the text under a heading, or a whole reference file."""

    # The path from the repository's root.
    file: str
    # The heading without its `#`. It is empty for a whole file, and for the text before the first heading.
    heading: str
    start_line: int
    end_line: int
    text: str
    # Which piece of a long section this is, from 1. It is 0 for a section that was not split.
    part: int = 0
    # For a whole file, its key among the subject's bundled or linked files.
    place: str = ""

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)


@dataclass(frozen=True)
class CoveredCheck:
    """A check whose result depends on a section. `check` is its name, as in the reports."""

    suite: str
    fixture: str
    check: str
    # Where the check is written.
    file: str = ""
    line: int = 0


@dataclass(frozen=True)
class SectionCoverage:
    """A section with its status. `checks` fail without a protected section, and pass without a harmful one."""

    section: Section
    status: SectionStatus
    checks: tuple[CoveredCheck, ...] = ()
    # With `no_effect_seen`: the largest fall in one check's pass rate, from 0 to 1, that could have been missed.
    missable_loss: float = 0.0
    # With `undecided`: its `checks` fail only when these sections are removed with it.
    partners: tuple[Section, ...] = ()
    # With `protected`: the checks that pass only without it.
    also_harms: tuple[CoveredCheck, ...] = ()


@dataclass(frozen=True)
class SkillCoverage:
    """The sections of one subject, in order, as judged by all of its suites."""

    subject: Subject
    suites: tuple[str, ...]
    sections: tuple[SectionCoverage, ...]
    fixtures: int = 0
    trials: int = 0
    # No trial loaded the skill, so none of them says anything of its sections.
    never_loaded: bool = False

    @property
    def name(self) -> str:
        return self.subject.name

    def having(self, status: SectionStatus) -> list[SectionCoverage]:
        return [each for each in self.sections if each.status == status]

    def tokens(self, status: SectionStatus | None = None) -> int:
        """The tokens of the sections with a status, or of all sections."""
        return sum(each.section.tokens for each in self.sections if status in (None, each.status))

    @property
    def unguarded(self) -> list[Section]:
        """The sections with no effect seen, the largest first."""
        sections = [each.section for each in self.having("no_effect_seen")]
        return sorted(sections, key=lambda section: -section.tokens)
