"""Output that several commands share: a page, a dry run and what a run left aside."""

import os
from typing import TYPE_CHECKING

from skill_evals.cli.host import Host
from skill_evals.domain.errors import InputError
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import Result
from skill_evals.engine.project import Project
from skill_evals.render.remarks import stopped_lines

if TYPE_CHECKING:
    from skill_evals.estimate.preview import Preview


def write_page(project: Project, name: str, page: str) -> None:
    """A page is a by-product, so a folder that cannot be written does not fail the command."""
    folder, console = project.folder("output_dir"), project.host.console
    try:
        project.writer.make_ignored_folder(folder)
        project.writer.write(folder / name, project.host.redact(page))
    except InputError as error:
        project.warn([f"{name} was not written: {error}"])
        return
    console.tell(Fact.of(Code.FILE_WRITTEN, file=os.path.relpath(folder / name, project.root)))


def show_left_aside(host: Host, result: Result) -> None:
    """Says which errors a run went on despite, and which suites it did not run."""
    host.console.problems(result.problems)
    for line in stopped_lines(result):
        host.console.note(line)


def show_preview(host: Host, preview: "Preview", layout: str) -> None:
    # Only a dry run waits for the estimate's modules to load.
    from skill_evals.estimate.text import dry_run_lines, dump_preview

    if layout == "json":
        host.console.verbatim(dump_preview(preview))
    else:
        host.console.show(dry_run_lines(preview))
