"""The Protocol that every agent implements."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from skill_evals.agents.rights import Rights
from skill_evals.domain.invocation import Invocation
from skill_evals.domain.mocks import Mocks
from skill_evals.domain.scripts import ScriptPlan
from skill_evals.domain.suite import Subject
from skill_evals.domain.transcript import Transcript


@dataclass(frozen=True)
class Task:
    """One new conversation. `skills` are all that exist for it; `persona` is a custom agent or instruction file."""

    prompt: str
    skills: tuple[Subject, ...] = ()
    persona: Subject | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    staged: Mapping[str, bytes] = field(default_factory=dict)
    # The skill under test, present or not, so that an agent's own catalog can be checked.
    subject: Subject | None = None
    # A question of ours, such as the judge's: no catalog, no tools and no permissions.
    plain: bool = False
    # The JSON Schema of the reply to a plain question, for an agent that can enforce one.
    reply_schema: Mapping[str, object] | None = None
    # The user's call of the subject by name, with which the prompt starts.
    invocation: Invocation | None = None
    # What the user says after each answer.
    follow_ups: tuple[str, ...] = ()
    mocks: Mocks = Mocks()
    scripts: ScriptPlan = field(default_factory=ScriptPlan)
    rights: Rights = Rights()

    @property
    def turns(self) -> tuple[str, ...]:
        """All that the user says, in order."""
        return (self.prompt, *self.follow_ups)

    @property
    def starts_with_files(self) -> bool:
        """Whether the fixture or its `setup` puts anything in the workspace."""
        return bool(self.files or self.staged or self.scripts.setup)

    @property
    def listed(self) -> list[Subject]:
        """The skills that the catalog shows."""
        return [skill for skill in self.skills if skill.listed]

    @property
    def preloaded(self) -> list[Subject]:
        """The skills that the custom agent starts with, or the one that the user called."""
        if self.invocation:
            return [self.invocation.skill]
        return [skill for skill in self.skills if self.persona and skill.name in self.persona.preloads]


class Agent(Protocol):
    """Something that takes a task and gives a transcript."""

    def run(self, task: Task) -> Transcript:
        """Run one trial. A breakdown gives a transcript too.

        Raises TrialError when this trial failed, and HaltError when every trial on this model would.
        """

    def probe(self, task: Task, expected: frozenset[str]) -> Transcript | None:
        """Like `run`, but may stop early and return None once exactly the expected skills have loaded.

        A conversation is never probed, since any of its turns could load another skill.
        """
