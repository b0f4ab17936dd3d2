"""Codex's `~/.codex/sessions/YEAR/MONTH/DAY/rollout-*.jsonl`.

Only its completed items are read. Its record of the model's input repeats them, mixed with text that Codex added.
"""

import shlex
from collections.abc import Iterable, Iterator

from skill_evals.init.logs.steps import Answered, Asked, Called, LogEvent, LoggedStep, Ran, Started, Used, text_in

_OWN_TOOLS = {"FileChange": "apply_patch", "WebSearch": "web_search"}


def recognises(event: LogEvent) -> bool:
    return event.get("type") in ("session_meta", "event_msg")


def steps(events: Iterable[LogEvent]) -> Iterator[LoggedStep]:
    for event in filter(recognises, events):
        payload = event["payload"]
        if event["type"] == "session_meta":
            yield Started(str(payload.get("cwd", "")))
        elif payload["type"] == "item_completed" and (step := _step(payload["item"])):
            yield step


def _step(item: LogEvent) -> LoggedStep | None:
    kind = item["type"]
    if kind == "UserMessage":
        return Asked(text_in(item["content"]))
    if kind == "AgentMessage":
        return Answered(text_in(item["content"]))
    if kind == "CommandExecution":
        if item.get("exit_code") is None:
            return Used("exec_command")
        return Ran(_command_line(item["command"]), text_in(item.get("aggregated_output")), int(item["exit_code"]))
    if kind == "McpToolCall":
        text = text_in((item.get("result") or {}).get("content") or (item.get("error") or {}).get("message"))
        arguments = dict(item.get("arguments") or {})
        return Called(str(item["server"]), str(item["tool"]), arguments, text, item["status"] != "completed")
    if kind in _OWN_TOOLS:
        return Used(_OWN_TOOLS[kind])
    return None


def _command_line(argv: list[str]) -> str:
    """The line that the model wrote, without the shell that Codex started for it."""
    if argv[-2:-1] in (["-c"], ["-lc"], ["-Command"]):
        return str(argv[-1])
    return shlex.join(argv)
