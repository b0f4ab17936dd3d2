"""`report.html`: one file with no script and nothing to fetch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skill_evals.blame import text as causes
from skill_evals.check.report import headline
from skill_evals.check.report.diffs import answer_diff, calls_diff, hunk_diff
from skill_evals.check.report.grid import grid_of
from skill_evals.domain.causes import Hunk
from skill_evals.domain.result import FixtureResult, HistoryPoint, Result
from skill_evals.domain.text import printable, shorten
from skill_evals.record.overview_text import Overview
from skill_evals.render import conversations, money, remarks, wording
from skill_evals.render.findings import acceptance, breakdown_text, finding_lines
from skill_evals.render.sentences import say, threshold
from skill_evals.render.templating import load_template

_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 590, 12, 132
_DATES_SHOWN = 6
_TEXT_CHARACTERS = 50_000
_DIFF_CHARACTERS = 4000
_HUNK_LINES = 200
PAGE_FILE = "report.html"


@dataclass(frozen=True)
class _Dot:
    x: float
    y: float
    label: str


def _plot(history: Sequence[HistoryPoint]) -> dict[str, object]:
    last = len(history) - 1
    places = [round(_LEFT + (_RIGHT - _LEFT) * (index / last if last else 0.5), 1) for index in range(last + 1)]

    def height(rate: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * rate, 1)

    lines = {
        mode: [
            _Dot(x, height(score.rate), f"{point.date} {point.model}: {score}")
            for x, point in zip(places, history, strict=True)
            if (score := getattr(point, mode)) and score.total
        ]
        for mode in ("with_skill", "without_skill")
    }
    labelled = sorted({round(last * step / (_DATES_SHOWN - 1)) for step in range(_DATES_SHOWN)})
    return {
        "lines": lines,
        "grid": [_Dot(0, height(rate), f"{rate:.0%}") for rate in (0, 0.5, 1)],
        "dates": [_Dot(places[index], _BOTTOM + 20, history[index].date) for index in labelled],
    }


def _text(text: str) -> str:
    return printable(shorten(text, _TEXT_CHARACTERS))


def _diff(fixture: FixtureResult) -> list[str]:
    return answer_diff(fixture, _DIFF_CHARACTERS).splitlines()


def _calls_diff(fixture: FixtureResult) -> list[str]:
    return calls_diff(fixture, _DIFF_CHARACTERS).splitlines()


def _hunk_diff(hunk: Hunk) -> list[str]:
    return hunk_diff(hunk, _HUNK_LINES).splitlines()


def render_page(result: Result, *, gated: bool = True, overview: Overview | None = None) -> str:
    """The page. That of `run` is not `gated`: it shows the `overview` and the scores, and no verdict."""
    template = load_template(
        Path(__file__).with_name("report.html.j2"),
        text=_text,
        plot=_plot,
        say=say,
        threshold=threshold,
        grid=grid_of,
        diff=_diff,
        calls_diff=_calls_diff,
        hunk_diff=_hunk_diff,
        finding_lines=finding_lines,
        acceptance=acceptance,
        breakdown=breakdown_text,
    )
    title = headline.title(result) if gated else "Skill evals: scores"
    return template.render(
        result=result,
        gated=gated,
        overview=overview,
        title=overview.title if overview else title,
        skills=headline.by_importance(result.skills),
        wording=wording,
        headline=headline,
        remarks=remarks,
        money=money,
        causes=causes,
        conversations=conversations,
    )
