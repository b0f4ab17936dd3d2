"""The subject that `init` is asked about, and the name of its suite."""

import json

from skill_evals.domain.errors import Problems, bad_input
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import normalize, quoted, slug, suggest
from skill_evals.engine.project import Project
from skill_evals.suites.instructions import instruction_path, instruction_paths, suite_name_of
from skill_evals.suites.skill_file import AGENT_SUFFIX, SKILL_FILE
from skill_evals.suites.skill_names import path_of


def find_subject(project: Project, written: str) -> Subject:
    """The skill, agent or instruction file that a name or path on the command line means."""
    name = normalize(written).removeprefix("./").rstrip("/")
    head = project.head
    subjects = sorted((*head.all_skills, *head.agents), key=lambda subject: subject in head.outliers)
    for subject in head.outliers:
        if normalize(written).rstrip("/") == path_of(subject):
            return subject
    for subject in subjects:
        if name in (subject.name, subject.file, subject.folder, subject.folder.rpartition("/")[2]):
            return subject
    if name.lower().endswith(".md") and not name.endswith((SKILL_FILE, AGENT_SUFFIX)):
        return head.instructions(instruction_path(name))
    problems = Problems()
    problems.extend(problem for problem in project.head.problems if f"/{name}/" in f"/{problem.file}")
    problems.raise_errors()
    known = [each.name for each in subjects] or instruction_paths(project.tree)
    fix = suggest(name, known) if known else f"create .agents/skills/{name}/SKILL.md"
    raise bad_input("command line", 0, f"there is no skill {quoted(name)}", fix)


def name_and_heading(project: Project, subject: Subject) -> tuple[str, str]:
    """The suite's folder, and the line that names its subject where another has the same name."""
    head, name = project.head, subject.name
    if subject.kind == "instructions":
        return suite_name_of(subject.file), _heading("instructions", subject.file)
    if subject.kind == "agent":
        if any(skill.name == name for skill in head.skills):
            return f"{name}-agent", _heading("agent", name)
        return name, ""

    by_path = _heading("skill", path_of(subject))
    if subject in head.namesakes:
        folder = slug(subject.folder)
        if folder == name:
            folder += "-skill"
        return folder, by_path
    if any(skill.name == name for skill in head.namesakes):
        return name, by_path
    if subject in head.outliers and any(agent.name == name for agent in head.agents):
        return f"{name}-skill", by_path
    return name, ""


def _heading(key: str, value: str) -> str:
    return f"{key}: {json.dumps(value, ensure_ascii=False)}\n"
