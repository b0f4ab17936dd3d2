"""What a check is called, in files and in reports."""

from skill_evals.domain.assertion_types import AssertionTypes
from skill_evals.domain.suite import Assertion, Step
from skill_evals.domain.text import quoted


def name_of(assertion: Assertion, types: AssertionTypes) -> str:
    """What people know a check by: its `name`, else a judge's criterion, else the assertion itself."""
    if assertion.name:
        return assertion.name
    if types[assertion.type].model_judged:
        return str(assertion.value)
    return describe(assertion)


def describe(assertion: Assertion) -> str:
    """The assertion on one line, much as it was written."""
    parts = [assertion.type, assertion.path]
    if not isinstance(assertion.value, str):
        parts.append(str(assertion.value).lower())
    elif assertion.value:
        parts.append(quoted(assertion.value, 200))
    if assertion.steps:
        parts.append(", ".join(map(describe_step, assertion.steps)))
    if assertion.arguments:
        parts.append(f"with {quoted(assertion.arguments)}")
    parts += [f"with {name} {quoted(pattern)}" for name, pattern in assertion.argument_patterns]
    if assertion.at_least != 1:
        parts.append(f"min {assertion.at_least}")
    if assertion.at_most is not None:
        parts.append(f"max {assertion.at_most}")
    if assertion.scope != "answer":
        parts.append(f"in {assertion.scope}")
    if assertion.turn:
        parts.append(f"at turn {assertion.turn}")
    return " ".join(filter(None, parts))


def describe_step(step: Step) -> str:
    if step.arguments:
        return f"{quoted(step.tool)} with {quoted(step.arguments)}"
    return quoted(step.tool)
