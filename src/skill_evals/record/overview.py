"""The overview of `run`: every skill of the repository, with what its newest reports say of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from skill_evals.domain.errors import HaltError, InputError
from skill_evals.domain.result import Delta, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.suite import MODES, WITH, WITHOUT, Fixture, Mode, Subject
from skill_evals.domain.text import plural
from skill_evals.domain.transcript import Transcript
from skill_evals.engine.arm import Version, versions_of
from skill_evals.engine.fixture_results import load_score
from skill_evals.engine.judge_scores import JudgeScorer
from skill_evals.engine.loop import Engine
from skill_evals.engine.project import Project
from skill_evals.engine.ready.decidable import decidable
from skill_evals.engine.suite_result import context_tokens
from skill_evals.files.trees import FolderTree
from skill_evals.fixtures.labels import labels_in_use
from skill_evals.record.command import Recording
from skill_evals.record.diagnosis import Conclusion, Symptoms, diagnose, gain_interval
from skill_evals.render import wording
from skill_evals.stats.delta import delta_of
from skill_evals.stats.evidence import Rules
from skill_evals.store.baseline import Baseline
from skill_evals.store.results import Results
from skill_evals.store.tally import telling_trials


@dataclass(frozen=True, kw_only=True)
class SkillStanding:
    """One row of the overview: a suite, or a skill that has none. `notes` are short clauses that qualify it."""

    name: str
    subject: Subject
    symptoms: Symptoms = Symptoms()
    has_suite: bool = True
    was_run: bool = False
    # Of the report, where there is one.
    date: str = ""
    model: str = ""
    notes: tuple[str, ...] = ()

    @cached_property
    def conclusion(self) -> Conclusion:
        return diagnose(self.symptoms)

    @cached_property
    def tokens(self) -> tuple[int, int]:
        """What it adds to every request, and what it adds once it is loaded."""
        return context_tokens(self.subject)


@dataclass(frozen=True)
class _RecordedTrial:
    """A trial on record. One that was written by hand has an empty transcript."""

    passed: bool
    transcript: Transcript


_Trials = dict[str, list[_RecordedTrial]]


def take_overview(project: Project, recording: Recording) -> list[SkillStanding]:
    """Reads the reports as they are on disk, so the recording must have been saved."""
    agents, engine = project.connect()
    head = decidable(project.head, agents)
    # The project's own tree remembers the files as they were before the run.
    tree = FolderTree(project.root, project.git)
    results = {skill.name: skill for skill in recording.result.skills}
    standings = []
    for suite, version in versions_of(head, agents).items():
        baseline = Baseline(Results(tree, suite, version.settings.profile), version.settings, {})
        try:
            standing = _standing(version, baseline, results.get(suite.name))
            standings.append(replace(standing, notes=(*standing.notes, *_note_on_the_judge(version, engine))))
        except (InputError, HaltError):
            notes = ("its reports or settings have an error, which `skill-evals lint` shows",)
            standings.append(SkillStanding(name=suite.name, subject=suite.skill, notes=notes))
    for skill in head.untested:
        if head.why_untested(skill):
            notes = ("its evals cannot be run, and `skill-evals lint` says why",)
            standings.append(SkillStanding(name=head.label(skill), subject=skill, notes=notes))
        else:
            standings.append(SkillStanding(name=head.label(skill), subject=skill, has_suite=False))
    return standings


def _standing(version: Version, baseline: Baseline, result: SkillResult | None) -> SkillStanding:
    suite, report = version.suite, baseline.report()
    standing = SkillStanding(name=suite.name, subject=suite.skill)
    aided, unaided = _trials(suite.fixtures, baseline, WITH), _trials(suite.fixtures, baseline, WITHOUT)
    if report is None or not aided:
        if not suite.fixtures or (result and result.unevaluated):
            return replace(standing, notes=("its suite could not be evaluated",))
        return replace(standing, notes=("its suite has no trials with the skill on record",))
    was_run = result is not None and not result.unevaluated
    if not _has_a_delta(baseline, result if was_run else None):
        unaided = {}
    symptoms = _symptoms(version, report.skill or suite.skill.name, aided, unaided)
    notes = [*_notes_on_the_record(version, baseline, result), *_notes_on_the_trials(version, symptoms, aided, unaided)]
    return replace(
        standing,
        symptoms=symptoms,
        was_run=was_run,
        date=report.date[:10],
        model=report.model or report.provider,
        notes=tuple(notes),
    )


def _has_a_delta(baseline: Baseline, result: SkillResult | None) -> bool:
    """Whether the two modes can be compared. A run of one mode may have left the other's report behind."""
    if result:
        return result.delta is not None
    return len({report.model for report in map(baseline.report, MODES) if report}) == 1


