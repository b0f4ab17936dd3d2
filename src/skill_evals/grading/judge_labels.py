"""Asks a judge about a labelled answer, as a run would."""

import json
from collections.abc import Callable, Sequence

from skill_evals.domain.labels import Label
from skill_evals.domain.suite import Fixture
from skill_evals.domain.transcript import Finding, ToolUse, Transcript
from skill_evals.fixtures.labels import labelled_check
from skill_evals.grading.judge import Ask, Asking


def ask_about(label: Label, fixtures: Sequence[Fixture], ask: Ask, redact: Callable[[str], str]) -> dict[str, Finding]:
    """The judge's verdicts on a label's evidence, by criterion. The judge is not told what the label says.

    A run asks about all the criteria of an answer at once, so the reply may decide those of other labels too.
    """
    criteria = _asked_together(label, fixtures)
    asking = Asking(ask, label.evidence, _written(label), redact)
    if verdicts := asking.all_verdicts(criteria):
        return dict(zip(criteria, verdicts, strict=True))
    return {label.criterion: asking.one_verdict(label.criterion)}


def _asked_together(label: Label, fixtures: Sequence[Fixture]) -> list[str]:
    found = labelled_check(label, fixtures)
    if found is None:
        return [label.criterion]
    fixture, labelled = found
    criteria = [
        label.criterion if check is labelled else str(check.value)
        for check in fixture.assertions
        if check.type == "judge"
        and fixture.turn_of(check) == fixture.turn_of(labelled)
        and check.expected == labelled.expected
    ]
    return list(dict.fromkeys(criteria))


def _written(label: Label) -> Transcript:
    """What the agent wrote, so that a verdict which the judge copied from it does not count."""
    data = json.loads(label.evidence)
    earlier = data.get("earlier_turns", [])
    calls = [call for turn in (*earlier, data) for call in turn.get("tool_calls_of_the_assistant_in_order", ())]
    return Transcript(
        data["answer"],
        earlier_answers=tuple(turn["answer"] for turn in earlier),
        files=data.get("files_written", {}),
        tools=tuple(ToolUse(call["tool"], call.get("input", ""), result=call.get("result", "")) for call in calls),
    )
