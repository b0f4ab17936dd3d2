"""`improve.html`: the offer or the reason for none, with the edit and the new tasks."""

from pathlib import Path

from skill_evals.domain.check_names import describe
from skill_evals.domain.text import printable
from skill_evals.improve.findings import Findings
from skill_evals.improve.text import details, diff_lines, headline
from skill_evals.render.templating import load_template

IMPROVE_PAGE_FILE = "improve.html"


def render_improve_page(found: Findings) -> str:
    """One file with no script and nothing to fetch."""
    template = load_template(Path(__file__).with_name("improve.html.j2"), text=printable, describe=describe)
    return template.render(
        title="Skill evals: improvement",
        headline=headline(found),
        details=list(details(found)),
        diff=diff_lines(found),
        found=found,
    )
