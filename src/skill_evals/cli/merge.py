"""`skill-evals merge`."""

from collections.abc import Sequence
from pathlib import Path

import click

from skill_evals.check import merge as merging
from skill_evals.check.report.terminal import check_lines
from skill_evals.cli.host import Host
from skill_evals.cli.options import setting_options
from skill_evals.cli.result_files import write_result
from skill_evals.domain.result import Result
from skill_evals.engine.project import Project


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...", type=click.Path(path_type=Path))
@setting_options(["output_dir"])
@click.pass_obj
def merge(host: Host, /, folders: tuple[Path, ...], **flags: str | bool | None) -> int:
    """Join the output folders of shards or profiles into one verdict.

    A DIR may also be a folder of such folders, as download-artifact makes.
    """
    return show_merge(host, Project(host, flags), folders).exit_code


def show_merge(host: Host, project: Project, folders: Sequence[Path]) -> Result:
    """Merges the results, writes the merged one and shows it."""
    project.check_flags()
    result = merging.merge_saved(folders, project.folder("output_dir"))
    write_result(project, result)
    host.console.problems(result.problems)
    host.console.show(check_lines(result, host.console.width))
    return result
