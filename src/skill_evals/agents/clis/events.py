"""What agent programs have in common when their output is read."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any

from skill_evals.agents.agent import Task
from skill_evals.agents.endings import broken_off
from skill_evals.agents.processes import Finished
from skill_evals.agents.reading import kept_result, skills_read
from skill_evals.domain.errors import BreakdownError, OutageError, SkillDroppedError, TrialError
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import one_line
from skill_evals.domain.transcript import ToolUse, Transcript
from skill_evals.models.faults import breakdown_in, classify

_NETWORK_FAULT = re.compile("connect|timed out|network|disconnected|high demand|overloaded", re.IGNORECASE)
_SKILL_TOOLS = ("skill", "Skill")
_TOKEN_CAP = re.compile("max_output_tokens|output token maximum")


def events(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects among the lines of the output."""
    # Not splitlines(), which also breaks at separators that JSON leaves unescaped inside an answer.
    for line in output.split("\n"):
        with suppress(ValueError, RecursionError):
            event = json.loads(line)
            if isinstance(event, dict):
                yield event


def text_of(content: object) -> str:
    """The text of a tool's result, which is text or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(str(block["text"]) for block in content if isinstance(block, dict) and "text" in block)
    return str(content or "")


def failure(program: str, done: Finished, message: str, status: object, *, has_key: bool) -> Exception:
    """The error for a program that gave no answer. `message` and `status` are what its events reported."""
    if done.stopped_by:
        return BreakdownError(done.stopped_by, f"{program} was stopped")
    if isinstance(status, int) and status >= 400:
        return classify(status, {"message": message}, has_key=has_key)
    cause = one_line(message or done.stderr[-600:] or "it gave no answer", 600)
    if _TOKEN_CAP.search(message):
        return BreakdownError("token_cap", cause)
    if breakdown := breakdown_in(message):
        return BreakdownError(breakdown, cause)
    kind = OutageError if message and _NETWORK_FAULT.search(message) else TrialError
    return kind(f"{program} failed with exit code {done.code}: {cause}")


def unfinished(so_far: Transcript, error: Exception) -> Transcript:
    """The transcript of a program that gave no answer, if `error` is a breakdown. Any other error is raised."""
    if not isinstance(error, BreakdownError):
        raise error
    return broken_off(so_far, error.breakdown)


def check_catalog(program: str, task: Task, catalog: Collection[str] | None, why: Callable[[Subject], str]) -> None:
    """Raise unless the agent listed the subject in one mode and not in the other. `why` explains a dropped skill."""
    skill = task.subject
    if catalog is None or skill is None or not skill.listed:
        return
    if skill in task.skills and skill.name not in catalog:
        cause = one_line(why(skill), 400) or "it gives no reason; try `skill-evals lint`"
        raise SkillDroppedError(f"{program} dropped the skill {skill.name} from its catalog: {cause}")
    if skill not in task.skills and skill.name in catalog:
        raise TrialError(f"{program} lists a skill named {skill.name} even without ours. Rename the skill")


class Activity:
    """The tools used and the skills loaded, in one run of a program."""

    def __init__(self, task: Task) -> None:
        self.tools: list[ToolUse] = []
        self.said: list[str] = []
        self._task = task
        self._skills = {skill.name: skill for skill in task.skills}
        self._mocks_commands = bool(task.mocks.commands)
        self._loaded: dict[str, None] = {}
        # No program reports the load of a skill that the user called.
        if task.invocation:
            self.load(task.invocation.skill.name)

    @property
    def loaded(self) -> tuple[str, ...]:
        return tuple(self._loaded)

    def transcript(self, answer: str = "") -> Transcript:
        """What happened so far. The answer is no part of what was said before it."""
        said = self.said
        if said and said[-1] == answer:
            said = said[:-1]
        return Transcript(answer, skills_loaded=self.loaded, tools=tuple(self.tools), said=tuple(said))

    def load(self, name: object) -> None:
        skill = str(name).strip().removeprefix("/")
        if skill in self._skills:
            self._loaded[skill] = None

    def use(self, tool: str, arguments: object, *, succeeded: bool, output: str = "", exited: bool = False) -> None:
        """Record a call. `exited` is set for a command that ran to its end, with any exit code."""
        written = json.dumps(arguments, ensure_ascii=False)
        result = "" if tool in _SKILL_TOOLS else kept_result(self._task, written, output)
        # As on the built-in loop, a mock's exit code is no fault of the call.
        counts = succeeded or (exited and self._mocks_commands)
        self.tools.append(ToolUse(tool, written, counts, result))
        for skill in skills_read(self._skills.values(), written, output, succeeded=succeeded):
            self.load(skill.name)
