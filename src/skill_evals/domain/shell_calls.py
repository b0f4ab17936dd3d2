"""Tells a call of any agent's shell, and the line that was typed for it."""

import json
import re
import shlex
from contextlib import suppress

from skill_evals.domain.transcript import ToolUse

_SHELL_TOOLS = ("shell", "bash", "exec_command")


def is_shell(tool: str) -> bool:
    return tool.casefold() in _SHELL_TOOLS


def typed_line(use: ToolUse) -> str:
    """The command line of a shell call, without the `bash -lc` around it and the model's note of its purpose."""
    try:
        arguments = json.loads(use.arguments)
        command = str(arguments.get("command") or arguments["cmd"])
    except (ValueError, LookupError, AttributeError, RecursionError):
        return ""
    return unwrapped(command)


def unwrapped(command: str) -> str:
    """A command line without a `bash -c` around all of it."""
    if re.match(r"\S*sh -l?c ", command):
        with suppress(ValueError):
            _shell, _flag, command = shlex.split(command)
    return command
