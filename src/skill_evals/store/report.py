"""The report file: one mode of one suite. We write it as JSON, and read what people write by hand too."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from skill_evals.core.codec import ShapeError, decode, encode
from skill_evals.core.errors import InputError, bad_input
from skill_evals.core.result import Score
from skill_evals.core.suite import MODES, WITH, WITHOUT, Mode
from skill_evals.core.transcript import Sample, Status, Tokens, Transcript
from skill_evals.files.documents import parse_document
from skill_evals.files.encoding import decode_text
from skill_evals.files.nodes import Node, canonical

FORMAT = 1
_DATE = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_STATUSES = {"passed": "pass", "failed": "fail", "skipped": "skip", "ok": "pass", "errored": "error"}
_COUNTS = ("format", "total", "passed", "failed")
_TEXTS = ("provider", "model", "skill", "fixture", "reason")


@dataclass(frozen=True)
class Fingerprint:
    fixture: str = ""
    routing: str = ""


@dataclass(frozen=True)
class StoredTrial:
    status: Status
    sample: Sample


@dataclass(frozen=True)
class Detail:
    fixture: str
    status: Status
    reason: str = ""
    fingerprint: Fingerprint = Fingerprint()
    model_judged: bool = False
    trials: tuple[StoredTrial, ...] = ()


@dataclass(frozen=True)
class Report:
    run: Mode
    total: int
    passed: int
    failed: int
    date: str = ""
    skill: str = ""
    provider: str = ""
    model: str = ""
    details: tuple[Detail, ...] = ()

    @classmethod
    def of(cls, run: Mode, details: tuple[Detail, ...], **header: str) -> "Report":
        statuses = [detail.status for detail in details]
        total = len(statuses) - statuses.count("skip")
        return cls(run, total, statuses.count("pass"), statuses.count("fail"), details=details, **header)

    @property
    def score(self) -> Score:
        return Score(self.passed, self.total)

    @property
    def transcripts(self) -> list[Transcript]:
        return [trial.sample.transcript for detail in self.details for trial in detail.trials]


def delta_between(with_skill: Report, without_skill: Report) -> tuple[Score, Score] | None:
    """Both scores over the fixtures that ran in both modes, counting only the rounds that all of them had."""
    if not (with_skill.details and without_skill.details):
        comparable = with_skill.total == without_skill.total > 0
        return (with_skill.score, without_skill.score) if comparable else None
    outcomes = [
        {
            detail.fixture: [trial.status for trial in detail.trials] or [detail.status]
            for detail in report.details
            if detail.status in ("pass", "fail")
        }
        for report in (with_skill, without_skill)
    ]
    shared = outcomes[0].keys() & outcomes[1].keys()
    if not shared:
        return None
    rounds = min(len(each[name]) for each in outcomes for name in shared)
    scores = [
        Score(sum(each[name][:rounds].count("pass") for name in shared), rounds * len(shared)) for each in outcomes
    ]
    return scores[0], scores[1]


def date_in(name: str) -> str:
    return found[0] if (found := _DATE.search(name)) else ""


def mode_in(name: str) -> Mode | None:
    found = re.search(r"with(out)?[-_ ]?skill", name.lower())
    return None if not found else WITHOUT if found[1] else WITH


def encode_sample(sample: Sample) -> dict[str, Any]:
    data = encode(sample)
    return {"answer": "", **data.pop("transcript"), **data}


def decode_sample(data: dict[str, Any]) -> Sample:
    return replace(decode(Sample, {**data, "transcript": {}}), transcript=decode(Transcript, data))


def dump_report(report: Report) -> str:
    details = []
    for detail in report.details:
        entry: dict[str, object] = {"fixture": detail.fixture, "status": detail.status, "reason": detail.reason}
        entry |= encode(detail, leaving_out="trials")
        if detail.trials:
            entry["trials"] = [{"status": each.status, **encode_sample(each.sample)} for each in detail.trials]
        details.append(entry)
    transcripts = report.transcripts
    tokens = sum((transcript.tokens for transcript in transcripts), Tokens())
    data = {
        "format": FORMAT,
        "run": report.run,
        "date": report.date,
        "total": report.total,
        "passed": report.passed,
        "failed": report.failed,
        "skill": report.skill,
        "provider": report.provider,
        "model": report.model,
        "answered_by": sorted({transcript.model for transcript in transcripts} - {""}),
        "tokens": {"input": tokens.input, "output": tokens.output},
        "details": details,
    }
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def parse_report(content: bytes, file: str) -> Report:
    text = decode_text(content, file)
    with suppress(ValueError, RecursionError):
        # The quick way, for what we wrote ourselves. It knows no lines, so any doubt takes the other.
        data = json.loads(text, object_pairs_hook=_without_duplicates)
        if isinstance(data, dict) and "answered_by" in data:
            return _from_data(data, file)
    root = parse_document(text, file)
    try:
        return _from_data(_as_typed(root), file)
    except ShapeError as error:
        raise _locate(error, root) from None


def _without_duplicates(pairs: list[tuple[str, object]]) -> dict[str, object]:
    entries = dict(pairs)
    if len(entries) != len(pairs):
        raise ValueError("duplicate key")
    return entries


def _as_typed(node: Node) -> dict[str, object]:
    """A hand-written map, with `total: "10"` read as a number and `fixture: 007` as text."""
    data: dict[str, object] = {}
    for written, value in node.mapping("a report and each of its details").items():
        key = canonical(written)
        if value.is_null:
            continue
        if key in _COUNTS:
            data[key] = value.count(f"`{key}`")
        elif key == "date":
            data[key] = re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", value.text("`date`").strip())
            if data[key] and not date_in(str(data[key])):
                raise value.error(
                    "the date's order is unclear, and it decides which report is newest", "write YYYY-MM-DD"
                )
        elif key in _TEXTS:
            data[key] = value.text(f"`{key}`").strip()
        elif key in ("run", "status"):
            word = canonical(value.text(f"`{key}`"))
            data[key] = _STATUSES.get(word, word)
        else:
            data[key] = [_as_typed(item) for item in value.items("`details`")] if key == "details" else value.data()
    return data


@dataclass(frozen=True)
class _Header:
    run: Literal["with_skill", "without_skill"]
    format: int = FORMAT
    total: int | None = None
    passed: int | None = None
    failed: int | None = None
    date: str = ""
    skill: str = ""
    provider: str = ""
    model: str = ""
    details: tuple[Detail, ...] = ()


def _from_data(data: dict[str, Any], file: str) -> Report:
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        message = f"the report has format {data['format']}, and this version reads up to {FORMAT}"
        raise bad_input(file, 1, message, "upgrade skill-evals")
    named = mode_in(file.rpartition("/")[2])
    if named and data.get("run") in MODES and data["run"] != named:
        raise ShapeError("the file's name says the other mode", ("run",))
    for entry in data["details"] if isinstance(data.get("details"), list) else ():
        if isinstance(entry, dict) and isinstance(entry.get("trials"), list):
            entry["trials"] = [
                {"status": trial.get("status"), "sample": {**trial, "transcript": trial}}
                if isinstance(trial, dict)
                else trial
                for trial in entry["trials"]
            ]
    header = decode(_Header, {"run": named, **data} if named else data)
    texts = {name: getattr(header, name) for name in ("date", "skill", "provider", "model")}
    if header.details:
        seen: set[str] = set()
        for index, detail in enumerate(header.details):
            if detail.fixture in seen:
                raise ShapeError("this fixture is listed twice", ("details", index))
            seen.add(detail.fixture)
        report = Report.of(header.run, header.details, **texts)
        # People also list only the failures, under the totals of the whole suite.
        if header.total is None or header.passed is None or header.total <= len(header.details):
            return report
    if header.passed is None or (header.total is None and header.failed is None):
        raise ShapeError("it has neither `details` nor `total` and `passed`")
    total = header.passed + (header.failed or 0) if header.total is None else header.total
    if not 0 <= header.passed <= total:
        raise ShapeError("more fixtures passed than there are", ("passed",))
    return Report(header.run, total, header.passed, total - header.passed, details=header.details, **texts)


def _locate(error: ShapeError, node: Node) -> InputError:
    for step in error.path:
        if isinstance(node.value, dict) and isinstance(step, str):
            node = node.value.get(step, node)
        elif isinstance(node.value, list) and isinstance(step, int):
            node = node.value[step]
    where = f" at `{error.path[-1]}`" if error.path and isinstance(error.path[-1], str) else ""
    fix = "correct it, or delete it and record a new one with `skill-evals run`"
    return node.error(f"the report is not valid{where}: {error}", fix)
