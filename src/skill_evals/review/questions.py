"""The questions that a person can be asked: each stored answer, with each criterion that a judge decides of it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from skill_evals.domain.labels import label_key
from skill_evals.domain.suite import MODES, WITH, Assertion, Fixture, Mode
from skill_evals.domain.transcript import Finding, Sample, Transcript
from skill_evals.engine.arm import Version
from skill_evals.engine.loop import Engine
from skill_evals.files.tree import FileTree
from skill_evals.grading import judge_prompts
from skill_evals.grading.grade import grade, is_model_judged
from skill_evals.grading.judge_prompts import verdict_key
from skill_evals.redaction.redactor import Redactor
from skill_evals.store.baseline import Baseline
from skill_evals.store.results import Results


@dataclass(frozen=True, kw_only=True)
class Question:
    """Whether an answer meets a criterion. `evidence` is the JSON that the judge is shown."""

    criterion: str
    evidence: str
    # It was given without the skill, or it failed a check that needs no judge.
    is_doubtful: bool
    failed_by_judge: bool

    @cached_property
    def key(self) -> str:
        return label_key(self.criterion, self.evidence)


def questions_of(version: Version, tree: FileTree, engine: Engine) -> list[Question]:
    """The questions on a suite's newest reports and its cache. One that several trials share is listed once."""
    reports = Baseline(Results(tree, version.suite, version.settings.profile), version.settings, {})
    questions: dict[str, Question] = {}
    for fixture in filter(is_model_judged, version.suite.fixtures):
        for mode in MODES:
            for sample in (*reports.recorded(fixture, mode), *_cached(version, fixture, mode, engine)):
                redact = engine.caller.redactor_for(sample.transcript)
                for question in _questions_on(sample, version, fixture, mode):
                    if not _holds_a_secret(json.loads(question.evidence), redact):
                        questions.setdefault(question.key, question)
    return list(questions.values())


def _cached(version: Version, fixture: Fixture, mode: Mode, engine: Engine) -> list[Sample]:
    if engine.cache is None or not version.settings.provider:
        return []
    suite = version.suite.name
    entries = engine.cache.get(suite, version.conditions[mode].cache_key(suite, fixture))
    # The newest copy of an answer has the most verdicts.
    return [entry.sample for entry in reversed(entries) if not entry.sample.tallied]


def _questions_on(sample: Sample, version: Version, fixture: Fixture, mode: Mode) -> Iterator[Question]:
    asked: list[tuple[str, str]] = []

    def note_question(check: Assertion, fixture: Fixture, transcript: Transcript) -> Finding:
        if not judge_prompts.shows_a_cut_call(check, fixture, transcript):
            asked.append((str(check.value), judge_prompts.evidence(check, fixture, transcript)))
        return Finding(passed=True)

    trial = grade(fixture, mode, version.suite.skill.name, sample.transcript, note_question)
    judge = version.judge_identity if version.settings.provider else ""
    for criterion, evidence in asked:
        verdict = sample.judgements.get(verdict_key(judge, criterion, evidence))
        yield Question(
            criterion=criterion,
            evidence=evidence,
            is_doubtful=mode != WITH or bool(trial.failures),
            failed_by_judge=verdict is not None and not verdict.passed,
        )


def _holds_a_secret(data: object, redact: Redactor) -> bool:
    """Answers are redacted when they are stored, but an old report may hold what is known to be a secret only now."""
    if isinstance(data, dict):
        return _holds_a_secret([*data, *data.values()], redact)
    if isinstance(data, list):
        return any(_holds_a_secret(each, redact) for each in data)
    return isinstance(data, str) and redact(data) != data
