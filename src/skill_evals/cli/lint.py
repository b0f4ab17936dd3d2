"""`skill-evals lint`."""

import click

from skill_evals.cli.host import Host
from skill_evals.cli.options import format_option, setting_options
from skill_evals.domain.errors import ExitCode
from skill_evals.engine.project import Project
from skill_evals.engine.ready.decidable import decidable
from skill_evals.lint import command as linting
from skill_evals.lint.accounting import account_for
from skill_evals.lint.text import lint_json, lint_lines


@click.command()
@format_option()
@setting_options(["skills_dirs", "allow_write", "allow_shell", "allow_scripts"])
@click.pass_obj
def lint(host: Host, /, layout: str, **flags: str | bool | None) -> int:
    """List every problem in skills, suites and reports, with no model. Exits 2 for errors."""
    project = Project(host, flags)
    repository = decidable(project.head)
    problems = linting.lint(repository, project.connect()[0])
    accounts = account_for(project.head)
    if layout == "json":
        host.console.verbatim(lint_json(repository, problems, accounts))
    else:
        host.console.show(lint_lines(repository, problems, accounts))
    has_errors = any(problem.severity == "error" for problem in problems)
    return ExitCode.BAD_INPUT if has_errors else ExitCode.PASSED
