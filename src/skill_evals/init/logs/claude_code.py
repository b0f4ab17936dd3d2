"""Claude Code's `~/.claude/projects/PROJECT/SESSION.jsonl`."""

import re
from collections.abc import Iterable, Iterator

from skill_evals.init.logs.steps import Answered, Asked, Called, LogEvent, LoggedStep, Ran, Started, Used, text_in

_NOT_THE_CONVERSATION = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_OWN_MESSAGE = re.compile(r"<(command-name|local-command-\w+|bash-\w+|task-notification)>|\[Request interrupted")
_ADDED_CONTEXT = re.compile(r"<(system-reminder|ide_\w+)>.*?(</\1>|\Z)", re.DOTALL)
_SKILL_CALL = re.compile(
    r"<command-message>[^<]*</command-message>\s*<command-name>([^<]*)</command-name>"
    r"\s*(?:<command-args>(.*)</command-args>)?",
    re.DOTALL,
)
_FAILED_COMMAND = re.compile(r"Exit code (\d{1,9})\n?(.*)", re.DOTALL)
_MCP_TOOL = re.compile(r"mcp__(.+?)__(.+)")
_LOADING = ("Skill", "ToolSearch")


def recognises(event: LogEvent) -> bool:
    return event.get("type") in ("user", "assistant") and "message" in event


def steps(events: Iterable[LogEvent]) -> Iterator[LoggedStep]:
    calls: dict[str, LogEvent] = {}
    for event in events:
        if not recognises(event) or any(map(event.get, _NOT_THE_CONVERSATION)):
            continue
        content = event["message"]["content"]
        blocks = content if isinstance(content, list) else []
        if event["type"] == "assistant":
            calls |= {block["id"]: block for block in blocks if block["type"] == "tool_use"}
            yield Answered(text_in(content))
        elif results := [block for block in blocks if block["type"] == "tool_result"]:
            for result in results:
                call = calls.get(result["tool_use_id"])
                if call and call["name"] not in _LOADING:
                    yield _tool_step(call, result, event.get("toolUseResult"))
        else:
            yield Started(str(event.get("cwd", "")))
            yield Asked(_as_typed(text_in(content)))


def _as_typed(message: str) -> str:
    text = _ADDED_CONTEXT.sub("", message).strip()
    if call := _SKILL_CALL.match(text):
        return f"{call[1]} {call[2] or ''}"
    return "" if _OWN_MESSAGE.match(text) else text


def _tool_step(call: LogEvent, result: LogEvent, raw_result: object) -> LoggedStep:
    text, is_error = text_in(result.get("content")), bool(result.get("is_error"))
    if tool := _MCP_TOOL.fullmatch(call["name"]):
        # The model gets an error with Claude Code's own advice after it.
        if is_error and isinstance(raw_result, str):
            text = raw_result.removeprefix("Error: ")
        return Called(tool[1], tool[2], dict(call["input"]), text, is_error)
    if call["name"] == "Bash" and not is_error:
        return Ran(str(call["input"]["command"]), text, 0)
    # With no exit code, the command was refused and never ran.
    if call["name"] == "Bash" and (failed := _FAILED_COMMAND.match(text)):
        return Ran(str(call["input"]["command"]), failed[2], int(failed[1]))
    return Used(call["name"])
