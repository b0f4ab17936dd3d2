"""The result of `run`, as lines for a terminal or a log."""

from collections.abc import Iterator, Sequence

from click import style

from skill_evals.domain.result import FixtureResult, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.suite import Mode
from skill_evals.domain.text import plural
from skill_evals.domain.transcript import ToolUse, Transcript, Trial
from skill_evals.engine.suite_run import SuiteRun
from skill_evals.record.command import Recording
from skill_evals.render import conversations, money, remarks, wording
from skill_evals.render.escaping import defuse
from skill_evals.render.findings import breakdown_text, breakdowns
from skill_evals.render.obstacles import is_hindered, set_up_faults
from skill_evals.render.sentences import say, threshold
from skill_evals.render.terminal_layout import aligned, coloured, indented, plain, short_answer

_MODE_NAMES = {"with_skill": "With", "without_skill": "Without"}


def _status(answer: Trial | None) -> str:
    return coloured(answer.status, answer.status) if answer else "skip"


def _cell(skill: SkillResult, fixture: FixtureResult, mode: str) -> str:
    if any(check.fixture == fixture.name for check in skill.not_evaluated):
        return coloured("not evaluated", "not_evaluated")
    return _status(getattr(fixture, mode))


def _reasons(trial: Trial, mode: str = "") -> Iterator[str]:
    if trial.breakdown:
        yield f"    {mode}broke down: {breakdown_text(trial.breakdown)}"
    if trial.error:
        yield f"    {mode}{plain(trial.error, 700)}"
        return
    for failure in trial.failures:
        yield f"    {mode}{plain(str(failure), 700)}"


def _labelled(label: str, text: str) -> Iterator[str]:
    """A whole text, beside its label if it is one line."""
    if "\n" in text:
        yield f"    {label}:"
        yield from indented(text, 6)
    else:
        yield f"    {label}: {defuse(text) or '(empty)'}"


def _call_lines(tools: Sequence[ToolUse]) -> Iterator[str]:
    for tool in tools:
        yield from _labelled("called" if tool.succeeded else "called in vain", f"{tool.name} {tool.arguments}")
        if tool.commands:
            yield from _labelled("ran", conversations.commands_run(tool))


def _turn_lines(fixture: FixtureResult, transcript: Transcript) -> Iterator[str]:
    """A conversation in order, up to its last answer."""
    for exchange in conversations.exchanges(fixture, transcript):
        yield from _labelled(f"turn {exchange.number}", exchange.message)
        yield from _call_lines(exchange.tools)
        if exchange.number <= len(transcript.earlier_answers):
            yield from _labelled("answer", exchange.answer)


def _transcript_lines(fixture: FixtureResult, transcript: Transcript) -> Iterator[str]:
    if transcript.skills_loaded is not None:
        yield f"    skills loaded: {plain(conversations.skills_loaded(transcript))}"
    if fixture.follow_ups:
        yield from _turn_lines(fixture, transcript)
    else:
        yield from _call_lines(transcript.tools)
    for said in transcript.said:
        yield from _labelled("said", said)
    for path, text in transcript.files.items():
        if text is None:
            yield f"    deleted {plain(path)}"
        elif path in transcript.binary_files:
            yield f"    wrote {plain(path)}, a binary file"
        else:
            yield from _labelled(f"wrote {plain(path)}", text)
    yield from _labelled("answer (cut by the token cap)" if transcript.truncated else "answer", transcript.answer)


def _has_answer(trial: Trial) -> bool:
    """Of its later trials, a report keeps only the results."""
    return not (trial.sample and trial.sample.tallied)


def _trial_to_read(usual: Trial, trials: Sequence[Trial]) -> Trial:
    """The usual trial, or one that has an answer in its place, with the same status if there is any."""
    answered = [trial for trial in (usual, *trials) if _has_answer(trial)]
    return min(answered, key=lambda trial: trial.status != usual.status, default=usual)


def _whole_fixture(fixture: FixtureResult, run: SuiteRun, modes: Sequence[Mode], noun: str) -> Iterator[str]:
    if not fixture.follow_ups:
        yield from _labelled("prompt", fixture.prompt)
    for mode in modes:
        if usual := getattr(fixture, mode):
            trial = _trial_to_read(usual, run.evidence[fixture.name].trials[mode])
            heading = style(f"{_MODE_NAMES[mode]} the {noun}", bold=True)
            yield f"   {heading}: {_status(trial)}"
            if trial.sample:
                yield from _transcript_lines(fixture, trial.transcript)
            yield from _reasons(trial)
            yield from (f"    passed {plain(str(each), 700)}" for each in trial.judged_passes)
            if trial.status != usual.status:
                yield f"    Other trials {usual.status}, but their answers were not kept. Add `--fresh` for a new one."


