"""What would keep an agent from reading an instruction file, or a part of it."""

from skill_evals.core import limits
from skill_evals.core.errors import Problems
from skill_evals.core.instruction_files import InstructionKind, governed_folder, instruction_kind
from skill_evals.core.suite import Fixture, Suite
from skill_evals.core.text import quoted
from skill_evals.pipeline.skill_needs import has_match
from skill_evals.settings.providers import PROVIDERS
from skill_evals.suites.instructions import applies_to, holds_everywhere

_CLAUDE_FILES = (InstructionKind.CLAUDE.value, InstructionKind.CLAUDE_FOLDER.value)


def check_pairing(suite: Suite, provider: str, problems: Problems) -> None:
    """Adds an error where the provider would never read the file, so that both modes would be the same."""
    path = suite.skill.file
    kind = instruction_kind(path)
    if kind not in PROVIDERS[provider].instruction_kinds:
        able = ", ".join(name for name, other in PROVIDERS.items() if kind in other.instruction_kinds)
        problems.error(suite.file, 1, f"provider `{provider}` does not read {path}", f"give this suite one of {able}")
    elif kind is InstructionKind.AGENTS and PROVIDERS[provider].prefers_claude_md:
        _check_not_shadowed(suite, provider, problems)


def _check_not_shadowed(suite: Suite, provider: str, problems: Problems) -> None:
    subject = suite.skill
    lack = f"provider `{provider}` does not read {subject.file} where there is a CLAUDE.md"
    if any(path in subject.links.files for path in _CLAUDE_FILES):
        problems.error(suite.file, 1, f"{lack}, and the file imports one", "test CLAUDE.md, or use another provider")
    for fixture in suite.fixtures:
        own = {**fixture.files, **fixture.staged}.get(InstructionKind.CLAUDE.value)
        if own is not None and f"@{subject.file}".encode() not in own:
            fix = f"write `@{subject.file}` in that file, or remove it"
            problems.error(fixture.file, fixture.line, f"{lack}, and fixture {quoted(fixture.name)} has one", fix)


def check_instruction_needs(suite: Suite, problems: Problems) -> None:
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
    return holds_everywhere(suite.skill) or has_match(fixture, applies_to(suite.skill))
