"""`compare.html`: the verdict, and the two arms' answers side by side."""

from pathlib import Path

from skill_evals.compare.findings import Compared, ComparedFixture
from skill_evals.compare.text import details, headline, no_move_sentence
from skill_evals.domain.text import plural, printable, shorten
from skill_evals.render.templating import load_template
from skill_evals.stats.comparison import Pair

COMPARE_PAGE_FILE = "compare.html"
_PAIRS_SHOWN = 3
_TEXT_CHARACTERS = 6_000


def _pairs_to_show(compared: ComparedFixture) -> list[Pair]:
    """Where a check moved, pairs that differ come first. Elsewhere that choice would make chance look like a change."""
    distinct = {tuple((trial.transcript.answer, trial.reason) for trial in pair): pair for pair in compared.pairs}
    pairs = list(distinct.values())
    if compared.moved:
        pairs.sort(key=lambda pair: pair[0].checks == pair[1].checks)
    return pairs[:_PAIRS_SHOWN]


def _text(text: str) -> str:
    return printable(shorten(text, _TEXT_CHARACTERS))


def render_compare_page(found: Compared) -> str:
    """One file with no script and nothing to fetch."""
    template = load_template(
        Path(__file__).with_name("compare.html.j2"), text=_text, plural=plural, shown=_pairs_to_show
    )
    return template.render(
        title="Skill evals: comparison",
        headline=headline(found),
        details=list(details(found)),
        no_move=no_move_sentence(found),
        found=found,
        arms=("Working tree", found.against),
        moved=[each for each in found.fixtures if each.moved],
        others=[each for each in found.fixtures if not each.moved],
    )
