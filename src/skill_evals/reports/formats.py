"""The table of files that a result is written as."""

from collections.abc import Callable

from skill_evals.core.result import Result
from skill_evals.reports.junit import render_junit
from skill_evals.reports.markdown import render_comment
from skill_evals.reports.page import PAGE_FILE, render_page
from skill_evals.reports.summary import dump_summary
from skill_evals.store.saved import RESULT_FILE, dump_result

FORMATS: dict[str, Callable[[Result], str]] = {
    "comment.md": render_comment,
    "summary.json": dump_summary,
    "junit.xml": render_junit,
    PAGE_FILE: render_page,
    RESULT_FILE: dump_result,
}
