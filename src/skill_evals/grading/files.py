"""Assertions on the files of the workspace, as the agent left them."""

from collections.abc import Callable, Sequence

from skill_evals.domain.assertion_types import Observation
from skill_evals.domain.errors import TrialError
from skill_evals.domain.patterns import compile_pattern, search
from skill_evals.domain.suite import Assertion
from skill_evals.domain.transcript import Finding
from skill_evals.files.encoding import text_of_output
from skill_evals.files.globs import path_fits


def binary_hint(paths: Sequence[str]) -> str:
    """Why a check could not look into these files, and what can."""
    return f"binary content is not graded as text; open {', '.join(paths[:3])} with a `script` check"


def file_exists(assertion: Assertion, seen: Observation) -> Finding:
    exists = bool(_final_files(assertion, seen))
    return Finding.unless(undecided=seen.transcript.routing_open, passed=exists, reason="no such file")


def file_not_exists(assertion: Assertion, seen: Observation) -> Finding:
    found = list(_final_files(assertion, seen))
    reason = f"found {', '.join(found[:3])}"
    return Finding.unless(undecided=seen.transcript.routing_open, passed=not found, reason=reason)


def file_contains(assertion: Assertion, seen: Observation) -> Finding:
    expected = str(assertion.value)
    if assertion.ignore_case:
        return _search_files(assertion, seen, lambda text: expected.casefold() in text.casefold())
    return _search_files(assertion, seen, lambda text: expected in text)


def file_matches(assertion: Assertion, seen: Observation) -> Finding:
    pattern = compile_pattern(str(assertion.value), ignore_case=assertion.ignore_case, multiline=assertion.multiline)
    return _search_files(assertion, seen, lambda text: bool(search(pattern, text)))


def _search_files(assertion: Assertion, seen: Observation, holds: Callable[[str], bool]) -> Finding:
    """Whether any file at the assertion's path holds what it looks for, or with `at_most` 0 whether none does."""
    files = _final_files(assertion, seen)
    if assertion.at_most == 0:
        holders = [path for path, text in files.items() if text is not None and holds(text)]
        reason = f"found in {', '.join(holders[:3])}"
        return Finding.unless(undecided=seen.transcript.routing_open, passed=not holders, reason=reason)
    if not files or seen.transcript.routing_open:
        return file_exists(assertion, seen)
    texts = [text for text in files.values() if text is not None]
    if not texts:
        return Finding(passed=False, reason=binary_hint(list(files)))
    place = "the file" if assertion.path in files else ", ".join(list(files)[:3])
    return Finding(passed=any(map(holds, texts)), reason=f"not found in {place}")


def _final_files(assertion: Assertion, seen: Observation) -> dict[str, str | None]:
    """The text of each file that a check looks at. A binary file has None."""
    transcript = seen.transcript
    found: dict[str, str | None] = {}
    for wanted in assertion.paths:
        found |= _first_files(wanted, seen)
    hidden = set(found) if assertion.only_made else set()
    for path, text in transcript.files.items():
        if text is None:
            found.pop(path, None)
        elif any(path_fits(path, wanted) for wanted in assertion.paths):
            found[path] = None if path in transcript.binary_files else text
    return {path: found[path] for path in sorted(found.keys() - hidden)}


def _first_files(wanted: str, seen: Observation) -> dict[str, str | None]:
    """The text of each such file before the agent started."""
    if not seen.fixture.setup:
        given = seen.fixture.given_files
        return {path: text_of_output(data) for path, data in given.items() if path_fits(path, wanted)}
    if wanted not in seen.transcript.prepared and not seen.transcript.cut_by:
        raise TrialError("this answer does not record what `setup` left at that path")
    return dict(seen.transcript.prepared.get(wanted, {}))


def script(assertion: Assertion, seen: Observation) -> Finding:
    found = seen.transcript.findings.get(assertion.key)
    if found:
        return Finding(found.passed, found.reason)
    if seen.transcript.cut_by:
        return Finding(passed=None)
    raise TrialError("the script has not run on this answer")
