"""Results as lines for a terminal or a log."""

from collections.abc import Iterator, Sequence

from click import style, unstyle

from skill_evals.core.result import FixtureResult, HistoryPoint, Result, Score, SkillResult
from skill_evals.core.text import one_line, plural
from skill_evals.core.transcript import ToolUse, Transcript, Trial
from skill_evals.models.prices import Prices
from skill_evals.pipeline.record import Recording
from skill_evals.reports import causes, conversations, headline, money, remarks, wording
from skill_evals.reports.diffs import answer_diff, calls_diff, has_same_answer, hunk_diff
from skill_evals.reports.escaping import defuse
from skill_evals.reports.findings import acceptance, breakdown_text, breakdowns, findings
from skill_evals.reports.sentences import say, threshold
from skill_evals.reports.stopped import stopped_lines, waiting_sentence

_COLOURS = {"pass": "green", "fail": "red", "error": "yellow", "not_evaluated": "yellow"}
_BAR_WIDTH = 20
_DIFF_CHARACTERS = 1200
_HUNKS_SHOWN, _HUNK_LINES = 4, 12
_DIFF_COLOURS = {"-": "fail", "+": "pass"}
_MODE_NAMES = {"with_skill": "With", "without_skill": "Without"}


def _plain(text: str, limit: int = 2000) -> str:
    return defuse(one_line(text, limit))


def _coloured(text: str, status: str) -> str:
    return style(text, fg=_COLOURS[status]) if status in _COLOURS else text


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(cell + " " * (width - len(unstyle(cell))) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]
    return [style(lines[0], dim=True), *lines[1:]]


def _status(answer: Trial | None) -> str:
    return _coloured(answer.status, answer.status) if answer else "skip"


def _indented(text: str, depth: int) -> Iterator[str]:
    for line in defuse(text).split("\n"):
        yield " " * depth + line


def _reasons(trial: Trial, mode: str = "") -> Iterator[str]:
    if trial.breakdown:
        yield f"    {mode}broke down: {breakdown_text(trial.breakdown)}"
    if trial.error:
        yield f"    {mode}{_plain(trial.error, 700)}"
        return
    for failure in trial.failures:
        yield f"    {mode}{_plain(str(failure), 700)}"


def _short_answer(fixture: FixtureResult, trial: Trial, label: str = "answer") -> str:
    answer = conversations.answer_to_show(fixture, trial.transcript)
    return style(f"    {label}{conversations.turn_label(fixture)}: {_plain(answer, 300) or '(empty)'}", dim=True)


def _labelled(label: str, text: str) -> Iterator[str]:
    """A whole text, beside its label if it is one line."""
    if "\n" in text:
        yield f"    {label}:"
        yield from _indented(text, 6)
    else:
        yield f"    {label}: {defuse(text) or '(empty)'}"


def _call_lines(tools: Sequence[ToolUse]) -> Iterator[str]:
    for tool in tools:
        yield from _labelled("called" if tool.succeeded else "called in vain", f"{tool.name} {tool.arguments}")


def _turn_lines(fixture: FixtureResult, transcript: Transcript) -> Iterator[str]:
    """A conversation in order, up to its last answer."""
    for exchange in conversations.exchanges(fixture, transcript):
        yield from _labelled(f"turn {exchange.number}", exchange.message)
        yield from _call_lines(exchange.tools)
        if exchange.number <= len(transcript.earlier_answers):
            yield from _labelled("answer", exchange.answer)


def _transcript_lines(fixture: FixtureResult, transcript: Transcript) -> Iterator[str]:
    if transcript.skills_loaded is not None:
        yield f"    skills loaded: {_plain(conversations.skills_loaded(transcript))}"
    if fixture.follow_ups:
        yield from _turn_lines(fixture, transcript)
    else:
        yield from _call_lines(transcript.tools)
    for said in transcript.said:
        yield from _labelled("said", said)
    for path, text in transcript.files.items():
        if text is None:
            yield f"    deleted {_plain(path)}"
        elif path in transcript.binary_files:
            yield f"    wrote {_plain(path)}, a binary file"
        else:
            yield from _labelled(f"wrote {_plain(path)}", text)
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
            yield _short_answer(fixture, first)
    other = fixture.without_skill
    if other is None or other is first or not other.error:
        return
    if first is None or other.error != first.error:
        yield from _reasons(other, f"without the {noun}: ")