def _trials(fixtures: Sequence[Fixture], baseline: Baseline, mode: Mode) -> _Trials:
    """The graded trials of today's fixtures, by name."""
    found = {}
    for fixture in fixtures:
        detail = baseline.detail(fixture, mode)
        if detail is None or detail.status not in ("pass", "fail"):
            continue
        pairs = zip(detail.statuses, detail.routes, strict=False)
        trials = [_RecordedTrial(status == "pass", sample.transcript) for status, sample in pairs]
        found[fixture.name] = trials or [_RecordedTrial(detail.status == "pass", Transcript())]
    return found


def _in_rounds(trials: _Trials, rounds: int) -> _Trials:
    """Failing fixtures are repeated most, so counting every trial would make a skill look worse than it is."""
    return {
        name: [series[index] for index in telling_trials([trial.passed for trial in series], rounds)]
        for name, series in trials.items()
    }


def _symptoms(version: Version, skill: str, aided: _Trials, unaided: _Trials) -> Symptoms:
    fixtures = [fixture for fixture in version.suite.fixtures if fixture.name in aided]
    compared = [fixture.name for fixture in fixtures if fixture.in_delta and fixture.name in unaided]
    counted = [mode[name] for mode in (aided, unaided) for name in compared]
    rounds = min(map(len, counted or aided.values()))
    aided, unaided = _in_rounds(aided, rounds), _in_rounds(unaided, rounds)

    loads, loaded = Score(), [trial for name in compared for trial in aided[name]]
    if version.suite.skill.is_skill:
        expected = [trial for fixture in fixtures if not fixture.must_not_fire for trial in aided[fixture.name]]
        loads = load_score((trial.transcript for trial in expected), skill)
        loaded = [trial for trial in loaded if _may_have_loaded(trial.transcript, skill)]
    return Symptoms(
        delta=_delta(version, [aided[name] for name in compared], [unaided[name] for name in compared]),
        loads=loads,
        when_loaded=Score(sum(trial.passed for trial in loaded), len(loaded)),
        deterministic=version.settings.deterministic,
        hindered=any(trial.transcript.obstacles for trial in loaded if not trial.passed),
    )


def _may_have_loaded(transcript: Transcript, skill: str) -> bool:
    return transcript.skills_loaded is None or skill in transcript.skills_loaded


def _delta(version: Version, *modes: list[list[_RecordedTrial]]) -> Delta | None:
    rules = Rules((), version.settings.trials, None, deterministic=version.settings.deterministic)
    with_skill, without_skill = ([[trial.passed for trial in series] for series in mode] for mode in modes)
    return delta_of(rules, with_skill, without_skill)


def _notes_on_the_record(version: Version, baseline: Baseline, result: SkillResult | None) -> Iterator[str]:
    if result and result.unevaluated:
        yield "this run could not evaluate it, so these figures are from its last report"
        return
    recorded = [fixture for fixture in version.suite.fixtures if baseline.recorded(fixture)]
    if not all(baseline.samples(fixture, version.conditions[WITH]) for fixture in recorded):
        yield "its report is older than the skill or its settings"
    if missing := sum(baseline.detail(fixture) is None for fixture in version.suite.fixtures):
        yield f"its report lacks {plural(missing, 'fixture')}"
    if undecided := version.suite.unaccepted:
        yield f"{plural(len(undecided), 'check')} could not be evaluated"


def _note_on_the_judge(version: Version, engine: Engine) -> Iterator[str]:
    if not version.judge_identity:
        return
    labels = labels_in_use(version.suite)
    if not labels:
        yield "its judge is not checked: no labels"
        return
    score = JudgeScorer(version, engine).stored(labels)
    if score.undecided:
        yield f"its judge is not checked on its {plural(len(labels), 'label')} yet"
        return
    passes, fails = score.false_passes, score.false_fails
    if score.is_good:
        standing = "is good on its labels"
    elif passes.looks_bad or fails.looks_bad:
        standing = "often disagrees with its labels"
    else:
        standing = "needs more labels"
    yield f"its judge {standing}: false passes {passes.count}/{passes.of}, false fails {fails.count}/{fails.of}"


def _notes_on_the_trials(version: Version, symptoms: Symptoms, aided: _Trials, unaided: _Trials) -> Iterator[str]:
    conclusion = diagnose(symptoms)
    if not any(fixture.in_delta for fixture in version.suite.fixtures):
        yield "no fixture tests its answers"
    elif symptoms.delta is None:
        yield "it has no trials without the skill"
    if symptoms.hindered:
        yield "some trials failed on the set-up"
    elif symptoms.delta and gain_interval(symptoms.delta)[1] < 0 and conclusion != "too_few_trials":
        yield "the model does better without it"
    if version.suite.skill.is_skill and not symptoms.loads.total and conclusion == "mend_body":
        yield "its trials do not show whether it loaded, so the description may be at fault"
    stand_ins = sorted(_skills_loaded(unaided) - _skills_loaded(aided))
    if stand_ins and conclusion == "not_needed":
        yield f"without it, {wording.names(stand_ins)} loaded in its place"


def _skills_loaded(trials: _Trials) -> set[str]:
    return {name for series in trials.values() for trial in series for name in trial.transcript.skills_loaded or ()}
