"""The kinds of instruction file, each known by its path."""

import posixpath
import re
from enum import Enum


class InstructionKind(Enum):
    """A name under which agents read instructions unasked."""

    AGENTS = "AGENTS.md"
    CLAUDE = "CLAUDE.md"
    CLAUDE_FOLDER = ".claude/CLAUDE.md"
    COPILOT = ".github/copilot-instructions.md"
    COPILOT_BY_PATH = ".github/instructions/NAME.instructions.md"


_BY_PATH = re.compile(r"\.github/instructions/.+\.instructions\.md")
# These may lie in any folder, and then hold for the files below it.
_NESTING = (InstructionKind.AGENTS, InstructionKind.CLAUDE)


def instruction_kind(path: str) -> InstructionKind | None:
    """The kind of the file at a path from the repository's root, or None if no agent takes it for instructions."""
    if _BY_PATH.fullmatch(path):
        return InstructionKind.COPILOT_BY_PATH
    for kind in (InstructionKind.CLAUDE_FOLDER, InstructionKind.COPILOT):
        if path == kind.value:
            return kind
    for kind in _NESTING:
        if posixpath.basename(path) == kind.value:
            return kind
    return None


def governed_folder(path: str) -> str:
    """The folder that a nested instruction file holds for, or "" for any other file."""
    return posixpath.dirname(path) if instruction_kind(path) in _NESTING else ""
