"""Finds, in what a trial's commands printed, what the machine lacked and what the sandbox refused."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skill_evals.agents.agent import Task
from skill_evals.domain.shell_calls import is_shell
from skill_evals.domain.transcript import Obstacle, Transcript

_KEPT = 10
_LINE_CHARACTERS = 500
_PROGRAM = re.compile(
    r"^(?:\S+: )(?:(?:line )?\d+: )?(?:exec: )?([\w.+-]+): (?:command )?not found$"
    r"|^(?:\S*/)?(?:env|xargs): ['‘]?([\w.+-]+)['’]?: No such file or directory$"
)
_PYTHON_MODULE = re.compile(r"^(?:E +)?(?:ModuleNotFoundError|\S*python[\d.]*): No module named '?([\w-]+)")
_NODE_MODULE = re.compile(r"^Error(?: \[\w+\])?: Cannot find (?:module|package) '([\w@][\w@./-]*)'")
_NETWORK = re.compile(
    r"Could not resolve host|Temporary failure in name resolution|Network is unreachable|getaddrinfo E[A-Z_]+"
    r"|Failed to establish a new connection|Couldn't connect to server|Could not connect to server|urlopen error"
    r"|unable to resolve host|(?:connect|listen) (?:EPERM|EACCES)|socket\.gaierror|_socket\.socket\.__init__"
    r"|socket: (?:Operation not permitted|Permission denied)",
    re.IGNORECASE,
)
_REFUSAL = re.compile(r"Permission denied|Operation not permitted|Read-only file system", re.IGNORECASE)
_ABSOLUTE_PATH = re.compile(r"""(?<=[\s'"‘])/[^\s'"’:,]+""")


def with_obstacles(transcript: Transcript, task: Task, top: Path) -> Transcript:
    """The transcript with what its shell calls and failed scripts ran into. `top` is the run's temporary folder."""
    outputs = [(use.result, task.rights.shell) for use in transcript.tools if is_shell(use.name)]
    outputs += [(script.reason, task.rights.scripts) for script in transcript.findings.values() if not script.passed]
    # What a mock prints is the fixture's own story.
    mocked = {line.strip() for command in task.mocks.commands for line in command.output.splitlines()}
    found = list(transcript.obstacles)
    for output, right in outputs:
        for line in map(str.strip, output.splitlines()):
            if line in mocked or len(line) > _LINE_CHARACTERS:
                continue
            found += _missing(line)
            if right != "open":
                found += _walls(line, top)
    return replace(transcript, obstacles=tuple(dict.fromkeys(found))[:_KEPT])


def _missing(line: str) -> Iterator[Obstacle]:
    if program := _PROGRAM.match(line):
        yield Obstacle("program", program[1] or program[2])
    if module := _PYTHON_MODULE.match(line):
        yield Obstacle("python_module", module[1])
    if module := _NODE_MODULE.match(line):
        yield Obstacle("node_module", module[1])


def _walls(line: str, top: Path) -> Iterator[Obstacle]:
    if _NETWORK.search(line):
        yield Obstacle("network")
    elif _REFUSAL.search(line):
        paths = [posixpath.normpath(path) for path in _ABSOLUTE_PATH.findall(line)]
        # The run's own folders have new names each time.
        outside = [path for path in paths if not Path(path).is_relative_to(top)]
        yield from (Obstacle("path", path) for path in outside[-1:])