def _failures_in_brief(fixture: FixtureResult, modes: Sequence[str], noun: str) -> Iterator[str]:
    first = getattr(fixture, modes[0])
    if first and first.status != "pass":
        yield from _reasons(first)
        if first.status == "fail" and _has_answer(first):
            yield short_answer(fixture, first)
    other = fixture.without_skill
    if other is None or other is first or not other.error:
        return
    if first is None or other.error != first.error:
        yield from _reasons(other, f"without the {noun}: ")


def run_lines(recording: Recording, width: int | None) -> Iterator[str]:
    """Each suite's fixtures and scores. A run that is narrowed to some fixtures shows their whole transcripts."""
    result, selection = recording.result, recording.selection
    modes, narrowed = selection.modes, bool(selection.fixtures)
    for run, skill in zip(recording.runs, result.skills, strict=True):
        yield style(plain(skill.label), bold=True) + f"  {plain(skill.provider)} {plain(skill.model)}"
        yield from (f"  {plain(line, 1000)}" for line in set_up_faults([skill]))
        rows = [["fixture", *(mode.replace("_", " ") for mode in modes), ""]]
        for fixture in skill.fixtures:
            judged = "model-judged" if fixture.model_judged else ""
            rows.append([plain(fixture.name, 60), *(_cell(skill, fixture, mode) for mode in modes), judged])
        header, *lines = aligned(rows, width, indent=2)
        yield header
        for fixture, line in zip(skill.fixtures, lines, strict=True):
            yield line
            if narrowed:
                yield from _whole_fixture(fixture, run, modes, wording.noun(skill))
            else:
                yield from _failures_in_brief(fixture, modes, wording.noun(skill))
        yield from _run_totals(skill, modes)
        yield from (f"  {plain(line)}" for line in _run_remarks(skill))
        yield ""
    below = [skill.label for skill in result.skills if _is_just_weak(skill)]
    if below and not (narrowed or selection.accepts_deltas):
        yield plain(f"Below the threshold: {wording.names(below, 10)}. {remarks.THRESHOLD_ADVICE}")
    yield plain(f"{wording.usage(result)}. {money.by_skill(result)}")


def _is_just_weak(skill: SkillResult) -> bool:
    """Whether the delta is below the threshold, with no fault of loading or of the set-up to explain it."""
    if skill.delta is None or skill.min_delta is None or remarks.does_not_load(skill) or is_hindered(skill):
        return False
    return skill.delta.value < skill.min_delta


def _mode_score(skill: SkillResult, mode: str) -> Score:
    decided = [fixture for fixture in skill.fixtures if fixture.outcome != "not_evaluated"]
    statuses = [trial.status for fixture in decided if (trial := getattr(fixture, mode))]
    return Score(statuses.count("pass"), statuses.count("pass") + statuses.count("fail"))


def _run_totals(skill: SkillResult, modes: Sequence[str]) -> Iterator[str]:
    if delta := skill.delta:
        scores = f"With the {wording.noun(skill)} {delta.with_skill}, without {delta.without_skill}"
        yield f"  {scores}. The threshold is {threshold(skill.min_delta)}."
        if skill.check_delta:
            yield f"  Checks passed: {wording.check_rates_text(skill)}."
    elif len(modes) == 1:
        yield f"  {_MODE_NAMES[modes[0]]} the {wording.noun(skill)} {wording.score(_mode_score(skill, modes[0]))}."


def _run_remarks(skill: SkillResult) -> Iterator[str]:
    if skill.not_evaluated:
        yield (
            f"{plural(len(skill.not_evaluated), 'check')} could not be evaluated, so `check` exits 3 for a change "
            "to this suite. Apply the fix above, or accept that with `skill-evals run --accept`."
        )
    yield from breakdowns(skill.fixtures, wording.noun(skill))
    if lost := [each for each in skill.having("failing", "flaky") if each.before]:
        yield "These passed in the last report, and now fail: " + wording.fixture_names(lost, 10)
    yield from remarks.of_a_recording(skill)
    if free := _free_passes(skill):
        yield f"These pass without the {wording.noun(skill)}, so they prove nothing about it: {wording.names(free, 10)}"


def unsaved_lines(recording: Recording) -> Iterator[str]:
    """Why `run` wrote no report of some suites."""
    if recording.halt:
        yield f"Could not evaluate: {recording.halt}. No report of an unfinished suite was written."
        return
    for skill in recording.result.skills:
        if skill.unevaluated:
            yield f"{skill.name}: no report was written. {say(skill.unevaluated)}"
    if recording.selection.fixtures:
        yield "No report was written, as --fixture narrowed the run."


def _free_passes(skill: SkillResult) -> list[str]:
    """The fixtures that pass without the skill, and without a twin in its place."""
    found = []
    for fixture in skill.fixtures:
        if fixture.without_skill and fixture.without_skill.status == "pass" and not fixture.twins:
            found.append(fixture.name)
    return found
