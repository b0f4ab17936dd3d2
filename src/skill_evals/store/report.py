"""The report, which holds one mode of one suite, and how it is written as JSON."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from skill_evals.domain.result import Delta
from skill_evals.domain.score import Score
from skill_evals.domain.suite import Mode
from skill_evals.domain.transcript import Sample, Status, Tokens, Transcript, Trial
from skill_evals.files.codec import ShapeError, decode, encode
from skill_evals.store.repeats import Repeats
from skill_evals.store.tally import telling_trials

FORMAT = 1


@dataclass(frozen=True)
class Fingerprint:
    """Digests of what a fixture was run with: its prompt and files, and what the agent chose a skill from."""

    fixture: str = ""
    routing: str = ""
    # The subject's, only where an answer never loaded it and so does not cover it.
    subject: str = ""


@dataclass(frozen=True)
class Detail:
    """One fixture's entry in a report. Of each trial, the file keeps only the status and the sample."""

    fixture: str
    status: Status
    reason: str = ""
    fingerprint: Fingerprint = Fingerprint()
    model_judged: bool = False
    trials: tuple[Trial, ...] = ()
    # Each check's recent results by its key, oldest first: P for a pass and F for a fail.
    tally: Mapping[str, str] = field(default_factory=dict)
    # The trials that followed those in `trials`.
    repeats: Repeats = Repeats()
    # Marks of the last trials that entered the tallies, so that one from the cache cannot enter twice.
    counted: str = ""

    @property
    def statuses(self) -> list[Status]:
        """The status of every trial, with an answer or without."""
        return [*(trial.status for trial in self.trials), *self.repeats.passes]

    @property
    def routes(self) -> list[Sample]:
        """Every trial's answer, or a stand-in that tells only what it loaded."""
        samples = self.samples
        return samples + self.repeats.samples(samples[0], {}) if samples else []

    @property
    def samples(self) -> list[Sample]:
        return [trial.sample for trial in self.trials if trial.sample]


@dataclass(frozen=True)
class Report:
    """The results of one suite in one mode. A hand-written report may have totals and no details."""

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
        """A report whose totals are counted from its details."""
        statuses = [detail.status for detail in details]
        total = len(statuses) - statuses.count("skip")
        return cls(run, total, statuses.count("pass"), statuses.count("fail"), details=details, **header)

    @property
    def score(self) -> Score:
        return Score(self.passed, self.total)

    @property
    def transcripts(self) -> list[Transcript]:
        return [sample.transcript for detail in self.details for sample in detail.samples]

    def routed_from(self, catalog: str) -> "Report":
        """The same report, with its answers confirmed under another catalog."""
        details = []
        for detail in self.details:
            routing = catalog if detail.trials else detail.fingerprint.routing
            details.append(replace(detail, fingerprint=replace(detail.fingerprint, routing=routing)))
        return replace(self, details=tuple(details))


def report_delta(with_skill: Report, without_skill: Report) -> Delta | None:
    """The delta over the fixtures that ran in both modes. Reports of totals are compared only if they count alike."""
    if not with_skill.details or not without_skill.details:
        if with_skill.total == 0 or with_skill.total != without_skill.total:
            return None
        return Delta(with_skill.score, without_skill.score, with_skill.total)
    with_passes, without_passes = _passes(with_skill), _passes(without_skill)
    shared = with_passes.keys() & without_passes.keys()
    rounds = min((len(mode[name]) for mode in (with_passes, without_passes) for name in shared), default=0)

    def counted(passes: list[bool]) -> list[bool]:
        return [passes[index] for index in telling_trials(passes, rounds)]

    return Delta.between(
        [counted(with_passes[name]) for name in shared], [counted(without_passes[name]) for name in shared]
    )


def _passes(report: Report) -> dict[str, list[bool]]:
    """Whether each trial passed, for every fixture that passed or failed."""
    passes = {}
    for detail in report.details:
        if detail.status in ("pass", "fail"):
            statuses = detail.statuses or [detail.status]
            passes[detail.fixture] = [status == "pass" for status in statuses]
    return passes


def encode_sample(sample: Sample) -> dict[str, Any]:
    """A sample as it is stored: one map, which holds the keys of its transcript too."""
    data = encode(sample)
    transcript = data.pop("transcript")
    return {"answer": "", **transcript, **data}


def decode_sample(data: dict[str, Any]) -> Sample:
    """The reverse of `encode_sample`."""
    sample = decode(Sample, {**data, "transcript": {}})
    transcript = decode(Transcript, data)
    for name, findings in (("judgements", sample.judgements), ("findings", transcript.findings)):
        for key, finding in findings.items():
            if finding.passed is None:
                raise ShapeError("`passed` is missing", (name, key))
    return replace(sample, transcript=transcript)


def dump_report(report: Report) -> str:
    """The text of a report's file."""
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
        "answered_by": sorted({transcript.model for transcript in transcripts if transcript.model}),
        "tokens": {"input": tokens.input, "output": tokens.output},
        "details": [_encode_detail(detail) for detail in report.details],
    }
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def _encode_detail(detail: Detail) -> dict[str, object]:
    entry: dict[str, object] = {"fixture": detail.fixture, "status": detail.status, "reason": detail.reason}
    entry |= encode(detail, leaving_out="trials")
    trials = [{"status": trial.status, **encode_sample(trial.sample)} for trial in detail.trials if trial.sample]
    if trials:
        entry["trials"] = trials
    return entry
