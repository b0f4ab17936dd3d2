"""What the search of a red change found: the hunks that broke its checks."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Literal

from skill_evals.domain.score import Score

# What the change did to a hunk's file.
ChangeKind = Literal["edited", "added", "removed"]
# `named`: reverting this one hunk restores the checks. `together`: the hunks act only together.
# `smallest_set`: reverting all of them restores the checks, and the evidence tells no more.
Certainty = Literal["named", "together", "smallest_set"]
# Why some broken checks have no named cause. `no_key`: nothing could be run. `not_only_text`: the model or the
# settings changed too. `stopped`: a cap, an outage or a halt. `undecided`: the trials did not tell.
Unexplained = Literal["", "no_key", "not_only_text", "stopped", "undecided"]


@dataclass(frozen=True)
class Bytes:
    """Bytes in a saved result, whose text would lose its line ends and its encoding."""

    base64: str = ""

    def __post_init__(self) -> None:
        # A saved result that does not hold base64 here is refused as it is read.
        b64decode(self.base64, validate=True)

    @classmethod
    def of(cls, data: bytes) -> "Bytes":
        return cls(b64encode(data).decode())

    @property
    def data(self) -> bytes:
        return b64decode(self.base64)


@dataclass(frozen=True)
class RawLines:
    """A hunk as it lies on disk, for a patch. Lines end at LF only, and a file's last line may have no end.

    `before + head + after` are bytes of the head's file, with up to three lines on each side. `base` takes the
    place of `head`, and already has the line ends and the byte-order mark of the head's file.
    """

    before: Bytes = Bytes()
    head: Bytes = Bytes()
    base: Bytes = Bytes()
    after: Bytes = Bytes()


@dataclass(frozen=True)
class Hunk:
    """One piece of a change. `file` is its real path from the folder that holds the skills (`Result.folder`)."""

    file: str
    # How many lines of the head's file come before it.
    offset: int = 0
    # The lines that the change took away and those that it put in their place, without their ends.
    removed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    change: ChangeKind = "edited"
    # None where no patch can be made, as for a binary file.
    raw: RawLines | None = None
    executable: bool = False
    # How many lines of the base's file come before it. It orders the paragraphs that were removed from one place.
    base_offset: int = 0

    @property
    def start_line(self) -> int:
        """In the head. Lines that were only removed are placed on the line before them."""
        return self.offset + 1 if self.added else max(self.offset, 1)

    @property
    def end_line(self) -> int:
        return max(self.offset + len(self.added), 1)

    @property
    def diff(self) -> str:
        """What the change did, as the lines of a unified diff."""
        return "\n".join([*(f"-{line}" for line in self.removed), *(f"+{line}" for line in self.added)])


@dataclass(frozen=True)
class BrokenCheck:
    """A regressed check. `name` and `key` are those of its `CheckResult`, which has its counts on the head."""

    fixture: str
    name: str
    key: str = ""
    # Its fresh trials with the cause reverted, along with any other cause of the same check.
    # In a change of one hunk, those are the base's.
    reverted: Score = Score()


@dataclass(frozen=True)
class Cause:
    """Hunks whose reverting was shown to restore some checks."""

    finding: Certainty
    hunks: tuple[Hunk, ...]
    checks: tuple[BrokenCheck, ...]


@dataclass(frozen=True)
class Blame:
    """The search of one suite's change: what it found, among how many hunks, and with how many trials."""

    causes: tuple[Cause, ...] = ()
    hunks: int = 0
    trials: int = 0
    unexplained: Unexplained = ""