def run_lines(
    result: Result, modes: Sequence[str], *, narrowed: bool, prices: Prices | None = None, url: str = ""
) -> Iterator[str]:
    """The scores of `run`. One that is `narrowed` to some fixtures shows their whole transcripts.

    With `prices`, and the `url` of the service, the ranking says in dollars what each skill adds to a request.
    """
    for skill in result.skills:
        yield style(_plain(skill.label), bold=True) + f"  {_plain(skill.provider)} {_plain(skill.model)}"
        rows = [["fixture", *(mode.replace("_", " ") for mode in modes), ""]]
        for fixture in skill.fixtures:
            judged = "model-judged" if fixture.model_judged else ""
            rows.append([_plain(fixture.name, 60), *(_status(getattr(fixture, mode)) for mode in modes), judged])
        header, *lines = _columns(rows)
        yield f"  {header}"
        for fixture, line in zip(skill.fixtures, lines, strict=True):
            yield f"  {line}"
            if narrowed:
                yield from _whole_fixture(fixture, modes, wording.noun(skill))
            else:
                yield from _failures_in_brief(fixture, modes, wording.noun(skill))
        yield from _run_totals(skill, modes, narrowed=narrowed)
        yield from (f"  {_plain(line)}" for line in _run_remarks(skill))
        yield ""
    if len(result.skills) > 1:
        yield from _ranking(result, prices, url)
        yield ""
    yield wording.usage(result) + "."


def _mode_score(skill: SkillResult, mode: str) -> Score:
    if skill.delta:
        return skill.delta.with_skill if mode == "with_skill" else skill.delta.without_skill
    statuses = [trial.status for fixture in skill.fixtures if (trial := getattr(fixture, mode))]
    return Score(statuses.count("pass"), statuses.count("pass") + statuses.count("fail"))


def _run_totals(skill: SkillResult, modes: Sequence[str], *, narrowed: bool) -> Iterator[str]:
    if delta := skill.delta:
        yield (
            f"  With the {wording.noun(skill)} {delta.with_skill}, without {delta.without_skill}: "
            f"delta {style(wording.delta_text(delta), bold=True)}, threshold {threshold(skill.min_delta)}."
        )
        if skill.check_delta:
            yield f"  Checks passed: {wording.check_rates_text(skill)}."
        below = skill.min_delta is not None and delta.value < skill.min_delta
        if below and not narrowed and not remarks.does_not_load(skill):
            line, noun = remarks.adoption_line(skill), wording.noun(skill)
            yield f"  That is below the threshold. Improve the {noun}, or put `{line}` in the suite's fixtures.yml."
    elif len(modes) == 1:
        yield f"  {_MODE_NAMES[modes[0]]} the {wording.noun(skill)} {wording.score(_mode_score(skill, modes[0]))}."
    elif not (narrowed or skill.unevaluated):
        yield "  No delta: every fixture tests routing alone."


def _run_remarks(skill: SkillResult) -> Iterator[str]:
    if skill.loads.passed < skill.loads.total:
        yield f"The skill loaded in {skill.loads.passed} of {plural(skill.loads.total, 'trial')}."
    if remarks.does_not_load(skill):
        yield remarks.LOADING_ADVICE
    if skill.having("failing", "flaky"):
        yield from map(_plain, remarks.shell_advice(skill))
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
            _plain(skill.label, 60),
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
    return _columns(wording.without_empty_columns(header, rows))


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


def _findings(skill: SkillResult, fixture: FixtureResult) -> Iterator[str]:
    heading = f"  {fixture.outcome.replace('_', ' ')}: {_plain(fixture.name)}"
    if counts := wording.trial_counts(fixture):
        heading += f" ({counts})"
    yield heading
    for finding in findings(fixture):
        yield f"    {_plain(str(finding), 700)}"
    if diff := answer_diff(fixture, _DIFF_CHARACTERS):
        if fixture.follow_ups:
            yield f"    answer{conversations.turn_label(fixture)}:"
        yield from _indented(diff, 4)
    elif fixture.with_skill and has_same_answer(fixture):
        if calls := calls_diff(fixture, _DIFF_CHARACTERS):
            yield "    tool calls:"
            yield from _indented(calls, 4)
        yield _short_answer(fixture, fixture.with_skill, "unchanged answer")
    else:
        if fixture.before and fixture.outcome == "regressed":
            yield _short_answer(fixture, fixture.before, "before")
        if fixture.with_skill:
            yield _short_answer(fixture, fixture.with_skill)
    if accepting := acceptance(skill, fixture):
        yield f"    {_plain(accepting.where)}"
        yield from _indented(accepting.yaml, 6)


