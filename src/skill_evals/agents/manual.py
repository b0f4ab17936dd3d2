"""An agent that is a person with a chat window."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from skill_evals.agents.agent import Task
from skill_evals.agents.endings import with_files
from skill_evals.agents.processes import Processes
from skill_evals.agents.workspace import Workspace, open_workspace
from skill_evals.domain.suite import Subject
from skill_evals.domain.transcript import Transcript


class Person(Protocol):
    """Carries prompts to a chat and brings the answers back. Each method raises HaltError once the person has left."""

    def show(self, task: Task, folder: Path | None) -> None:
        """Says how to set up a new chat, and what to send. `folder` holds the task's files, if it has any."""

    def show_follow_up(self, message: str) -> None:
        """Says what to send next in the same chat."""

    def answer(self) -> str: ...

    def saw_load(self, skill: Subject) -> bool: ...


class ManualAgent:
    """Knows only what the person tells it: the answer, and whether the skill under test loaded."""

    def __init__(self, person: Person, processes: Processes, path_variable: str) -> None:
        self._person = person
        self._processes = processes
        self._path_variable = path_variable

    def run(self, task: Task) -> Transcript:
        with self._shown(task) as workspace:
            transcript = _transcript(self._person.answer(), self._loaded(task))
            for message in task.follow_ups:
                transcript = self._continued(transcript, message, task)
            return _finished(transcript, workspace)

    def probe(self, task: Task, expected: frozenset[str]) -> Transcript | None:
        with self._shown(task) as workspace:
            loaded = self._loaded(task)
            if expected == frozenset(loaded):
                return None
            return _finished(_transcript(self._person.answer(), loaded), workspace)

    def _continued(self, transcript: Transcript, message: str, task: Task) -> Transcript:
        """The transcript after one more turn. The person is asked about the skill only until it has loaded."""
        self._person.show_follow_up(message)
        earlier = (*transcript.earlier_answers, transcript.answer)
        transcript = replace(transcript, answer=self._person.answer(), earlier_answers=earlier)
        if transcript.skills_loaded:
            return transcript
        loaded = self._loaded(task)
        return replace(transcript, skills_loaded=loaded, loaded_after_turns=dict.fromkeys(loaded, len(earlier)))

    @contextmanager
    def _shown(self, task: Task) -> Iterator[Workspace | None]:
        if not task.starts_with_files:
            self._person.show(task, None)
            yield None
            return
        with open_workspace(task, self._path_variable, self._processes) as workspace:
            self._person.show(task, workspace.root)
            yield workspace

    def _loaded(self, task: Task) -> tuple[str, ...]:
        if task.subject in task.skills and self._person.saw_load(task.subject):
            return (task.subject.name,)
        return ()


def _transcript(answer: str, loaded: tuple[str, ...]) -> Transcript:
    return Transcript(answer, skills_loaded=loaded, tools_unknown=True)


def _finished(transcript: Transcript, workspace: Workspace | None) -> Transcript:
    return with_files(transcript, workspace) if workspace else transcript
