"""`evals/routing.json`: the reports whose prompts loaded the same skills under a later catalog.

It saves rewriting every suite's reports for one edited description.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError
from skill_evals.files.codec import decode
from skill_evals.files.tree import FileTree

CONFIRMATIONS_FILE = "evals/routing.json"


@lru_cache(maxsize=2)
def read_confirmations(tree: FileTree) -> Mapping[str, str]:
    """Each report's confirmation by its path. A file that cannot be read confirms nothing, which only costs calls."""
    with suppress(InputError, ValueError, RecursionError):
        data = json.loads(tree.read(CONFIRMATIONS_FILE, limits.REPORT_BYTES))
        if isinstance(data, dict) and isinstance(data.get("confirmed"), dict):
            return {decode(str, file): decode(str, entry) for file, entry in data["confirmed"].items()}
    return {}


def confirmation(report_digest: str, catalog: str) -> str:
    """An entry of the file. It holds the report's digest, so it says nothing of one that was edited since."""
    return f"{report_digest} {catalog}"


def confirmed_catalog(entry: str, report_digest: str) -> str:
    """The catalog that an entry confirms for this report, or ""."""
    made_for, _, catalog = entry.partition(" ")
    return catalog if made_for == report_digest else ""


def dump_confirmations(entries: Mapping[str, str]) -> str:
    return json.dumps({"format": 1, "confirmed": dict(sorted(entries.items()))}, indent=2, ensure_ascii=False) + "\n"
