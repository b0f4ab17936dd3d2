"""`skill-evals lint`."""

import json

import click

from skill_evals.authoring import lint as linting
from skill_evals.cli.console import describe_problem
from skill_evals.cli.host import Host
from skill_evals.cli.options import setting_options
from skill_evals.cli.project import Project
from skill_evals.core.errors import ExitCode, Problem
from skill_evals.core.text import plural
from skill_evals.reports.escaping import defuse
from skill_evals.suites.repository import Repository


def _as_json(repository: Repository, problems: list[Problem]) -> str:
    skills = [
        {"name": skill.name, "file": skill.file, "description": skill.description, "listed": skill.listed}
        for skill in repository.all_skills
    ]
    suites = [
        {
            "name": suite.name,
            "agent" if suite.skill.is_agent else "skill": suite.skill.name,
            "file": suite.file,
            "fixtures": [fixture.name for fixture in suite.fixtures],
            "unrunnable": suite.unrunnable,
        }
        for suite in repository.suites
    ]
    found = [{key: getattr(each, key) for key in ("file", "line", "message", "fix", "severity")} for each in problems]
    text = json.dumps({"skills": skills, "suites": suites, "problems": found}, indent=2)
    # The same JSON, but no workflow command if it lands in a runner's log.
    return text.replace("##[", "##\\u005b")


@click.command()
@click.option("--format", "layout", type=click.Choice(["text", "json"]), default="text", help="How to print.")
@setting_options(["skills_dirs", "allow_write", "allow_shell"])
@click.pass_obj
def lint(host: Host, /, layout: str, **flags: str | bool | None) -> int:
    """List every problem in skills, suites and reports, with no model. Exits 2 for errors."""
    project = Project(host, flags)
    repository = project.head
    problems = linting.lint(repository, project.connect()[0])
    errors = sum(problem.severity == "error" for problem in problems)
    if layout == "json":
        host.console.verbatim(_as_json(repository, problems))
    else:
        fixtures = sum(len(suite.fixtures) for suite in repository.suites)
        counts = {"skill": len(repository.all_skills), "suite": len(repository.suites), "fixture": fixtures}
        read = ", ".join(plural(count, noun) for noun, count in counts.items())
        found = f"{plural(errors, 'error')}, {plural(len(problems) - errors, 'warning')}"
        host.console.show([*(defuse(describe_problem(problem)) for problem in problems), f"{read}: {found}."])
    return ExitCode.BAD_INPUT if errors else ExitCode.PASSED
