"""The table of files that a result is written as."""

from collections.abc import Callable

from skill_evals.check.report.comment import render_comment
from skill_evals.check.report.junit import render_junit
from skill_evals.check.report.page import PAGE_FILE, render_page
from skill_evals.check.report.summary import dump_summary
from skill_evals.check.saved import RESULT_FILE, dump_result
from skill_evals.domain.result import Result

FORMATS: dict[str, Callable[[Result], str]] = {
    "comment.md": render_comment,
    "summary.json": dump_summary,
    "junit.xml": render_junit,
    PAGE_FILE: render_page,
    RESULT_FILE: dump_result,
}
