"""Small programs that stand first on the PATH, in place of those that a fixture mocks."""

import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path

from skill_evals.agents.mocking import client
from skill_evals.agents.processes import write_wrapper
from skill_evals.domain import limits
from skill_evals.domain.patterns import compile_pattern

_WORD = re.compile(r"\w[\w.+-]{0,63}")
_CLASS_OR_ANCHOR = re.compile(r"\\[A-Za-z]")
SHELL_BUILTINS = frozenset(
    {":", ".", "[", "[[", "cd", "command", "echo", "eval", "exec", "exit", "export", "false", "printf", "pwd", "read"}
    | {"set", "source", "test", "true", "unset"}
)
# They only work on the files at hand.
UTILITIES = frozenset(
    {"awk", "cat", "chmod", "cp", "cut", "find", "grep", "head", "jq", "ls", "mkdir", "mktemp", "mv", "nl", "rm"}
    | {"sed", "sort", "stat", "tail", "tee", "touch", "tr", "uniq", "wc", "xargs"}
)
# The shim that takes the program as its first argument.
ANY_PROGRAM = ".ask"
_SHELLS = ("sh", "bash", "zsh")
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_GIT_REMOTE_COMMANDS = ("push", "pull", "fetch", "clone", "ls-remote", "send-email", "send-pack")
_PROFILES = (".profile", ".zprofile")


def programs_named(pattern: str) -> set[str]:
    """The programs that a pattern starts with: `gh` and `glab` for `^(gh|glab) pr`, and none for `.*push`."""
    if _can_start(pattern, "\0"):
        return set()
    plain = _CLASS_OR_ANCHOR.sub(" ", pattern).replace("\\", "")
    # Without its brackets, `docker(-compose)?` is one word, and both names are beginnings of that.
    words = _WORD.findall(plain) + _WORD.findall(re.sub(r"\(\?:|[()?]", "", plain))
    names = {name for word in words for name in accumulate(word)}
    return {name for name in names if _can_start(pattern, name)}


def names_its_program(pattern: str) -> bool:
    """Whether a pattern can match only the programs that it starts with."""
    return "^" in pattern and bool(programs_named(pattern))


def _can_start(pattern: str, program: str) -> bool:
    compiled = compile_pattern(pattern)
    if compiled.fullmatch(program, timeout=limits.REGEX_SECONDS):
        return True
    found = compiled.match(f"{program} ", partial=True, timeout=limits.REGEX_SECONDS)
    return found is not None and found.end() >= len(program)


def runs_unmocked(words: Sequence[str]) -> bool:
    """Whether a call that no mock matches goes to the real program, since no agent can work without it."""
    program, *arguments = words
    if program == "git":
        return _git_command(arguments) not in _GIT_REMOTE_COMMANDS
    return program in _SHELLS or program in UTILITIES


def _git_command(arguments: Iterable[str]) -> str:
    remaining = iter(arguments)
    for argument in remaining:
        if argument in _GIT_OPTIONS_WITH_VALUE:
            next(remaining, None)
        elif not argument.startswith("-"):
            return argument
    return ""


def write_shims(folder: Path, programs: Iterable[str], channel: Path) -> None:
    """Fills a folder that the agent cannot write with a shim for each program."""
    body = folder / ".client.py"
    body.write_bytes(Path(client.__file__).read_bytes())
    # Resolved, since a virtual environment's path can lead to the repository and its fixtures.
    python = str(Path(sys.executable).resolve())
    write_wrapper(folder / ANY_PROGRAM, [python, "-I", "-S", "-X", "utf8", str(body), str(channel)])
    for program in programs:
        add_shim(folder, program)


def add_shim(folder: Path, program: str) -> None:
    write_wrapper(folder / program, [str(folder / ANY_PROGRAM), program])


def function_for(folder: Path, name: str, *, passes_name: bool = True) -> str:
    """A bash function that hands its call to the mocks. A function beats the PATH, and its name may be a path."""
    argv = [str(folder / ANY_PROGRAM), *([name] if passes_name else [])]
    return f'function {name} {{ {shlex.join(argv)} "$@"; }}'


def keep_path_at_login(home: Path, path_variable: str) -> None:
    """A login shell reads /etc/profile, which on Debian replaces the PATH. The user's profile is read after it."""
    for name in _PROFILES:
        with (home / name).open("a", encoding="utf-8") as profile:
            profile.write(f"export PATH={shlex.quote(path_variable)}\n")
