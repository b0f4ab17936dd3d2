"""`skill-evals compare`."""

import click

from skill_evals.cli.host import Host
from skill_evals.compare import two_reports as comparing
from skill_evals.compare.two_reports import compare_lines
from skill_evals.render.sentences import say


@click.command()
@click.argument("old")
@click.argument("new")
@click.pass_obj
def compare(host: Host, old: str, new: str) -> int:
    """Diff two reports offline. OLD and NEW are files of evals/SKILL/results/. Exits 1 if a pass became a fail."""
    before, after = comparing.read_reports(old, new)
    found = comparing.compare(before, after)
    if found.warning:
        host.console.note(f"warning: {say(found.warning)}")
    host.console.show(compare_lines(before, after, found))
    return found.exit_code
