"""What `improve` works on, fixed before any call."""

from dataclasses import dataclass

from skill_evals.agents.providers import Agents
from skill_evals.check.command import load_base
from skill_evals.domain.errors import bad_input
from skill_evals.domain.not_evaluated import by_cause
from skill_evals.domain.suite import Fixture, Subject
from skill_evals.engine.base_commit import Base
from skill_evals.engine.loop import Engine
from skill_evals.engine.plan import Plan, PlannedSuite
from skill_evals.engine.project import Project
from skill_evals.engine.whole_plan import only_subject, plan_recording
from skill_evals.improve.patch import addition_to, edit_of
from skill_evals.improve.weakness import SuiteFixture
from skill_evals.render.sentences import say


@dataclass(frozen=True)
class ImprovePlan:
    """One subject with all its suites, and the base that the gate will compare an edit with."""

    subject: Subject
    own: Plan
    base: Base | None
    agents: Agents
    engine: Engine

    @property
    def suites(self) -> dict[str, PlannedSuite]:
        return {planned.suite.name: planned for planned in self.own.suites}

    @property
    def fixtures(self) -> list[SuiteFixture]:
        return [
            SuiteFixture(name, fixture, planned.head.settings.deterministic)
            for name, planned in self.suites.items()
            for fixture in planned.fixtures
        ]

    @property
    def old_fixtures(self) -> list[Fixture]:
        return [fixture for planned in self.own.suites for fixture in planned.suite.fixtures]


def plan_improvement(project: Project, name: str) -> ImprovePlan:
    """Raises InputError for bad input, and for whatever would keep even a good edit from being offered."""
    head = project.head
    if project.settings.shard:
        raise bad_input("--shard", 0, "an edit must be tried on all the suites of its skill", "leave it out")
    agents, engine = project.connect()
    subject = only_subject(plan_recording(head, None, (name,), (), settle=False, agents=agents), name)
    # The name may be that of one suite, and an edit can harm them all.
    folders = tuple(suite.folder for suite in head.suites if suite.skill.file == subject.file)
    own = plan_recording(head, None, folders, (), settle=False, agents=agents)
    edit_of(project, subject, subject.text)
    for planned in own.suites:
        suite = planned.suite
        if planned.head.asks_a_person:
            message = "trying edits takes many trials, which nobody can paste"
            raise bad_input(suite.file, 1, message, "use another provider than `manual`")
        for fact in by_cause(suite.unaccepted):
            message = f"no edit could pass the gate while a check cannot be decided. {say(fact).rstrip('.')}"
            raise bad_input(suite.file, 1, message, "mend that first, or accept it with `skill-evals run --accept`")
        addition_to(project, suite, [{"name": "draft"}])
    return ImprovePlan(subject, own, load_base(project, ""), agents, engine)
