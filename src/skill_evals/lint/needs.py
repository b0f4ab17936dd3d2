"""What `lint` finds that a subject needs in order to work, and its fixtures do not give it."""

from skill_evals.domain import limits
from skill_evals.domain.errors import Problems
from skill_evals.domain.instruction_files import InstructionKind, instruction_kind
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.suite import Suite
from skill_evals.domain.text import quoted
from skill_evals.engine.ready.skill_needs import check_script_in_reach
from skill_evals.settings.values import Settings
from skill_evals.suites.scoping import is_in_scope


def check_needs(suite: Suite, settings: Settings, problems: Problems) -> None:
    check_script_in_reach(suite, settings, problems)
    if suite.skill.is_instructions:
        _check_instructions(suite, problems)
    else:
        _check_skill(suite, problems)


def _check_skill(suite: Suite, problems: Problems) -> None:
    """Warns of links that the agent cannot follow, and of fixtures that `paths` would keep the skill from."""
    skill = suite.skill
    for link in skill.links.refused:
        message = f"the agent is not given {quoted(link.path)}, since {link.why}"
        problems.warn(link.file, link.line, message, "copy what the skill needs into its folder, or remove the link")
    for fixture in suite.fixtures:
        if not (fixture.must_not_fire or invocation_of(skill, fixture.prompt) or is_in_scope(skill, fixture)):
            message = "Claude Code lists a skill with `paths` only after it reads a matching file"
            fix = f"give fixtures such as {quoted(fixture.name)} a matching file in `files`, and name it in the prompt"
            problems.warn(fixture.file, fixture.line, message, fix)
            return


def _check_instructions(suite: Suite, problems: Problems) -> None:
    """Warns of imports that are withheld, of text that Codex cuts, and of fixtures that the file does not cover."""
    subject = suite.skill
    for link in subject.links.refused:
        message = f"the agent is not given {quoted(link.path)}, since {link.why}"
        problems.warn(link.file, link.line, message, "import another file, or remove the import")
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
