"""What `lint` finds in suites."""

import re

from skill_evals.domain.errors import Problems
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.suite import Fixture, Skill, Suite
from skill_evals.domain.text import plural, quoted
from skill_evals.files.tree import join
from skill_evals.fixtures.file import FIXTURE_FILES
from skill_evals.lint.needs import check_needs
from skill_evals.settings.values import Settings
from skill_evals.suites.repository import Repository

_OPTIONAL = re.compile(
    r"\W*(?:optionally\b|optional\b(?!\W+(?:false|true)\b)(?=\s*[:)\]])|(?:the \w+ )?may (?!not\b|only\b|never\b|\d))",
    re.IGNORECASE,
)


def check_stray_suites(repository: Repository, problems: Problems) -> None:
    """Warn of a `fixtures.yml` that is one folder too high or too deep, or beside its skill."""
    tree = repository.tree
    suite_folders = {suite.folder for suite in repository.suites}
    folders = ["evals"]
    for name in tree.names("evals"):
        group = join("evals", name)
        if group not in suite_folders:
            folders += [join(group, inner) for inner in tree.names(group)]
    folders += [join(skill.folder, "evals") for skill in repository.skills if skill.folder]
    fix = "move it to evals/SKILL/ at the repository's root"
    for folder in folders:
        for name in FIXTURE_FILES:
            if name in tree.names(folder):
                problems.warn(join(folder, name), 1, "this file is not read", fix)


def check_assertions(suite: Suite, settings: Settings, problems: Problems) -> None:
    """Warn of checks that cannot be decided, or that do not test what they seem to."""
    for check in suite.unaccepted:
        what = f"the check {quoted(check.check)} of" if check.check else "the case"
        message = f"{what} {quoted(check.fixture)} is not evaluated: {check.cause}"
        problems.warn(check.file, check.line, message, check.fix)
    for fixture in suite.fixtures:
        _check_later_turns(fixture, suite.skill, problems)
    _check_optional(suite, problems)
    check_needs(suite, settings, problems)


def check_completeness(suite: Suite, problems: Problems) -> None:
    """Warn of what the suite still lacks."""
    if suite.fixtures and suite.skill.listed and not any(fixture.must_not_fire for fixture in suite.fixtures):
        message = "no fixture checks that the skill stays silent, so it could fire on everything and pass"
        problems.warn(suite.file, 1, message, _how_to_add_a_near_miss(suite))
    if drafts := [fixture for fixture in suite.fixtures if fixture.draft]:
        message = f"{plural(len(drafts), 'fixture')} still marked as drafts"
        problems.warn(drafts[0].file, drafts[0].line, message, "review each, then remove its `draft`")


def _how_to_add_a_near_miss(suite: Suite) -> str:
    """In words that the suite's own format has."""
    if suite.file.endswith(FIXTURE_FILES):
        return "add a must-not-fire case: a near miss with `triggered: false`"
    if suite.file.endswith("evals.json"):
        return 'add a must-not-fire case: a near miss with `"should_trigger": false`'
    return f"add a must-not-fire case: a near miss with `triggered: false`, in {suite.folder}/{FIXTURE_FILES[0]}"


def _check_later_turns(fixture: Fixture, skill: Skill, problems: Problems) -> None:
    name = quoted(fixture.name)
    if any(invocation_of(skill, turn) for turn in fixture.follow_ups):
        message = f"a later turn of {name} calls the skill by name, and only the first turn can invoke it"
        problems.warn(fixture.file, fixture.line, message, "start the conversation with that turn")


def _check_optional(suite: Suite, problems: Problems) -> None:
    for fixture in suite.fixtures:
        for assertion in fixture.assertions:
            if assertion.type == "judge" and not assertion.known_failure and _OPTIONAL.match(str(assertion.value)):
                message = f"the check {quoted(str(assertion.value))} reads as optional, but every check is required"
                problems.warn(fixture.file, assertion.line, message, "remove it, or word it as a demand")
