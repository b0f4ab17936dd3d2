"""Dataclasses to JSON and back."""

from collections.abc import Mapping
from dataclasses import dataclass

import pytest

from skill_evals.files.codec import ShapeError, decode, encode


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Record:
    notes: tuple[Note | None, ...]
    checks: Mapping[str, bool | None]


def test_unions_survive_the_round_trip():
    record = Record((None, Note("typed")), {"a": True, "b": False, "c": None})
    assert decode(Record, encode(record)) == record


@pytest.mark.parametrize(("wrong", "path"), [("plain", ()), (3, ()), ({"text": 3}, ("text",))])
def test_a_value_outside_a_union_is_refused_with_its_path(wrong, path):
    with pytest.raises(ShapeError) as raised:
        decode(Record, {"notes": [None, wrong], "checks": {}})
    assert raised.value.path == ("notes", 1, *path)
