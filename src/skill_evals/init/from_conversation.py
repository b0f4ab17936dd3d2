"""The use case `init --from`: a conversation that went wrong becomes a draft in the subject's suite."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import IO

from skill_evals.domain import limits
from skill_evals.domain.errors import Problems
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import free_name, literal, normalize, one_line, plural, printable
from skill_evals.drafts.replies import Draft, invoking, short_slug
from skill_evals.engine.appending import append_fixtures, own_file
from skill_evals.engine.project import Project
from skill_evals.files.tree import join
from skill_evals.fixtures.file import read_fixture_file
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.init.logs.reading import read_conversation
from skill_evals.init.logs.steps import Answered, Asked, Called, LoggedStep, Ran, Started, Used
from skill_evals.init.mock_drafts import draft_mocks
from skill_evals.redaction.redactor import Redactor, secrets_among

_ADVICE = "Drafted from a conversation. Add an assertion that fails on what went wrong, then remove `draft`."
_LONGEST_WORD = 15
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def add_draft(project: Project, subject: Subject, suite_name: str, heading: str, log: IO[bytes]) -> str:
    """Adds the draft to the subject's own file, else to a new one that starts with `heading`. Returns the suite."""
    suites = project.head.suites_of(subject)
    suite = next((each for each in suites if each.name == suite_name), next(iter(suites), None))
    if suite:
        suite_name = suite.name
    file = own_file(project, join("evals", suite_name))
    _require_readable(project, file)

    problems = Problems()
    steps = read_conversation(log, str(getattr(log, "name", "<stdin>")), problems)
    project.warn(map(str, problems))
    steps, later_turns = _first_turns(steps)
    scrub = _scrubber(project, steps)
    turns = [scrub(step.text).strip() or "***" for step in steps if isinstance(step, Asked)]
    ran = [step for step in steps if isinstance(step, Ran)]
    mocks = draft_mocks(ran, [step for step in steps if isinstance(step, Called)], scrub)

    draft = _draft(subject, turns, {fixture.name for fixture in suite.fixtures} if suite else ())
    if mocks.commands:
        draft["commands"] = mocks.commands
    if mocks.tools:
        draft["tools"] = mocks.tools
    draft["assertions"] = _assertions(subject, turns)
    (name,) = append_fixtures(project, file, [draft], comment=_comment(steps, scrub), heading=heading)

    tell = project.host.console.tell
    sizes = f"{plural(len(turns), 'turn')} and {plural(len(mocks.commands) + len(mocks.tools), 'mock')}"
    tell(Fact.of(Code.DRAFT_ADDED, name=name, file=file, sizes=sizes))
    if later_turns:
        tell(Fact.of(Code.TURNS_LEFT_OUT, limit=limits.USER_TURNS, count=later_turns))
    if left_out := [*mocks.left_out, *(step.tool for step in steps if isinstance(step, Used))]:
        tell(Fact.of(Code.CALLS_NOT_MOCKED, names=_listed(map(scrub, left_out))))
    if mocks.altered:
        tell(Fact.of(Code.MOCKS_ALTERED, names=_listed(mocks.altered)))
    tell(Fact.of(Code.LOG_MAY_BE_PRIVATE, file=file))
    return suite_name


def _require_readable(project: Project, file: str) -> None:
    """A fixture that cannot be read could have the name that the draft takes."""
    if project.tree.kind(file):
        problems = Problems()
        read_fixture_file(project.tree, file, ASSERTION_TYPES, problems)
        problems.raise_errors()


def _first_turns(steps: Sequence[LoggedStep]) -> tuple[list[LoggedStep], int]:
    """The steps of as many turns as a fixture may have, without empty messages, and the number of later turns."""
    kept = []
    turns = 0
    for step in steps:
        if isinstance(step, Asked | Answered) and not step.text.strip():
            continue
        if isinstance(step, Asked):
            turns += 1
        if turns <= limits.USER_TURNS:
            kept.append(step)
    return kept, max(turns - limits.USER_TURNS, 0)


def _scrubber(project: Project, steps: Iterable[LoggedStep]) -> Callable[[str], str]:
    folder = next((step.folder for step in steps if isinstance(step, Started)), "")
    redact = project.host.redact
    redact.add_headers(project.settings.headers)
    # Such a variable may also hold a mere setting, such as `KEY_STORE=database`.
    redact.add(value for value in secrets_among(project.environ, project.environ) if not _is_a_word(value))
    return partial(scrubbed, folder=folder, redact=redact)


def _is_a_word(value: str) -> bool:
    return value.isalpha() and len(value) < _LONGEST_WORD


def _draft(subject: Subject, turns: list[str], taken: Collection[str]) -> Draft:
    stem = short_slug(" ".join(turns[0].split()[:6])) or "conversation"
    name = free_name(stem, taken)
    turns = [invoking(subject, turns[0]), *turns[1:]]
    if len(turns) == 1:
        return {"name": name, "draft": True, "prompt": turns[0]}
    return {"name": name, "draft": True, "turns": turns}


def _assertions(subject: Subject, turns: Sequence[str]) -> list[Draft]:
    """Enough for the draft to run. Only its author knows what the agent should have done."""
    if subject.listed and not invocation_of(subject, turns[0]):
        return [{"type": "triggered", "value": True}]
    return [{"type": "min_length", "value": 1}]


def _comment(steps: Iterable[LoggedStep], scrub: Callable[[str], str]) -> str:
    answers = [step.text for step in steps if isinstance(step, Answered)]
    if not answers:
        return _ADVICE
    return f"{_ADVICE}\nThe last answer was: {one_line(scrub(answers[-1]), 300)}"


def _listed(names: Iterable[str]) -> str:
    return one_line(", ".join(map(literal, dict.fromkeys(names))), 300)


def scrubbed(text: str, folder: str, redact: Redactor) -> str:
    """The text with `***` for each secret, with paths that start from `folder`, and with nothing unprintable."""
    text = normalize(_TERMINAL_CODE.sub("", text))
    text = redact.after_scanning([text], wary=True)(text)
    if folder.strip("/"):
        own = rf"(?<![\w./-]){re.escape(folder)}"
        text = re.sub(own + r"[/\\](?=[\w.])", "", text)
        text = re.sub(own + r"(?![\w-]|\.\w)", ".", text)
    return printable(text).strip("\n").rstrip()
