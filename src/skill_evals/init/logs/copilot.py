"""Copilot CLI's `~/.copilot/session-state/SESSION/events.jsonl`."""

import re
from collections.abc import Iterable, Iterator

from skill_evals.init.logs.steps import Answered, Asked, Called, LogEvent, LoggedStep, Ran, Started, Used, text_in

_SHELL_ENDING = re.compile(r"<[^<>\n]* with exit code (-?\d{1,9})>\s*\Z")


def recognises(event: LogEvent) -> bool:
    return event.get("type") in ("session.start", "user.message")


def steps(events: Iterable[LogEvent]) -> Iterator[LoggedStep]:
    calls: dict[str, LogEvent] = {}
    for event in events:
        kind, data = event.get("type"), event.get("data") or {}
        # A sub-agent's events.
        if event.get("agentId"):
            continue
        if kind == "session.start":
            yield Started(str(data.get("context", {}).get("cwd", "")))
        elif kind == "user.message" and not data["content"].startswith("<skill-context"):
            yield Asked(data["content"])
        elif kind == "assistant.message":
            yield Answered(text_in(data.get("content")))
        elif kind == "tool.execution_start" and data["toolName"] != "skill":
            calls[data["toolCallId"]] = data
        elif kind == "tool.execution_complete" and data["toolCallId"] in calls:
            yield _tool_step(calls[data["toolCallId"]], data)


def _tool_step(call: LogEvent, completion: LogEvent) -> LoggedStep:
    text = text_in((completion.get("result") or {}).get("content"))
    if server := call.get("mcpServerName"):
        is_error = not completion.get("success")
        if is_error:
            text = (completion.get("error") or {}).get("message", "").removeprefix(f"MCP server '{server}': ")
        return Called(str(server), str(call["mcpToolName"]), dict(call.get("arguments") or {}), text, is_error)
    if call["toolName"] in ("bash", "powershell") and (ending := _SHELL_ENDING.search(text)):
        return Ran(str(call["arguments"]["command"]), text[: ending.start()], int(ending[1]))
    return Used(str(call["toolName"]))
