"""Reads `known_failure`, and a suite's `known_failures`, which marks cases that live in another tool's files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skill_evals.core.check_names import describe, name_of
from skill_evals.core.checks import AssertionTypes
from skill_evals.core.errors import Problems
from skill_evals.core.not_evaluated import NotEvaluated
from skill_evals.core.suite import Assertion, Fixture, Suite
from skill_evals.core.text import closest, one_line, quoted, suggest
from skill_evals.files.nodes import Node, parse_boolean

ENTRY_KEYS = ("fixture", "check", "why")
_MOST_CHECKS_LISTED = 8


@dataclass(frozen=True)
class KnownFailure:
    """One entry of `known_failures`. With no `check`, it accepts every check of the fixture."""

    fixture: str
    check: str
    why: str
    node: Node


def read_reason(node: Node | None, problems: Problems, key: str = "known_failure") -> str:
    """Why a failure is accepted, or "" if it is not."""
    if node is None:
        return ""
    with problems.collect():
        reason = node.filled_text(f"`{key}`").strip()
        if parse_boolean(reason):
            raise node.error(f"`{key}` needs a reason", f'write `{key}: "why it is accepted"`')
        if not node.is_null and parse_boolean(reason) is None:
            return reason
    return ""


def read_known_failures(node: Node | None, problems: Problems) -> tuple[KnownFailure, ...]:
    """The entries of a suite's `known_failures`. One that cannot be read is reported and left out."""
    if node is None:
        return ()
    entries = []
    for item in node.items("`known_failures`"):
        with problems.collect():
            entries.append(_read_entry(item, problems))
    return tuple(entries)


def _read_entry(node: Node, problems: Problems) -> KnownFailure:
    fields = node.fields("an entry of `known_failures`", ENTRY_KEYS, problems)
    for value in fields.values():
        value.check_whole(problems)
    for key in ("fixture", "why"):
        if key not in fields:
            fix = 'write `{fixture: NAME, check: CHECK, why: "why it is accepted"}`'
            raise node.error(f"the entry of `known_failures` has no `{key}`", fix)
    check = ""
    if "check" in fields:
        check = fields["check"].filled_text("`check`")
    fixture = one_line(fields["fixture"].filled_text("`fixture`"))
    return KnownFailure(fixture, check, read_reason(fields["why"], problems, "why"), node)


def mark_known_failures(
    suite: Suite, entries: Sequence[KnownFailure], types: AssertionTypes, problems: Problems
) -> Suite:
    """The suite, with each entry's reason on what it names. An entry that names nothing is an error."""
    by_name = {fixture.name: fixture for fixture in suite.fixtures}
    unread = list(suite.not_evaluated)
    names = [*by_name, *(check.fixture for check in unread)]
    for entry in entries:
        # A case whose `id` is 3 is called `case-3`.
        if entry.fixture not in names and f"case-{entry.fixture}" in names:
            entry = replace(entry, fixture=f"case-{entry.fixture}")
        meant = [check for check in unread if _names(entry, check)]
        unread = [replace(check, known_failure=entry.why) if check in meant else check for check in unread]
        with problems.collect():
            if entry.fixture not in names:
                message = f"the suite has no fixture {quoted(entry.fixture)}"
                raise entry.node.error(message, suggest(entry.fixture, names))
            if entry.fixture in by_name and not (meant and entry.check):
                by_name[entry.fixture] = _marked(by_name[entry.fixture], entry, types)
    return replace(suite, fixtures=tuple(by_name.values()), not_evaluated=tuple(unread))


def _names(entry: KnownFailure, check: NotEvaluated) -> bool:
    return entry.fixture == check.fixture and entry.check.split() in ([], check.check.split())


def _marked(fixture: Fixture, entry: KnownFailure, types: AssertionTypes) -> Fixture:
    if not entry.check:
        return replace(fixture, known_failure=fixture.known_failure or entry.why)
    meant = _checks_meant(fixture, entry, types)
    assertions = []
    for assertion in fixture.assertions:
        if assertion in meant and not assertion.known_failure:
            assertions.append(replace(assertion, known_failure=entry.why))
        else:
            assertions.append(assertion)
    return replace(fixture, assertions=tuple(assertions))


def _checks_meant(fixture: Fixture, entry: KnownFailure, types: AssertionTypes) -> list[Assertion]:
    """The checks that go by the entry's words, or else the one whose description or value they are."""
    words = entry.check.split()
    found = [each for each in fixture.assertions if name_of(each, types).split() == words]
    if found:
        return found
    found = [each for each in fixture.assertions if words in (describe(each).split(), str(each.value).split())]
    if len({each.key for each in found}) == 1:
        return found
    if found:
        message = f"{quoted(entry.check)} fits several checks of {quoted(fixture.name)}"
        raise entry.node.error(message, _choices(found, types))
    fix = _choices(fixture.assertions, types)
    if near := closest(entry.check, [name_of(each, types) for each in fixture.assertions]):
        fix = f"did you mean `{one_line(near)}`?"
    raise entry.node.error(f"the fixture {quoted(fixture.name)} has no check {quoted(entry.check)}", fix)


def _choices(assertions: Sequence[Assertion], types: AssertionTypes) -> str:
    names = [f"`{one_line(name_of(each, types))}`" for each in assertions[:_MOST_CHECKS_LISTED]]
    return f"write one of {', '.join(names)}"
