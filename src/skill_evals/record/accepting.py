"""`run --accept`: writes into each suite's own file what the team agrees to live with."""

import json

from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.suite import Suite
from skill_evals.engine.appending import append_known_failures, own_file
from skill_evals.engine.project import Project
from skill_evals.engine.whole_plan import plan_recording
from skill_evals.record.command import Selection
from skill_evals.suites.skill_names import path_of


def accept_unevaluated(project: Project, selection: Selection) -> None:
    """Lists each check that cannot be decided under `known_failures`, with its cause as the reason."""
    agents, _ = project.connect()
    plan = plan_recording(project.head, None, selection.skills, selection.fixtures, settle=False, agents=agents)
    for planned in plan.suites:
        if checks := planned.not_evaluated:
            file = own_file(project, planned.suite.folder)
            entries = {(check.fixture, check.check): _entry(check) for check in checks}
            append_known_failures(project, file, list(entries.values()), _heading(project, planned.suite))
            project.host.console.tell(Fact.of(Code.CHECKS_ACCEPTED, count=len(checks), file=file))


def _entry(check: NotEvaluated) -> dict[str, str]:
    if check.check:
        return {"fixture": check.fixture, "check": check.check, "why": check.cause}
    return {"fixture": check.fixture, "why": check.cause}


def _heading(project: Project, suite: Suite) -> str:
    """The first line of a new file, where the suite's name alone would not lead to its skill."""
    subjects = (*project.head.all_skills, *project.head.agents)
    if [subject for subject in subjects if subject.name == suite.name] == [suite.skill] or not suite.skill.is_skill:
        return ""
    return f"skill: {json.dumps(path_of(suite.skill), ensure_ascii=False)}\n"
