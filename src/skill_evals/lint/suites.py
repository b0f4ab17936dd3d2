"""What `lint` finds in suites."""

import re

from skill_evals.domain import limits
from skill_evals.domain.errors import Problems
from skill_evals.domain.instruction_files import InstructionKind, instruction_kind
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.suite import Fixture, Subject, Suite
from skill_evals.domain.text import plural, quoted
from skill_evals.engine.ready.needs import check_script_in_reach
from skill_evals.files.tree import join
from skill_evals.fixtures.file import FIXTURE_FILES
from skill_evals.settings.values import Settings
from skill_evals.suites.repository import Repository
from skill_evals.suites.scoping import is_in_scope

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
    check_script_in_reach(suite, settings, problems)
    if suite.skill.kind == "instructions":
        _check_instructions(suite, problems)
    else:
        _check_skill(suite, problems)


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


def _check_later_turns(fixture: Fixture, skill: Subject, problems: Problems) -> None:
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


def _check_links(subject: Subject, fix: str, problems: Problems) -> None:
    for link in subject.links.refused:
        problems.warn(link.file, link.line, f"the agent is not given {quoted(link.path)}, since {link.why}", fix)


def _check_skill(suite: Suite, problems: Problems) -> None:
    """Warns of links that the agent cannot follow, and of fixtures that `paths` would keep the skill from."""
    skill = suite.skill
    _check_links(skill, "copy what the skill needs into its folder, or remove the link", problems)
    for fixture in suite.fixtures:
        if not (fixture.must_not_fire or invocation_of(skill, fixture.prompt) or is_in_scope(skill, fixture)):
            message = "Claude Code lists a skill with `paths` only after it reads a matching file"
            fix = f"give fixtures such as {quoted(fixture.name)} a matching file in `files`, and name it in the prompt"
            problems.warn(fixture.file, fixture.line, message, fix)
            return


def _check_instructions(suite: Suite, problems: Problems) -> None:
    """Warns of imports that are withheld, of text that Codex cuts, and of fixtures that the file does not cover."""
    subject = suite.skill
    _check_links(subject, "import another file, or remove the import", problems)
    data = subject.text.encode()
    if instruction_kind(subject.file) is InstructionKind.AGENTS and len(data) > limits.CODEX_INSTRUCTION_BYTES:
        line = data.count(b"\n", 0, limits.CODEX_INSTRUCTION_BYTES) + 1
        message = f"Codex reads only the first {limits.CODEX_INSTRUCTION_BYTES // 1024} KiB, which end on this line"
        problems.warn(subject.file, line, message, "shorten the file")
    if uncovered := [fixture for fixture in suite.fixtures if not is_in_scope(subject, fixture)]:
        first = uncovered[0]
        message = f"Copilot and Claude Code read {subject.file} only for the files that it holds for"
        fix = f"give fixtures such as {quoted(first.name)} such a file in `files`, and name it in the prompt"
        problems.warn(first.file, first.line, message, fix)
