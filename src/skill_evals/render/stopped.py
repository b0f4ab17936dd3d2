"""Names the broken suites that a run left aside."""

from collections.abc import Iterator

from skill_evals.domain.result import Result
from skill_evals.render.wording import name


def stopped_lines(result: Result) -> Iterator[str]:
    """For the terminal: each with the first of its errors."""
    for stopped in result.stopped:
        yield f"Not run: {name(stopped.name)}. {stopped.problem}"
