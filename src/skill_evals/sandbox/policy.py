"""What a confined command may do: all that the run tells the launcher."""

from typing import NamedTuple

_MIB = 1024 * 1024

# What the filter tells the tracer about a call. Each lower bit marks the argument at that position as a path.
CHANGES_MODE = 1 << 6
NAMES_PROCESS = 1 << 7
# In place of an open folder, this stands for the working one.
AT_FDCWD = -100


# These are no dataclasses, since importing that module would slow the start of every command.
class Limits(NamedTuple):
    """`memory_bytes` holds for each process and `file_bytes` for each file. Threads count as `processes`."""

    seconds: int = 600
    memory_bytes: int = 4096 * _MIB
    processes: int = 512
    file_bytes: int = 256 * _MIB
    output_bytes: int = 32 * _MIB


class Policy(NamedTuple):
    """The walls around one command. Every path is absolute."""

    readable: list[str]
    writable: list[str]
    # An agent program needs the network, so it gets only the walls around files.
    files_only: bool
    # The trial's own user, if the run is root's, and the folders that belong to that user.
    uid: int | None
    owned: list[str]
    # For a path such as /tmp, the trial's own stand-in. Paths under `not_redirected` stay as they are.
    redirects: dict[str, str]
    not_redirected: list[str]
    # A named pipe that the run holds open for as long as the trial lasts.
    lifeline: str
    seccomp_filter: bytes
    limits: Limits
