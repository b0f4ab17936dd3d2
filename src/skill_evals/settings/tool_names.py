"""The tools that each agent is offered."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ToolNames:
    """An agent's tools, by what it needs in order to be offered them."""

    always: tuple[str, ...] = ()
    with_workspace: tuple[str, ...] = ()
    writing: tuple[str, ...] = ()
    shell: tuple[str, ...] = ()


BUILTIN_TOOLS = ToolNames(
    always=("skill", "read_skill_file"),
    with_workspace=("list_files", "read_file", "staged_diff"),
    writing=("write_file",),
    shell=("shell",),
)
COPILOT_TOOLS = ToolNames(
    always=("skill", "view", "grep", "rg", "glob"),
    writing=("create", "edit", "apply_patch"),
    shell=("bash", "read_bash", "stop_bash"),
)
CLAUDE_CODE_TOOLS = ToolNames(always=("Skill", "Read", "Grep", "Glob"), writing=("Write", "Edit"), shell=("Bash",))
CODEX_TOOLS = ToolNames(always=("exec_command",), writing=("apply_patch",))
