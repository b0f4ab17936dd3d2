"""A person's verdict on one answer, with all that the judge saw of that answer."""

import json
from dataclasses import dataclass, field
from functools import cached_property

from skill_evals.domain.text import digest, normalize, printable


@dataclass(frozen=True, kw_only=True)
class Label:
    """Whether an answer meets a criterion. `evidence` is the JSON that a judge is shown."""

    criterion: str
    evidence: str
    meets: bool
    file: str = field(default="", compare=False)
    line: int = field(default=0, compare=False)

    @cached_property
    def key(self) -> str:
        return label_key(self.criterion, self.evidence)

    @property
    def turns(self) -> tuple[str, ...]:
        """All that the user said, in order."""
        data = json.loads(self.evidence)
        return tuple(turn["request"] for turn in (*data.get("earlier_turns", ()), data))

    @property
    def answer(self) -> str:
        return str(json.loads(self.evidence)["answer"])


def label_key(criterion: str, evidence: str) -> str:
    """A fingerprint of a question to a judge, whatever YAML or an editor did to the ends of its lines."""
    return digest(criterion_key(criterion), _loosely(json.loads(evidence)))


def criterion_key(criterion: str) -> str:
    """A criterion as it is compared, however its lines were folded."""
    return " ".join(normalize(criterion).split())


def _loosely(value: object) -> object:
    if isinstance(value, dict):
        return {key: _loosely(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_loosely(each) for each in value]
    if isinstance(value, str):
        return [line.rstrip() for line in printable(normalize(value)).strip().split("\n")]
    return value
