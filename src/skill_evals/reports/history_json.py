"""What `history --format json` prints."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from skill_evals.core.result import HistoryPoint


def dump_history(histories: Iterable[tuple[str, Sequence[HistoryPoint]]]) -> str:
    """Each suite's name with its runs."""
    skills = [{"name": name, "runs": [asdict(point) for point in points]} for name, points in histories]
    return json.dumps({"skills": skills}, indent=2)
