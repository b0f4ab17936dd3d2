"""The fixtures that the comment explains: what each fails, and its answer before and after."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skill_evals.check.report.diffs import answer_diff, calls_diff, excerpt, first_lines, has_same_answer
from skill_evals.check.report.headline import fails_as_a_whole
from skill_evals.domain.result import CheckResult, FixtureResult, SkillResult
from skill_evals.render import conversations, wording
from skill_evals.render.findings import breakdowns, findings

_VERBS = {"regressed": "now fails", "drifted": "has drifted, and fails"}
_FAILURES_EXPLAINED = 5
_LINE_CHARACTERS = 400
_EXCERPT_LINES = 4


@dataclass(frozen=True)
class Quote:
    """An answer, or a diff of two. `language` is that of its code block."""

    label: str
    text: str
    language: str = "text"

    @property
    def is_line(self) -> bool:
        """Whether it reads the same in a sentence, where it also wraps on a narrow screen."""
        return (
            self.language == "text" and len(self.text) <= _LINE_CHARACTERS and self.text == " ".join(self.text.split())
        )

    @property
    def excerpt(self) -> str:
        if self.language == "diff":
            return excerpt(self.text, _EXCERPT_LINES)
        return "\n".join(first_lines(self.text.split("\n"), _EXCERPT_LINES))


@dataclass(frozen=True, eq=False)
class CommentCase:
    """A fixture that went wrong. `limit` is the most characters to show of an answer."""

    skill: SkillResult
    fixture: FixtureResult
    names_suite: bool
    limit: int

    @property
    def name(self) -> str:
        name = wording.name(self.fixture.name)
        return f"{name} in {wording.name(self.skill.label)}" if self.names_suite else name

    @property
    def heading(self) -> str:
        return f"{self.name} {_VERBS.get(self.fixture.outcome, 'fails')}"

    @property
    def checks(self) -> list[CheckResult]:
        return findings(self.fixture)

    @property
    def prompt_limit(self) -> int:
        return self.limit // (6 * len(self.fixture.turns)) + 40

    def counts(self, check: CheckResult) -> str:
        """How often a check passed on each version."""
        versions = {"before": check.base, "now": check.head}
        for cause in self.skill.causes:
            for broken in cause.checks:
                # With the whole change reverted the head is the base, whose trials would be shown twice.
                is_part = self.skill.blame is not None and len(cause.hunks) < self.skill.blame.hunks
                if is_part and (broken.fixture, broken.key) == (self.fixture.name, check.key):
                    versions["when reverted"] = broken.reverted
        counts = [f"{score} {when}" for when, score in versions.items() if score.total]
        return f"It passed {', '.join(counts)}." if counts else ""

    @property
    def circumstances(self) -> Iterator[str]:
        if self.fixture.taken_by:
            yield f"{wording.names(self.fixture.taken_by)} took the prompt."
        if self.fixture.outcome == "regressed":
            yield from breakdowns([self.fixture], wording.noun(self.skill))

    @property
    def quotes(self) -> list[Quote]:
        fixture = self.fixture
        if fixture.with_skill is None:
            return []
        turn = conversations.turn_label(fixture)
        cut = " (cut by the token cap)" if conversations.is_cut(fixture) else ""
        answer = conversations.answer_to_show(fixture, fixture.with_skill.transcript) or "(no answer)"
        if fixture.before is None:
            return [Quote(f"Answer{turn}{cut}", answer)]
        if has_same_answer(fixture):
            same = Quote(f"Answer{turn}, the same as before{cut}", answer)
            calls = calls_diff(fixture, self.limit)
            return [same, Quote("Tool calls before (`-`) and after (`+`)", calls, "diff")] if calls else [same]
        before = Quote(
            f"Before{turn}", conversations.answer_to_show(fixture, fixture.before.transcript) or "(no answer)"
        )
        after = Quote(f"After{turn}{cut}", answer)
        # Two blocks would take more room than their difference.
        if diff := answer_diff(fixture, self.limit, even_if_short=not (before.is_line or after.is_line)):
            return [Quote(f"Answer{turn} before (`-`) and after (`+`){cut}", diff, "diff")]
        return [before, after]

    def is_cut_short(self, checks_shown: int) -> bool:
        """Whether its short form leaves something out."""
        return len(self.checks) > checks_shown or any(quote.excerpt != quote.text for quote in self.quotes)


def cases_of(skills: Sequence[SkillResult], limit: int) -> list[CommentCase]:
    """Every suite's first regression comes before any suite's second."""
    wrong = []
    for skill in skills:
        fixtures = skill.having("regressed", "drifted", "unconfirmed")
        if not fixtures and fails_as_a_whole(skill):
            fixtures = skill.having("flaky", "failing")[:_FAILURES_EXPLAINED]
        if fixtures:
            wrong.append((skill, fixtures))
    names_suite = len(wrong) > 1 or any(skill.verdict != "fail" for skill, _ in wrong)
    ranked = []
    for order, (skill, fixtures) in enumerate(wrong):
        for turn, fixture in enumerate(fixtures):
            rank = (fixture.outcome != "regressed", fixture.outcome != "drifted", turn, order)
            ranked.append((rank, CommentCase(skill, fixture, names_suite, limit)))
    return [case for _, case in sorted(ranked, key=lambda entry: entry[0])]
