"""The hunks that broke checks, in words that every format shares."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from skill_evals.blame.patch import PATCH_FILE, can_revert
from skill_evals.domain.causes import Blame, BrokenCheck, Cause, Certainty, Hunk
from skill_evals.domain.result import CheckResult, FixtureResult, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.text import literal, one_line, plural
from skill_evals.render import wording

_UNEXPLAINED = {
    "no_key": "the search needs a key, and this run had none",
    "not_only_text": "the model or the settings changed, so the text may not be the cause",
    "stopped": "a cap or an outage stopped the search, and the next run goes on from there",
    "undecided": "the trials did not single out any",
}
_REVERTED = {"named": "Hunk reverted", "together": "One reverted", "smallest_set": "Set reverted"}
_PLACES_NAMED = 6


@dataclass(frozen=True)
class Restored:
    """One check's passes at the base, on the head, and with its cause reverted."""

    suite: str
    fixture: str
    check: str
    base: Score
    head: Score
    reverted: Score

    def __str__(self) -> str:
        counts = f"passed {self.reverted} when reverted"
        if self.head.total:
            counts = f"passed {self.head} with this change, {self.reverted} when reverted"
        return f"{wording.name(self.check)} in {wording.name(self.fixture)} {counts}."


@dataclass(frozen=True)
class Culprit:
    """A cause, with the checks of every suite that names it. `among` counts the hunks that were searched."""

    finding: Certainty
    hunks: tuple[Hunk, ...]
    among: int
    checks: tuple[Restored, ...]
    # One of its checks has another cause too, and was counted with both reverted.
    shares_a_check: bool = False

    @property
    def title(self) -> str:
        if self.finding == "named":
            return f"{'One' if self.shares_a_check else 'The'} cause is {places(self.hunks)}."
        if self.finding == "together":
            return f"The cause is {plural(len(self.hunks), 'hunk')} that act only together."
        if len(self.hunks) == 1:
            return "There is not enough evidence to name the whole cause."
        return "There is not enough evidence to name one hunk."

    @property
    def evidence(self) -> str:
        """What was shown, to follow the title."""
        checks = "the check" if len(self.checks) == 1 else f"{len(self.checks):,} checks"
        if self.finding == "named" and self.among <= 1:
            return "It is the only hunk that can matter."
        if self.finding == "named" and self.shares_a_check:
            return f"It breaks {checks} by itself, and so does another hunk. The counts are with all causes reverted."
        if self.finding == "named":
            return f"Of the {self.among:,} hunks searched, reverting this one alone restores {checks}."
        if self.finding == "together":
            return f"Reverting one of them is enough to restore {checks}. They are {places(self.hunks)}."
        if len(self.hunks) == 1:
            return f"Reverting {places(self.hunks)} restores {checks}, but other hunks may have a part in it."
        size = f"{len(self.hunks):,} of {plural(self.among, 'hunk')}"
        return f"The smallest set shown to restore {checks} when reverted is {size}: {places(self.hunks)}."

    @property
    def victims(self) -> str:
        """The fixtures that it broke, to tell it from other causes."""
        return f"It breaks {wording.names(list(dict.fromkeys(check.fixture for check in self.checks)))}."

    @property
    def sentence(self) -> str:
        return f"{self.title} {self.evidence}"

    def table(self, *, names_suites: bool) -> tuple[list[str], list[list[str]]]:
        """The headings and rows of the counts. The first two cells of a row are untrusted names."""
        is_whole_change = len(self.hunks) >= self.among
        reverted = "Causes reverted" if self.shares_a_check else _REVERTED[self.finding]
        header = ["Fixture", "Check", "Base", "This change", reverted]
        rows = []
        for each in self.checks:
            # With all of it reverted the head is the base, and the same trials would be shown twice.
            base = wording.NO_FIGURE if is_whole_change else wording.score(each.base)
            fixture = f"{each.suite}: {each.fixture}" if names_suites else each.fixture
            rows.append([fixture, each.check, base, wording.score(each.head), wording.score(each.reverted)])
        header, *rows = wording.without_empty_columns(header, rows)
        return header, rows


