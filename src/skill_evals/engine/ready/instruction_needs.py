"""What would keep an agent from reading an instruction file."""

from skill_evals.domain.errors import Problems
from skill_evals.domain.instruction_files import InstructionKind, instruction_kind
from skill_evals.domain.suite import Suite
from skill_evals.domain.text import quoted
from skill_evals.settings.providers import PROVIDERS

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
