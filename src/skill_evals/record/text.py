"""The result of `run`, as lines for a terminal or a log."""

from collections.abc import Iterator, Sequence

from click import style

from skill_evals.domain.result import FixtureResult, Result, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.text import plural
from skill_evals.domain.transcript import ToolUse, Transcript, Trial
from skill_evals.models.prices import Prices
from skill_evals.record.command import Recording, Selection
from skill_evals.render import conversations, money, remarks, wording
from skill_evals.render.escaping import defuse
from skill_evals.render.findings import breakdown_text, breakdowns
from skill_evals.render.obstacles import is_hindered, set_up_faults
from skill_evals.render.sentences import say, threshold
from skill_evals.render.terminal_layout import coloured, columns, indented, plain, short_answer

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


def _whole_fixture(fixture: FixtureResult, modes: Sequence[str], noun: str) -> Iterator[str]:
    if not fixture.follow_ups:
        yield from _labelled("prompt", fixture.prompt)
    for mode in modes:
        if trial := getattr(fixture, mode):
            heading = style(f"{_MODE_NAMES[mode]} the {noun}", bold=True)
            yield f"   {heading}: {_status(trial)}"
            if trial.sample:
                yield from _transcript_lines(fixture, trial.transcript)
            yield from _reasons(trial)


def _failures_in_brief(fixture: FixtureResult, modes: Sequence[str], noun: str) -> Iterator[str]:
    first = getattr(fixture, modes[0])
    if first and first.status != "pass":
        yield from _reasons(first)
        if first.status == "fail":
            yield short_answer(fixture, first)
    other = fixture.without_skill
    if other is None or other is first or not other.error:
        return
    if first is None or other.error != first.error:
        yield from _reasons(other, f"without the {noun}: ")


def run_lines(result: Result, selection: Selection, *, prices: Prices | None = None, url: str = "") -> Iterator[str]:
    """The scores of `run`. One that is narrowed to some fixtures shows their whole transcripts.

    With `prices`, and the `url` of the service, the ranking says in dollars what each skill adds to a request.
    """
    modes, narrowed = selection.modes, bool(selection.fixtures)
    for skill in result.skills:
        yield style(plain(skill.label), bold=True) + f"  {plain(skill.provider)} {plain(skill.model)}"
        yield from (f"  {plain(line, 1000)}" for line in set_up_faults([skill]))
        rows = [["fixture", *(mode.replace("_", " ") for mode in modes), ""]]
        for fixture in skill.fixtures:
            judged = "model-judged" if fixture.model_judged else ""
            rows.append([plain(fixture.name, 60), *(_cell(skill, fixture, mode) for mode in modes), judged])
        header, *lines = columns(rows, None)
        yield f"  {header}"
        for fixture, line in zip(skill.fixtures, lines, strict=True):
            yield f"  {line}"
            if narrowed:
                yield from _whole_fixture(fixture, modes, wording.noun(skill))
            else:
                yield from _failures_in_brief(fixture, modes, wording.noun(skill))
        yield from _run_totals(skill, selection)
        yield from (f"  {plain(line)}" for line in _run_remarks(skill))
        yield ""
    if len(result.skills) > 1:
        yield from _ranking(result, prices, url)
        yield ""
    yield wording.usage(result) + "."


def _mode_score(skill: SkillResult, mode: str) -> Score:
    if skill.delta:
        return skill.delta.with_skill if mode == "with_skill" else skill.delta.without_skill
    decided = [fixture for fixture in skill.fixtures if fixture.outcome != "not_evaluated"]
    statuses = [trial.status for fixture in decided if (trial := getattr(fixture, mode))]
    return Score(statuses.count("pass"), statuses.count("pass") + statuses.count("fail"))


def _run_totals(skill: SkillResult, selection: Selection) -> Iterator[str]:
    modes, narrowed = selection.modes, bool(selection.fixtures)
    if delta := skill.delta:
        yield (
            f"  With the {wording.noun(skill)} {delta.with_skill}, without {delta.without_skill}: "
            f"delta {style(wording.delta_text(delta), bold=True)}, threshold {threshold(skill.min_delta)}."
        )
        if skill.check_delta:
            yield f"  Checks passed: {wording.check_rates_text(skill)}."
        below = skill.min_delta is not None and delta.value < skill.min_delta
        if below and not (narrowed or selection.accepts_deltas or remarks.does_not_load(skill) or is_hindered(skill)):
            yield f"  That is below the threshold. {remarks.THRESHOLD_ADVICE}"
    elif len(modes) == 1:
        yield f"  {_MODE_NAMES[modes[0]]} the {wording.noun(skill)} {wording.score(_mode_score(skill, modes[0]))}."
    elif not (narrowed or skill.unevaluated or skill.not_evaluated):
        yield "  No delta: every fixture tests routing alone."


def _run_remarks(skill: SkillResult) -> Iterator[str]:
    if skill.loads.passed < skill.loads.total:
        yield f"The skill loaded in {skill.loads.passed} of {plural(skill.loads.total, 'trial')}."
    if remarks.does_not_load(skill):
        yield remarks.LOADING_ADVICE
    if skill.not_evaluated:
        yield (
            f"{plural(len(skill.not_evaluated), 'check')} could not be evaluated, so `check` exits 3 for a change "
            "to this suite. Apply the fix above, or accept that with `skill-evals run --accept`."
        )
    yield from breakdowns(skill.fixtures, wording.noun(skill))
    if lost := [each for each in skill.having("failing", "flaky") if each.before]:
        yield "These passed in the last report, and now fail: " + wording.fixture_names(lost, 10)
    yield from remarks.of_a_recording(skill)
    if free := remarks.free_passes(skill):
        yield f"These pass without the {wording.noun(skill)}, so they prove nothing about it: {wording.names(free, 10)}"


def _by_delta(skill: SkillResult) -> tuple[float, str]:
    if skill.delta is None:
        return float("inf"), skill.label
    return -skill.delta.value, skill.label


def _ranking(result: Result, prices: Prices | None, url: str) -> list[str]:
    header = ["suite", "with", "without", "delta", "checks passed", "loaded", "context tokens"]
    header += ["adds to a request", money.column(result)]
    rows = [
        [
            plain(skill.label, 60),
            wording.score(_mode_score(skill, "with_skill")),
            wording.score(_mode_score(skill, "without_skill")),
            wording.delta_text(skill.delta),
            wording.check_rates_text(skill),
            wording.percent(skill.loads),
            wording.context_text(skill),
            money.added_to_a_request(skill, prices, url),
            money.skill_cost(result, skill),
        ]
        for skill in sorted(result.skills, key=_by_delta)
    ]
    return columns(wording.without_empty_columns(header, rows), None)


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
