"""What `history --format json` prints."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from skill_evals.domain.result import HistoryPoint
from skill_evals.render.escaping import json_for_a_log


def dump_history(histories: Iterable[tuple[str, Sequence[HistoryPoint]]]) -> str:
    """Each suite's name with its runs."""
    skills = [{"name": name, "runs": [asdict(point) for point in points]} for name, points in histories]
    return json_for_a_log({"skills": skills})
