"""Assertions on the files of the workspace, as the agent left them."""

import glob
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from skill_evals.core.checks import Finding, Observation
from skill_evals.core.patterns import compile_pattern, search
from skill_evals.core.suite import Assertion
from skill_evals.files.encoding import text_of_output


def binary_hint(paths: Sequence[str]) -> str:
    """Why a check could not look into these files, and what can."""
    return f"binary content is not graded as text; open {', '.join(paths[:3])} with a `script` check"


def file_exists(assertion: Assertion, seen: Observation) -> Finding:
    exists = bool(_final_files(assertion.path, seen))
    return Finding.unless(undecided=seen.transcript.routing_open, passed=exists, reason="no such file")


def file_not_exists(assertion: Assertion, seen: Observation) -> Finding:
    found = list(_final_files(assertion.path, seen))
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
    """Whether any file at the assertion's path holds what it looks for."""
    files = _final_files(assertion.path, seen)
    if not files or seen.transcript.routing_open:
        return file_exists(assertion, seen)
    texts = [text for text in files.values() if text is not None]
    if not texts:
        return Finding(passed=False, reason=binary_hint(list(files)))
    place = "the file" if assertion.path in files else ", ".join(list(files)[:3])
    return Finding(passed=any(map(holds, texts)), reason=f"not found in {place}")


def _final_files(wanted: str, seen: Observation) -> dict[str, str | None]:
    """The text of each file that a path or a glob names. A binary file has None."""
    transcript = seen.transcript
    given = {**seen.fixture.files, **seen.fixture.staged}
    found: dict[str, str | None] = {}
    for path in sorted({*given, *transcript.files}):
        if not path_fits(path, wanted):
            continue
        if path not in transcript.files:
            found[path] = text_of_output(given[path])
        elif path in transcript.binary_files:
            found[path] = None
        elif transcript.files[path] is not None:
            found[path] = transcript.files[path]
    return found


def path_fits(path: str, wanted: str) -> bool:
    """Whether a file's path is the wanted one, in which `*` and `?` stay within a name and `**` is any folders.

    Brackets are plain characters, as in `app/[id]/page.tsx`.
    """
    if "*" not in wanted and "?" not in wanted:
        return path == wanted
    names = path.split("/")
    # How many of the names the parts so far can have used up.
    reached = {0}
    for part in wanted.split("/"):
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            pattern = part.replace("[", glob.escape("["))
            reached = {used + 1 for used in reached if used < len(names) and fnmatchcase(names[used], pattern)}
    return len(names) in reached
