"""Assertions on what the agent did: skills, tools and files."""

import json

from skill_evals.core.checks import Finding, Observation
from skill_evals.core.errors import TrialError
from skill_evals.core.suite import Assertion
from skill_evals.files.encoding import readable


def triggered(assertion: Assertion, seen: Observation) -> Finding:
    loaded = seen.transcript.skills_loaded
    if loaded is None:
        raise TrialError(
            "`triggered` needs to know which skills loaded, and the command did not say. "
            'Have it print {"answer": "...", "skills_loaded": [...]}'
        )
    if seen.skill in loaded:
        return Finding(bool(assertion.value), "the skill was loaded")
    instead = f"; the agent loaded {', '.join(loaded)}" if loaded else ""
    return Finding(None if seen.transcript.routing_open else not assertion.value, f"the skill was not loaded{instead}")


def tool_called(assertion: Assertion, seen: Observation) -> Finding:
    if seen.transcript.tools_unknown:
        raise TrialError('the command did not say which tools it called. Have it print "tools_called": [...] too')
    uses = [use for use in seen.transcript.tools if use.succeeded]
    named = [use for use in uses if use.name.casefold() == str(assertion.value).casefold()]
    # Arguments are stored as JSON, where a quote or a line break is escaped.
    spellings = (assertion.arguments, json.dumps(assertion.arguments, ensure_ascii=False)[1:-1])
    found = any(spelling in use.arguments for use in named for spelling in spellings)
    called = "it with other arguments" if named else ", ".join(dict.fromkeys(use.name for use in uses)) or "no tool"
    return Finding(found or (None if seen.transcript.routing_open else False), f"the agent called {called}")


def _file(assertion: Assertion, seen: Observation) -> str | None:
    if assertion.path in seen.transcript.files:
        return seen.transcript.files[assertion.path]
    data = {**seen.fixture.files, **seen.fixture.staged}.get(assertion.path)
    return None if data is None else readable(data) or ""


def file_exists(assertion: Assertion, seen: Observation) -> Finding:
    return Finding(None if seen.transcript.routing_open else _file(assertion, seen) is not None, "no such file")


def file_contains(assertion: Assertion, seen: Observation) -> Finding:
    text, expected = _file(assertion, seen), str(assertion.value)
    if text is None or seen.transcript.routing_open:
        return file_exists(assertion, seen)
    found = expected.casefold() in text.casefold() if assertion.ignore_case else expected in text
    return Finding(found, "not found in the file")
