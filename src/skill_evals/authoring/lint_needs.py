"""What `lint` finds that a subject needs in order to work, and its fixtures do not give it."""

import re
from fnmatch import fnmatchcase

from skill_evals.core import limits
from skill_evals.core.errors import Problems
from skill_evals.core.instruction_files import InstructionKind, governed_folder, instruction_kind
from skill_evals.core.invocation import invocation_of
from skill_evals.core.suite import Fixture, Suite
from skill_evals.core.text import quoted
from skill_evals.suites.instructions import applies_to, holds_everywhere


def check_needs(suite: Suite, problems: Problems) -> None:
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
    patterns = skill.front_matter.get("paths")
    if isinstance(patterns, str):
        patterns = re.split(r",(?![^{]*\})", patterns)
    if not patterns or not isinstance(patterns, list):
        return
    globs = [str(pattern).strip() for pattern in patterns]
    for fixture in suite.fixtures:
        if not (fixture.must_not_fire or invocation_of(skill, fixture.prompt) or _has_match(fixture, globs)):
            message = "Claude Code lists a skill with `paths` only after it reads a matching file"
            fix = f"give fixtures such as {quoted(fixture.name)} a matching file in `files`, and name it in the prompt"
            problems.warn(fixture.file, fixture.line, message, fix)
            return


def _has_match(fixture: Fixture, globs: list[str]) -> bool:
    """Errs towards a match, since it only decides a warning."""
    loose = [re.sub(r"\*\*/|\{[^}]*\}", "*", glob) for glob in globs]
    return any(fnmatchcase(path, f"*{glob}*") for path in (*fixture.files, *fixture.staged) for glob in loose)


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
    if uncovered := [fixture for fixture in suite.fixtures if not _covers(suite, fixture)]:
        first = uncovered[0]
        message = f"Copilot and Claude Code read {subject.file} only for the files that it holds for"
        fix = f"give fixtures such as {quoted(first.name)} such a file in `files`, and name it in the prompt"
        problems.warn(first.file, first.line, message, fix)


def _covers(suite: Suite, fixture: Fixture) -> bool:
    if folder := governed_folder(suite.skill.file):
        return any(path.startswith(f"{folder}/") for path in (*fixture.files, *fixture.staged))
    return holds_everywhere(suite.skill) or _has_match(fixture, applies_to(suite.skill))
