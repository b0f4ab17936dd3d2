"""The two requests to the model: for new tasks, and for edits. They start alike, so that a server reads that once."""

from collections.abc import Sequence

from skill_evals.agents.agent import Task
from skill_evals.domain.check_names import describe
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import one_line, shorten
from skill_evals.improve.method import EDITS, NEW_TASKS
from skill_evals.improve.weakness import Weakness

_FAILURES_SHOWN = 3
_OPENING = """\
An agent has these instructions.

<instructions>
{text}
</instructions>

{fault}
"""
_TASKS = """\
Write {count} new requests of the same kind as the above, in the same language, as real users would type them. \
Each is complete in itself, and has other facts than the above and than the others.{values}{taken}

Reply with {count} lines and nothing else. Each line is one JSON object:
{form}"""
_VALUES = ' In "value", put what the check must hold for that request in place of {value}.'
_DESCRIPTIONS = """\
The agent sees only the description when it decides whether to load the instructions. Propose {count} different \
descriptions that mend this. Each says in one or two sentences what the instructions do and when to use them. Keep \
what the present one covers, and do not copy the requests above.

Reply with {count} lines and nothing else. Each line is one JSON object:
{{"description": "..."}}"""
_EDITS = """\
Propose {count} different small edits of the instructions that mend this. Each is one or two sentences, and states a \
general rule. Do not copy the requests above or their expected answers.

Reply with {count} lines and nothing else. Each line is one JSON object, which adds a rule at the end:
{{"new": "..."}}
To replace a passage that is wrong, quote it exactly:
{{"old": "...", "new": "..."}}"""


def tasks_request(subject: Subject, weakness: Weakness, taken: Sequence[str] = (), *, with_values: bool) -> Task:
    """`taken` holds the prompts that an earlier reply gave."""
    values = _VALUES.format(value=f'"{one_line(str(weakness.check.value))}"') if with_values else ""
    form = '{"prompt": "...", "value": "..."}' if with_values else '{"prompt": "..."}'
    listed = "".join(f"\n- {one_line(prompt)}" for prompt in taken)
    ending = _TASKS.format(count=NEW_TASKS, values=values, taken=listed and f" These are taken:{listed}", form=form)
    return Task(f"{_opening(subject, weakness)}\n{ending}", plain=True)


def edits_request(subject: Subject, weakness: Weakness) -> Task:
    """It takes no new tasks, so the proposer cannot see them."""
    ending = (_DESCRIPTIONS if weakness.is_routing else _EDITS).format(count=EDITS)
    return Task(f"{_opening(subject, weakness)}\n{ending}", plain=True)


def _opening(subject: Subject, weakness: Weakness) -> str:
    if not weakness.is_routing:
        lines = [f"Its answers to these requests fail the check `{describe(weakness.check)}`."]
    elif weakness.check.value:
        lines = ["It should load them for these requests, and does not."]
    else:
        lines = ["It loads them for these requests, and should not."]
    for each, trial in list(weakness.failures.items())[:_FAILURES_SHOWN]:
        lines += ["", f"Request: {shorten(each.fixture.prompt, 2_000)}"]
        if not weakness.is_routing:
            lines.append(f"Answer: {shorten(trial.transcript.answer, 1_500)}")
            lines += [
                f"Fault: {one_line(one.reason, 400)}" for one in trial.failures if one.check == weakness.check.key
            ]
    return _OPENING.format(text=shorten(subject.text, 40_000).strip(), fault="\n".join(lines))
