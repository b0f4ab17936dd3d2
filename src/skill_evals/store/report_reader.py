"""Reads a report's file, whether skill-evals wrote it or a person did."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from skill_evals.domain.errors import InputError, bad_input
from skill_evals.domain.suite import MODES, WITH, WITHOUT, Mode
from skill_evals.files.codec import ShapeError, decode, unique_keys
from skill_evals.files.documents import parse_document
from skill_evals.files.encoding import decode_text
from skill_evals.files.nodes import Node, canonical
from skill_evals.store.report import FORMAT, Detail, Report

_DATE = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_STATUSES = {"passed": "pass", "failed": "fail", "skipped": "skip", "ok": "pass", "errored": "error"}
_COUNTS = ("format", "total", "passed", "failed")
_TEXTS = ("provider", "model", "skill", "fixture", "reason")


@dataclass(frozen=True)
class _WrittenReport:
    """A report as its file has it, where any of the totals may be missing."""

    run: Mode
    format: int = FORMAT
    total: int | None = None
    passed: int | None = None
    failed: int | None = None
    date: str = ""
    skill: str = ""
    provider: str = ""
    model: str = ""
    details: tuple[Detail, ...] = ()


def date_in(name: str) -> str:
    """The first date of the form YYYY-MM-DD in a name, or "" if it has none."""
    found = _DATE.search(name)
    return found[0] if found else ""


def mode_in(name: str) -> Mode | None:
    """The first mode that a name mentions."""
    found = re.search(r"with(out)?[-_ ]?skill", name.lower())
    if not found:
        return None
    return WITHOUT if found[1] else WITH


def parse_report(content: bytes, file: str) -> Report:
    """The report in a JSON or YAML file. Raises InputError, with the line, for one that is not valid."""
    text = decode_text(content, file)
    with suppress(ValueError, RecursionError):
        # The quick way, for what we wrote ourselves. It knows no lines, so any doubt takes the other.
        data = json.loads(text, object_pairs_hook=unique_keys)
        if isinstance(data, dict) and "answered_by" in data:
            return _from_data(data, file)
    root = parse_document(text, file)
    try:
        return _from_data(_hand_written_map(root), file)
    except ShapeError as error:
        raise _locate(error, root) from None


def _hand_written_map(node: Node) -> dict[str, object]:
    """A report or a detail as plain values, with `total: "10"` read as a number and `fixture: 007` as text."""
    data = {}
    for written, value in node.mapping("a report and each of its details").items():
        if not value.is_null:
            key = canonical(written)
            data[key] = _hand_written_value(key, value)
    return data


def _hand_written_value(key: str, node: Node) -> object:
    if key in _COUNTS:
        return node.count(f"`{key}`")
    if key in _TEXTS:
        return node.text(f"`{key}`").strip()
    if key in ("run", "status"):
        word = canonical(node.text(f"`{key}`"))
        return _STATUSES.get(word, word)
    if key == "date":
        return _hand_written_date(node)
    if key == "details":
        return [_hand_written_map(item) for item in node.items("`details`")]
    return node.data()


def _hand_written_date(node: Node) -> str:
    date = re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", node.text("`date`").strip())
    if date and not date_in(date):
        raise node.error("the date's order is unclear, and it decides which report is newest", "write YYYY-MM-DD")
    return date


def _from_data(data: dict[str, Any], file: str) -> Report:
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        message = f"the report has format {data['format']}, and this version reads up to {FORMAT}"
        raise bad_input(file, 1, message, "upgrade skill-evals")
    named_mode = mode_in(file.rpartition("/")[2])
    if named_mode:
        data = {"run": named_mode, **data}
        if data["run"] in MODES and data["run"] != named_mode:
            raise ShapeError("the file's name says the other mode", ("run",))
    _nest_trials(data.get("details"))
    written = decode(_WrittenReport, data)
    _refuse_repeated_fixtures(written.details)
    return _with_totals(written)


def _nest_trials(details: object) -> None:
    """Give each trial, which is one flat map in the file, the shape of a `Trial`. The codec refuses what is odd."""
    if not isinstance(details, list):
        return
    for detail in details:
        if not isinstance(detail, dict) or not isinstance(detail.get("trials"), list):
            continue
        for index, trial in enumerate(detail["trials"]):
            if isinstance(trial, dict):
                detail["trials"][index] = {"status": trial.get("status"), "sample": {**trial, "transcript": trial}}


def _refuse_repeated_fixtures(details: tuple[Detail, ...]) -> None:
    seen = set()
    for index, detail in enumerate(details):
        if detail.fixture in seen:
            raise ShapeError("this fixture is listed twice", ("details", index))
        seen.add(detail.fixture)


def _with_totals(written: _WrittenReport) -> Report:
    header = {"date": written.date, "skill": written.skill, "provider": written.provider, "model": written.model}
    total, passed = written.total, written.passed
    # People also list only the failures, under the totals of the whole suite.
    totals_cover_more = total is not None and passed is not None and total > len(written.details)
    if written.details and not totals_cover_more:
        return Report.of(written.run, written.details, **header)
    if total is None and passed is not None and written.failed is not None:
        total = passed + written.failed
    if total is None or passed is None:
        raise ShapeError("it has neither `details` nor `total` and `passed`")
    if not 0 <= passed <= total:
        raise ShapeError("more fixtures passed than there are", ("passed",))
    return Report(written.run, total, passed, total - passed, details=written.details, **header)


def _locate(error: ShapeError, node: Node) -> InputError:
    """The error at the line of the value that it is about."""
    for step in error.path:
        if isinstance(node.value, dict) and isinstance(step, str):
            node = node.value.get(step, node)
        elif isinstance(node.value, list) and isinstance(step, int):
            node = node.value[step]
    where = ""
    if error.path and isinstance(error.path[-1], str):
        where = f" at `{error.path[-1]}`"
    fix = "correct it, or delete it and record a new one with `skill-evals run`"
    return node.error(f"the report is not valid{where}: {error}", fix)
