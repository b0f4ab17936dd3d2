"""The contract between an assertion type, the loader that reads it and the grader that runs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from skill_evals.domain.suite import Assertion, Fixture
from skill_evals.domain.transcript import Finding, Transcript


class Judge(Protocol):
    """Decides whether an answer meets a written criterion."""

    def __call__(self, check: Assertion, fixture: Fixture, transcript: Transcript) -> Finding: ...


@dataclass(frozen=True)
class Observation:
    """What an assertion looks at. `text` is its scope of the answer; `cut` says that more was to come."""

    text: str
    cut: bool
    transcript: Transcript
    fixture: Fixture
    skill: str
    judge: Judge


def count_finding(assertion: Assertion, count: int, *, more_to_come: bool, reason: str) -> Finding:
    """Whether a count lies within the assertion's bounds."""
    if assertion.at_most is not None and count > assertion.at_most:
        return Finding(passed=False, reason=reason)
    enough = count >= assertion.at_least
    settled = enough and assertion.at_most is None
    return Finding.unless(undecided=more_to_come and not settled, passed=enough, reason=reason)


ValueKind = Literal["text", "count", "boolean", "pattern", "schema", "path", "steps"]


@dataclass(frozen=True)
class AssertionKey:
    """A YAML key of an assertion. Its first spelling is the documented one."""

    spellings: tuple[str, ...]
    kind: ValueKind
    field: str = "value"
    required: bool = True


@dataclass(frozen=True)
class AssertionType:
    """One row of the table of assertion types: its check, the keys that it reads and the options that it takes."""

    check: Callable[[Assertion, Observation], Finding]
    keys: tuple[AssertionKey, ...]
    options: tuple[str, ...] = ()
    model_judged: bool = False
    # It looks at the workspace as the last turn left it, so it takes no `turn`.
    at_end: bool = False


AssertionTypes = Mapping[str, AssertionType]
