"""The `script` check. It runs while the workspace still exists, so grading only reads its result."""

from skill_evals.domain.assertion_types import Finding, Observation
from skill_evals.domain.errors import TrialError
from skill_evals.domain.suite import Assertion


def script(assertion: Assertion, seen: Observation) -> Finding:
    found = seen.transcript.findings.get(assertion.key)
    if found:
        return Finding(found.passed, found.reason)
    if seen.transcript.cut_by:
        return Finding(passed=None)
    raise TrialError("the script has not run on this answer")