def culprits(skills: Sequence[SkillResult]) -> list[Culprit]:
    """Each cause once, however many suites name it. Those that are certain come first."""
    found: dict[tuple[Certainty, tuple[Hunk, ...]], Culprit] = {}
    for skill in skills:
        blame = skill.blame or Blame()
        for cause in blame.causes:
            among, checks = blame.hunks, tuple(_restored(skill, check) for check in cause.checks)
            shares = _shares_a_check(cause, blame)
            if earlier := found.get((cause.finding, cause.hunks)):
                among, checks = max(among, earlier.among), earlier.checks + checks
                shares = shares or earlier.shares_a_check
            found[cause.finding, cause.hunks] = Culprit(cause.finding, cause.hunks, among, checks, shares)
    return sorted(found.values(), key=lambda culprit: culprit.finding == "smallest_set")


def _checks_of(causes: Iterable[Cause]) -> set[tuple[str, str]]:
    return {(check.fixture, check.key) for cause in causes for check in cause.checks}


def _shares_a_check(cause: Cause, blame: Blame) -> bool:
    return bool(_checks_of([cause]) & _checks_of(other for other in blame.causes if other is not cause))


def culprits_of(skill: SkillResult, fixture: FixtureResult) -> Iterator[Culprit]:
    """The causes of one fixture's regression, each with that fixture's checks only."""
    for culprit in culprits([skill]):
        if checks := tuple(check for check in culprit.checks if check.fixture == fixture.name):
            yield replace(culprit, checks=checks)


def _restored(skill: SkillResult, broken: BrokenCheck) -> Restored:
    result = CheckResult(broken.name, "regressed")
    for fixture in skill.fixtures:
        if fixture.name == broken.fixture:
            result = next((check for check in fixture.checks if check.key == broken.key), result)
    head = result.head if result.head.total else result.with_skill
    return Restored(skill.label, broken.fixture, broken.name, result.base, head, broken.reverted)


def place(hunk: Hunk) -> str:
    """Where a hunk is, in the head's line numbers."""
    file = literal(one_line(hunk.file, 160))
    if hunk.change == "added":
        return f"the new file {file}"
    if hunk.change == "removed":
        return f"the removal of {file}"
    if not (hunk.added or hunk.removed):
        return f"the change to {file}"
    if not hunk.added:
        where = f"after line {hunk.offset}" if hunk.offset else "at the top"
        return f"the removal of {plural(len(hunk.removed), 'line')} {where} of {file}"
    if hunk.start_line == hunk.end_line:
        return f"the edit at line {hunk.start_line} of {file}"
    return f"the edit at lines {hunk.start_line}–{hunk.end_line} of {file}"


def places(hunks: Sequence[Hunk]) -> str:
    return wording.listed([place(hunk) for hunk in hunks], _PLACES_NAMED)


def unexplained(skills: Sequence[SkillResult]) -> list[str]:
    """Why some regressions have no cause, with one sentence for the suites that share a reason."""
    suites: dict[str, list[str]] = {}
    for skill in skills:
        if sentence := _why_unexplained(skill):
            suites.setdefault(sentence, []).append(skill.label)
    return [sentence.format(wording.names(labels)) for sentence, labels in suites.items()]


def _why_unexplained(skill: SkillResult) -> str:
    """A sentence with `{}` for the suite's name, or "" where the causes say it all."""
    blame = skill.blame
    if blame is None or not blame.unexplained:
        return ""
    why = _UNEXPLAINED[blame.unexplained]
    if not blame.causes:
        return f"No hunk is named for {{}}: {why}."
    if skill.regressed_checks.keys() - _checks_of(blame.causes):
        return f"No hunk is named for the other checks of {{}}: {why}."
    if blame.unexplained == "stopped":
        return f"The hunks of {{}} were narrowed no further: {why}."
    return ""


def what_is_undone(skills: Sequence[SkillResult]) -> str:
    """The hunks that the patch reverts, or "" if none is written."""
    causes = [cause for skill in skills for cause in skill.causes]
    undone = {hunk for cause in causes if can_revert(cause.hunks) for hunk in cause.hunks}
    if not undone:
        return ""
    if left := [hunk for cause in causes if not can_revert(cause.hunks) for hunk in cause.hunks]:
        return f"these hunks, except {places(list(dict.fromkeys(left)))},"
    return "just this hunk" if len(undone) == 1 else f"just these {len(undone):,} hunks"


def how_to_revert(skills: Sequence[SkillResult]) -> str:
    """A sentence on the patch, or "" if none is written."""
    if not (undone := what_is_undone(skills)):
        return ""
    return f"To undo {undone.rstrip(',')}, run `git apply` on `{PATCH_FILE}`, by default in `.skill-evals/out`."
