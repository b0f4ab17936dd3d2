"""Red verdicts, kept beside the cached answers so that running again cannot turn them green by chance."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skill_evals.core.codec import decode, encode
from skill_evals.core.errors import InputError
from skill_evals.core.result import SkillResult
from skill_evals.files.writing import Writer


@dataclass(frozen=True)
class SearchTrial:
    """One answered trial of a fixture with some hunks reverted, and the results of the checks that it decided."""

    fixture: str
    reverted: tuple[int, ...]
    checks: Mapping[str, bool]


@dataclass(frozen=True)
class SearchRecord:
    """What the search for a red's cause starts from, and its trials so far."""

    # The skills that the broken fixtures loaded in the gate's trials. None if the agent does not say.
    loaded: tuple[str, ...] | None = None
    # A fingerprint of the hunks that the trials refer to by number.
    hunks: str = ""
    trials: tuple[SearchTrial, ...] = ()


@dataclass(frozen=True)
class Red:
    """A suite's red result. `head` is a fingerprint of all that it was found with, other than the base."""

    head: str
    result: SkillResult
    search: SearchRecord = SearchRecord()


class Verdicts:
    """The last red of each suite against each base, by a fingerprint of the two."""

    def __init__(self, folder: Path, writer: Writer) -> None:
        self._folder = folder
        self._writer = writer

    def _file(self, key: str) -> Path:
        return self._folder / f"{key}.red.json"

    def get(self, key: str) -> Red | None:
        with suppress(OSError, ValueError, RecursionError):
            return decode(Red, json.loads(self._file(key).read_bytes()))
        return None

    def put(self, key: str, red: Red) -> bool:
        """Returns whether it could be written."""
        with suppress(InputError, OSError):
            self._writer.make_ignored_folder(self._folder)
            self._writer.write(self._file(key), json.dumps(encode(red)))
            return True
        return False

    def forget(self, key: str) -> None:
        with suppress(OSError):
            self._file(key).unlink()
