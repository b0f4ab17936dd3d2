"""What `review` prints: a question, the end of a session, and a judge's score."""

import json
from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor
from typing import Any

from click import style

from skill_evals.domain.text import plural, quoted
from skill_evals.engine.judge_scores import Judged, JudgeScore
from skill_evals.render.escaping import defuse, json_for_a_log
from skill_evals.render.terminal_layout import plain
from skill_evals.review.questions import Question
from skill_evals.review.scoring import SuiteScore
from skill_evals.review.session import SuiteReview
from skill_evals.stats.error_rates import GOOD_RATE, ErrorRate

KEYS = "Does the answer meet the criterion? [y]es, [n]o, [s]kip, [q]uit"
NO_JUDGE = "No check here is decided by a judge, so there is nothing to review."


def question_lines(suite: SuiteReview, question: Question) -> list[str]:
    """All that the judge saw, and nothing of its verdict or of the mode."""
    data = json.loads(question.evidence)
    labelled = suite.queue.yes + suite.queue.no
    lines = ["", style(plain(f"{suite.name}: {labelled:,} labelled, {len(suite.queue):,} left"), bold=True)]
    for path, text in data.get("input_files", {}).items():
        lines += _part(f"Input file {path}", text)
    for turn in (*data.get("earlier_turns", ()), data):
        lines += _part("Prompt", turn["request"])
        for call in turn.get("tool_calls_of_the_assistant_in_order", ()):
            lines += _call_lines(call)
        lines += _part("Answer", turn["answer"])
    for path, text in data.get("files_written", {}).items():
        lines += _part(f"Deleted {path}", "") if text is None else _part(f"Wrote {path}", text)
    if "expected_output" in data:
        lines += _part("Expected output", data["expected_output"])
    return lines + _part("Criterion", question.criterion)


def _call_lines(call: Mapping[str, Any]) -> list[str]:
    lines = _part(f"{'Failed call' if call.get('failed') else 'Call'} of {call['tool']}", call.get("input", ""))
    if commands := call.get("commands_that_ran") or call.get("some_of_the_commands_that_ran"):
        lines += _part("Commands that ran", "\n".join(commands))
    if "result" in call:
        lines += _part("Result", call["result"])
    return lines


def _part(title: str, text: str) -> list[str]:
    """The bar keeps an answer from passing its own lines off as ours."""
    return [style(plain(title), bold=True), *(f"  | {line}".rstrip() for line in defuse(text).rstrip().split("\n"))]


def closing_lines(suites: Sequence[SuiteReview]) -> Iterator[str]:
    for suite in suites:
        queue = suite.queue
        if not suite.has_answers:
            yield plain(f"{suite.name}: no answer is on record. Run `skill-evals run {suite.name}` first.")
            continue
        saved = f"{plural(suite.added, 'label')} saved to {suite.file}" if suite.added else "no new label"
        yield plain(
            f"{suite.name}: {saved}. It has {queue.yes:,} yes and {queue.no:,} no, and {len(queue):,} left to ask."
        )
    if any(suite.queue.yes + suite.queue.no for suite in suites):
        yield "`skill-evals review --score` shows how the judge does on them."


def score_lines(suite: SuiteScore) -> list[str]:
    score = suite.score
    if not score.judged:
        return [plain(f"{suite.name}: no labels, so its judge is unchecked. Run `skill-evals review {suite.name}`.")]
    lines = [
        style(plain(f"{suite.name}: the judge {suite.judge} on {plural(len(score.judged), 'label')}"), bold=True),
        f"  False passes  {_counted(score.false_passes, 'no')}",
        f"  False fails   {_counted(score.false_fails, 'yes')}",
        *(f"  {sentence}" for sentence in _conclusions(score)),
    ]
    for each in score.disagreements:
        lines += ["", *_disagreement_lines(each)]
    return lines


def _counted(rate: ErrorRate, reply: str) -> str:
    if not rate.of:
        return f"unknown: the judge has decided no answer labelled {reply}"
    return f"{rate.count:,} of {plural(rate.of, 'answer')} labelled {reply}; at most {ceil(rate.at_most * 100)}%"


def _conclusions(score: JudgeScore) -> Iterator[str]:
    if score.is_good:
        yield f"The judge is good on these labels: both rates are under {GOOD_RATE:.0%}, with 95% confidence."
    kinds = (("passes", "bad", "no", score.false_passes), ("fails", "good", "yes", score.false_fails))
    for verb, quality, reply, rate in kinds:
        if rate.is_good:
            continue
        if rate.looks_bad:
            least = floor(rate.at_least * 100)
            share = f"at least {least}% of {quality} answers" if least else f"some {quality} answers"
            yield f"The judge {verb} {share}. If the labels below are right, try another `--judge-model` or criterion."
        elif not score.undecided:
            yield (
                f"The labels are too few to show that it {verb} under {GOOD_RATE:.0%} of {quality} answers. "
                f"That takes {rate.more_needed():,} more labelled {reply}, if it gets them all right."
            )
    if score.undecided:
        yield plain(f"It gave no verdict on {plural(len(score.undecided), 'label')}: {score.undecided[0].reason}")


def _disagreement_lines(judged: Judged) -> list[str]:
    label = judged.label
    kind = "False pass" if judged.passed else "False fail"
    return [
        "  " + plain(f"{kind} at {label.file}:{label.line}"),
        "    " + plain(f"Criterion: {label.criterion}"),
        "    " + plain(f"Answer: {quoted(label.answer, 200)}"),
        "    " + plain(f"The judge says: {judged.reason}"),
    ]


def dump_scores(suites: Sequence[SuiteScore], calls: int) -> str:
    skills = [
        {
            "name": suite.name,
            "judge": suite.judge,
            "labels": len(suite.score.judged),
            "good": suite.score.is_good,
            "false_passes": _rate_data(suite.score.false_passes),
            "false_fails": _rate_data(suite.score.false_fails),
            "disagreements": [_judged_data(each) for each in suite.score.disagreements],
            "undecided": [_judged_data(each) for each in suite.score.undecided],
        }
        for suite in suites
    ]
    return json_for_a_log({"skills": skills, "calls": calls})


def _rate_data(rate: ErrorRate) -> dict[str, float]:
    return {"count": rate.count, "of": rate.of, "at_most": round(rate.at_most, 4), "at_least": round(rate.at_least, 4)}


def _judged_data(judged: Judged) -> dict[str, object]:
    label = judged.label
    return {
        "file": label.file,
        "line": label.line,
        "criterion": label.criterion,
        "prompt": label.turns[-1],
        "answer": label.answer,
        "meets": label.meets,
        "reason": judged.reason,
    }
