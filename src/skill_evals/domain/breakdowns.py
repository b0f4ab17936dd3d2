"""What each breakdown is called, and the setting that would lift it."""

from collections.abc import Mapping
from typing import NamedTuple

from skill_evals.domain.transcript import Breakdown


class BreakdownKind(NamedTuple):
    """A breakdown's plain name, and the setting to raise. `setting` is empty where none would help."""

    name: str
    setting: str = ""


BREAKDOWNS: Mapping[Breakdown, BreakdownKind] = {
    "turn_limit": BreakdownKind("turn limit", "max_turns"),
    "overflow": BreakdownKind("context overflow"),
    "token_cap": BreakdownKind("token cap", "max_tokens"),
    "refusal": BreakdownKind("refusal"),
    "content_filter": BreakdownKind("content filter"),
    "time_limit": BreakdownKind("time limit", "timeout"),
    "size_limit": BreakdownKind("size limit"),
}
