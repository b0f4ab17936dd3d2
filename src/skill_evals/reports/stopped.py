"""Names what a run left aside: broken suites, and cases that wait for their first recording."""

from collections.abc import Iterator

from skill_evals.core.result import Result
from skill_evals.reports.wording import name, names


def stopped_lines(result: Result) -> Iterator[str]:
    """For the terminal: each with the first of its errors."""
    for stopped in result.stopped:
        yield f"Not run: {name(stopped.name)}. {stopped.problem}"


def waiting_sentence(result: Result) -> str:
    if not result.waiting:
        return ""
    return (
        f"Found with no baseline, and not gated until a change touches them: cases of {names(result.waiting, 10)}. "
        "`skill-evals run` records them."
    )