def _verdict_table(result: Result, skills: Sequence[SkillResult]) -> list[str]:
    header = ["suite", "verdict", "with", "without", "delta", "checks passed", "change from base", money.column(result)]
    rows = [
        [
            _plain(skill.label, 60),
            _coloured(skill.verdict.replace("_", " "), skill.verdict),
            wording.with_skill_text(skill),
            wording.without_skill_text(skill),
            wording.delta_text(skill.delta),
            wording.check_rates_text(skill),
            wording.change_text(skill),
            money.skill_cost(result, skill),
        ]
        for skill in skills
    ]
    return _columns(wording.without_empty_columns(header, rows))


def _suite_lines(skill: SkillResult) -> Iterator[str]:
    heading = style(_plain(skill.label), bold=True)
    if skill.baseline:
        heading += f"  baseline {_plain(skill.baseline)}"
    yield heading
    shown = skill.having("regressed", "drifted")
    if not shown and skill.verdict == "fail":
        shown = skill.having("flaky", "failing")
    for fixture in shown:
        yield from _findings(skill, fixture)
    yield from (f"  {_plain(line)}" for line in (*remarks.advice(skill), *remarks.remarks(skill)))


def _culprit_lines(culprit: causes.Culprit, *, names_suites: bool) -> Iterator[str]:
    yield f"{style(_plain(culprit.title), bold=True)} {_plain(culprit.evidence)}"
    for hunk in culprit.hunks[:_HUNKS_SHOWN]:
        if len(culprit.hunks) > 1:
            yield f"  {_plain(causes.place(hunk))}:"
        for line in defuse(hunk_diff(hunk, _HUNK_LINES)).splitlines():
            yield "    " + _coloured(line, _DIFF_COLOURS.get(line[:1], ""))
    header, rows = culprit.table(names_suites=names_suites)
    table = [[heading.lower() for heading in header], *([_plain(cell, 60) for cell in row] for row in rows)]
    yield from (f"  {line}" for line in _columns(table))


def _cause_lines(skills: Sequence[SkillResult]) -> Iterator[str]:
    for culprit in causes.culprits(skills):
        yield ""
        yield from _culprit_lines(culprit, names_suites=len(skills) > 1)
    if undoing := causes.how_to_revert(skills):
        yield _plain(undoing)


def check_lines(result: Result) -> Iterator[str]:
    skills = headline.by_importance(result.skills)
    if skills:
        yield from _verdict_table(result, skills)
    yield from map(_plain, remarks.profile_comparisons(skills))
    for skill in skills:
        yield ""
        yield from _suite_lines(skill)
    yield ""
    yield from (f"Loosened: {_plain(say(line))}" for line in result.loosened)
    if deferred := wording.deferred_routing(result):
        yield deferred
    if result.left_out:
        yield _plain(f"Left out, as unchanged from the base: {wording.names(result.left_out, 10)}.")
    yield from (_plain(line, 1000) for line in stopped_lines(result))
    if waiting := waiting_sentence(result):
        yield _plain(waiting, 1000)
    if result.untested:
        yield _plain(f"No suite tests {wording.names(result.untested, 10)}.")
    if result.base:
        yield _plain(f"Compared with commit {result.base[:12]}; --base chooses another.")
    yield wording.usage(result) + "."
    yield style(headline.title(result), fg=_COLOURS[result.verdict], bold=True)
    yield from (_plain(reason) for reason in headline.reasons(result))
    yield from _cause_lines(skills)
    if missable := headline.missable_loss(result):
        yield _plain(missable)


def history_lines(suite: str, history: Sequence[HistoryPoint]) -> Iterator[str]:
    yield style(_plain(suite), bold=True) + f"  {plural(len(history), 'run')}"
    rows = [["date", "model", "with", "without", "delta", "█ without, ▒ gained with the skill"]]
    for point in history:
        high, low = (round(each.rate * _BAR_WIDTH) if each else 0 for each in (point.with_skill, point.without_skill))
        rows.append(
            [
                _plain(point.date) or "undated",
                _plain(point.model, 40),
                wording.score(point.with_skill),
                wording.score(point.without_skill),
                "–" if point.delta is None else f"{wording.points(point.delta)} points",
                ("█" * low).ljust(high, "▒").ljust(_BAR_WIDTH, "·"),
            ]
        )
    if history:
        yield from (f"  {line}" for line in _columns(rows))
