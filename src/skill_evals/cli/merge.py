"""`skill-evals merge`."""

from collections.abc import Sequence
from pathlib import Path

import click

from skill_evals.cli.host import Host
from skill_evals.cli.options import setting_options
from skill_evals.cli.output import write_result
from skill_evals.cli.project import Project
from skill_evals.core.result import Result
from skill_evals.pipeline import merge as merging
from skill_evals.reports.terminal import check_lines
from skill_evals.store.saved import RESULT_FILE, load_result


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...", type=click.Path(path_type=Path))
@setting_options(["output_dir"])
@click.pass_obj
def merge(host: Host, /, folders: tuple[Path, ...], **flags: str | bool | None) -> int:
    """Join the output folders of shards or profiles into one verdict.

    A DIR may also be a folder of such folders, as download-artifact makes.
    """
    return merge_folders(Project(host, flags), folders).exit_code


def merge_folders(project: Project, folders: Sequence[Path]) -> Result:
    project.check_flags()
    results: list[Result] = []
    missing: list[str] = []
    output = project.folder("output_dir")
    for folder in folders:
        inner = [file.parent for file in sorted(folder.glob(f"*/{RESULT_FILE}")) if file.parent.resolve() != output]
        found = [folder] if (folder / RESULT_FILE).exists() else inner
        results += map(load_result, found)
        missing += [] if found else [str(folder)]
    result = merging.merge(results, missing)
    write_result(project, result)
    project.host.console.problems(result.problems)
    project.host.console.show(check_lines(result))
    return result
