"""Calls an agent and makes what comes back safe to grade, store and show."""

import threading
from dataclasses import replace

from skill_evals.agents.agent import Task
from skill_evals.agents.providers import Agents
from skill_evals.core import limits
from skill_evals.core.errors import HaltError, TrialError
from skill_evals.core.meter import Meter
from skill_evals.core.secrets import Redactor
from skill_evals.core.text import normalize, shorten
from skill_evals.core.transcript import ToolUse, Transcript
from skill_evals.settings.values import Settings

_ERRORS_IN_A_ROW = 8
_ARGUMENT_CHARACTERS = 4000


class Caller:
    """The one door to the agents. It also stops a run whose provider keeps failing."""

    def __init__(self, agents: Agents, meter: Meter, redact: Redactor) -> None:
        self.meter = meter
        self.redact = redact
        self._agents = agents
        self._errors_in_a_row = 0
        self._lock = threading.Lock()

    def answer(self, settings: Settings, task: Task, judging: Settings | None = None) -> Transcript:
        """`judging` holds the settings under test when `settings` are their judge's."""
        transcript = self.probe(settings, task, None, judging)
        assert transcript is not None
        return transcript

    def probe(
        self, settings: Settings, task: Task, expected: frozenset[str] | None, judging: Settings | None = None
    ) -> Transcript | None:
        """Like `answer`, but None if the agent was stopped once exactly the expected skills had loaded."""
        self.meter.check()
        agent = self._agents.get(settings, judging)
        try:
            transcript = agent.run(task) if expected is None else agent.probe(task, expected)
        except TrialError as error:
            with self._lock:
                self._errors_in_a_row += 1
                if self._errors_in_a_row >= _ERRORS_IN_A_ROW:
                    self.meter.stop(HaltError(f"{_ERRORS_IN_A_ROW} trials in a row got no answer. The last: {error}"))
            raise
        self._errors_in_a_row = 0
        return self._clean(transcript) if transcript else None

    def tidy(self, text: str) -> str:
        return self.redact(normalize(text))

    def _clean(self, transcript: Transcript) -> Transcript:
        if len(transcript.answer) > limits.ANSWER_CHARACTERS:
            raise TrialError(f"the answer is past the limit of {limits.ANSWER_CHARACTERS:,} characters")
        tidy, loaded = self.tidy, transcript.skills_loaded
        return replace(
            transcript,
            answer=tidy(transcript.answer).strip(),
            skills_loaded=None if loaded is None else tuple(map(tidy, loaded)),
            tools=tuple(
                ToolUse(tidy(use.name), shorten(tidy(use.arguments), _ARGUMENT_CHARACTERS), use.succeeded)
                for use in transcript.tools
            ),
            files={tidy(path): text and tidy(text) for path, text in transcript.files.items()},
            model=tidy(transcript.model),
        )
