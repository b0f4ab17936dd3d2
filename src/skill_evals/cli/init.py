"""`skill-evals init`."""

import json
import os
import shlex
from dataclasses import replace
from pathlib import Path

import click

from skill_evals.authoring.drafting import drafted, drafting_task, starter
from skill_evals.changes.workflows import WORKFLOWS
from skill_evals.cli.host import Host
from skill_evals.cli.options import setting_options
from skill_evals.cli.project import Project
from skill_evals.core.errors import HaltError, Problems, TrialError, bad_input
from skill_evals.core.suite import Skill
from skill_evals.core.text import normalize, quoted, slug, suggest
from skill_evals.files.tree import join
from skill_evals.reports.templating import load_template
from skill_evals.settings.providers import check_settings, provider_of, with_defaults
from skill_evals.settings.reading import CONFIG_FILES
from skill_evals.settings.values import Settings
from skill_evals.suites.fixtures import FIXTURE_FILES

_LOCAL_DRAFT_TOKENS = 600


@click.command()
@click.argument("skill")
@click.option("--draft/--no-draft", default=True, help="Have the provider, if one is set, draft the fixtures.")
@setting_options(["provider", "model", "base_url", "command", "routing", "skills_dirs"])
@click.pass_obj
def init(host: Host, /, skill: str, draft: bool, **flags: str | bool | None) -> None:
    """Write a first suite for SKILL, and the workflow. Overwrites nothing."""
    project = Project(host, flags)
    subject, settings = _find(project, *project.from_root([skill])), project.settings
    problems = Problems()
    problems.extend(problem for problem in project.head.problems if problem.file in CONFIG_FILES)
    if "provider" in project.given:
        check_settings(settings, "command line", problems)
    problems.raise_errors()

    name, heading = _suite_name(project, subject)
    folder = join("evals", name)
    existing = [suite.file for suite in project.head.suites if suite.skill is subject]
    existing += [join(folder, name) for name in FIXTURE_FILES if name in project.tree.names(folder)]
    if existing:
        host.console.note(f"Kept {existing[0]}, which is this skill's suite.")
    else:
        text = _draft(project, subject, settings) if draft and settings.provider else ""
        _create(project, join(folder, FIXTURE_FILES[0]), heading + (text or starter(subject)))
    names = [name for name in ("provider", "model", "routing", "skills_dirs") if name in project.given]
    if names and not project.tree.kind(CONFIG_FILES[1]):
        lines = [f"{name}: {json.dumps(project.given[name], ensure_ascii=False)}\n" for name in names]
        _create(project, CONFIG_FILES[0], "".join(lines))
    _create_workflow(project, settings)
    first = "" if settings.provider else f"write {CONFIG_FILES[0]} with `provider:` and `model:`, "
    host.console.note(
        f"Next: {first}review the fixtures (one at least must check the answer, or only routing is tested), "
        f"run `skill-evals run {shlex.quote(name)}`, and commit it all."
    )


def _find(project: Project, written: str) -> Skill:
    name = normalize(written).removeprefix("./").rstrip("/")
    subjects = (*project.head.all_skills, *project.head.agents)
    for subject in subjects:
        if name in (subject.name, subject.file, subject.folder, subject.folder.rpartition("/")[2]):
            return subject
    problems = Problems()
    problems.extend(problem for problem in project.head.problems if f"/{name}/" in f"/{problem.file}")
    problems.raise_errors()
    fix = suggest(name, [each.name for each in subjects]) if subjects else f"create .agents/skills/{name}/SKILL.md"
    raise bad_input("command line", 0, f"there is no skill {quoted(name)}", fix)


def _suite_name(project: Project, subject: Skill) -> tuple[str, str]:
    """The suite's folder, and the line that names its subject where another has the same name."""
    if not subject.is_agent and any(skill.name == subject.name for skill in project.head.namesakes):
        name = slug(subject.folder) if subject in project.head.namesakes else subject.name
        return name, f"skill: {json.dumps(subject.folder, ensure_ascii=False)}\n"
    if subject.is_agent and any(skill.name == subject.name for skill in project.head.skills):
        return f"{subject.name}-agent", f"agent: {json.dumps(subject.name, ensure_ascii=False)}\n"
    return subject.name, ""


def _draft(project: Project, skill: Skill, settings: Settings) -> str:
    console, problems = project.host.console, Problems()
    check_settings(settings, CONFIG_FILES[0], problems)
    cause = next((problem.message for problem in problems if problem.severity == "error"), "")
    if not cause:
        # A cap that suits the skill's answers would cut the drafts short.
        settings = replace(settings, max_tokens=_LOCAL_DRAFT_TOKENS if settings.provider == "local" else None)
        console.note(f"Drafting fixtures with {settings.provider}…")
        try:
            reply = project.connect()[1].caller.answer(with_defaults(settings), drafting_task(skill))
            if text := drafted(skill, reply.answer):
                return text
            cause = "the model's reply held no usable fixture"
        except (TrialError, HaltError) as error:
            cause = str(error)
    console.note(f"warning: no drafts ({cause}). Writing a plain starter; delete it to try again.")
    return ""


def _create_workflow(project: Project, settings: Settings) -> None:
    for name in project.tree.names(WORKFLOWS):
        file = join(WORKFLOWS, name)
        if project.tree.kind(file) == "file" and b"/skill-evals@" in project.tree.read(file):
            project.host.console.note(f"Kept {file}, which already runs the gate.")
            return
    command = json.dumps(shlex.join(settings.command), ensure_ascii=False) if settings.command else ""
    template = load_template(Path(__file__).with_name("workflow.yml.j2"))
    text = template.render(provider=provider_of(settings), command=command)
    _create(project, join(WORKFLOWS, "skill-evals.yml"), text)


def _create(project: Project, file: str, text: str) -> None:
    if os.path.lexists(project.root / file):
        project.host.console.note(f"Kept {file}, which exists.")
    else:
        project.writer.write(project.root / file, text)
        project.host.console.note(f"Wrote {file}")
