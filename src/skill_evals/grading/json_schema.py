"""The `json_schema` assertion."""

import json
import time
from collections.abc import Callable, Iterator
from typing import Any

from skill_evals.domain import limits
from skill_evals.domain.assertion_types import Observation
from skill_evals.domain.errors import TrialError
from skill_evals.domain.patterns import compile_pattern, search
from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import one_line
from skill_evals.domain.transcript import Finding


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def json_schema(assertion: Assertion, seen: Observation) -> Finding:
    if seen.cut:
        return Finding(passed=None)
    try:
        document = json.loads(seen.text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        return Finding(passed=False, reason=f"not JSON: {one_line(str(error), 80)}")
    try:
        validator = _validator(json.loads(str(assertion.value)))
        first = next(validator.iter_errors(document), None)
    except TrialError:
        raise
    except Exception as error:  # A `$ref` that leads nowhere or in a circle shows only when it is followed.
        raise TrialError(f"the schema cannot be applied: {one_line(str(error), 120)}") from error
    if first is None:
        return Finding(passed=True)
    return Finding(passed=False, reason=f"at {first.json_path}: {one_line(first.message)}")


def _validator(schema: object) -> Any:
    """A validator for draft 2020-12 under our time limit, with no remote references."""
    from jsonschema import Draft202012Validator, ValidationError, validators
    from referencing import Registry

    deadline = time.monotonic() + limits.REGEX_SECONDS

    def pattern(validator: Any, source: str, instance: object, schema: object) -> Iterator[ValidationError]:
        if isinstance(instance, str) and not search(compile_pattern(source), instance):
            yield ValidationError(f"{instance!r} does not match {source!r}")

    def timed(keyword: Callable[..., Any]) -> Callable[..., Any]:
        def check(*arguments: object) -> Any:
            if time.monotonic() > deadline:
                raise TrialError(f"the schema ran past its limit of {limits.REGEX_SECONDS:g} s")
            return keyword(*arguments)

        return check

    keywords = {**Draft202012Validator.VALIDATORS, "pattern": pattern}
    extend: Any = validators.extend
    bounded = extend(Draft202012Validator, {name: timed(keyword) for name, keyword in keywords.items()})
    return bounded(schema, registry=Registry())
