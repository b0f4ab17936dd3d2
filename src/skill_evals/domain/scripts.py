"""The repository's own programs that a fixture runs: its `setup`, and its `script` checks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from skill_evals.domain import limits
from skill_evals.domain.text import content_digest, digest

SUITE_VARIABLE = "SKILL_EVALS_SUITE"
TRANSCRIPT_VARIABLE = "SKILL_EVALS_TRANSCRIPT"
ANSWER_VARIABLE = "SKILL_EVALS_ANSWER"


@dataclass(frozen=True)
class ScriptFiles:
    """The files of a suite's folder that its scripts can use, by their paths in that folder.

    They are held in memory, since the suite may come from a commit that is not checked out.
    """

    contents: Mapping[str, bytes] = field(default_factory=dict, hash=False, repr=False)

    @cached_property
    def digest(self) -> str:
        return digest({path: content_digest(data) for path, data in sorted(self.contents.items())})


@dataclass(frozen=True)
class Script:
    """A command line for `/bin/sh`, with the files that it finds in `$SKILL_EVALS_SUITE`."""

    run: str
    files: ScriptFiles = ScriptFiles()
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class ScriptPlan:
    """What one trial runs around its agent. `checks` holds the script of each `script` check, by the check's key."""

    setup: Script | None = None
    checks: Mapping[str, Script] = field(default_factory=dict)
    # The paths that the fixture's checks on files look at.
    watched: tuple[str, ...] = ()
    # The time limit of each script.
    seconds: float = limits.SCRIPT_SECONDS

    def __bool__(self) -> bool:
        return bool(self.setup or self.checks)
