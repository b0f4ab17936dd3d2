"""Drafts of fixtures that aim at one section of a skill."""

from collections.abc import Collection
from dataclasses import dataclass

from skill_evals.agents.agent import Task
from skill_evals.domain.suite import Assertion, Fixture, Subject
from skill_evals.domain.text import free_name, normalize, printable, shorten
from skill_evals.drafts.replies import Draft, invoking, objects_in, offered_name, usable_assertion
from skill_evals.init.drafting import triggered

DRAFTS_OF_A_SECTION = 3
# These drafts run before anyone has read them, so none may hold a `script`.
_TYPES = ("contains", "not_contains", "starts_with", "ends_with", "matches", "not_matches", "max_length")
_PROMPT = """\
Draft test fixtures for one section of the instructions below, which an agent follows.

<instructions>
{text}
</instructions>

No test yet depends on this section, which is in {file}:

<section>
{section}
</section>

Write {count} fixtures. Write each prompt as a real user would type it: complete in itself, a request that these \
instructions are meant for, and one to which the section applies. Do not name the instructions or hint at what the \
section says. Give each fixture one or two assertions that an answer meets only if it follows this section: an agent \
that has read everything else must fail them. The types are contains, not_contains, starts_with, matches (a regular \
expression) and max_length.

Reply with one JSON object per line and nothing else, like this:
{{"name": "short-name", "prompt": "...", "assertions": [{{"type": "contains", "value": "..."}}]}}"""


@dataclass(frozen=True)
class Candidate:
    """A draft as it would be written to the suite, and as it runs."""

    written: Draft
    fixture: Fixture


def section_task(subject: Subject, file: str, section: str) -> Task:
    """The request that asks a model for fixtures that depend on a section."""
    text, section = shorten(subject.text, 40_000), shorten(section, 20_000)
    return Task(_PROMPT.format(text=text, file=file, section=section, count=DRAFTS_OF_A_SECTION), plain=True)


def candidates(subject: Subject, reply: str, taken: Collection[str]) -> list[Candidate]:
    """The first few distinct drafts of a reply that check the answer. None has a name that is `taken`."""
    found: list[Candidate] = []
    for offered in objects_in(reply):
        name = free_name(offered_name(offered), {*taken, *(each.fixture.name for each in found)})
        candidate = _candidate(subject, name, offered)
        if candidate and not any(_ask_the_same(candidate.fixture, each.fixture) for each in found):
            found.append(candidate)
        if len(found) == DRAFTS_OF_A_SECTION:
            break
    return found


def _candidate(subject: Subject, name: str, offered: Draft) -> Candidate | None:
    listed = offered["assertions"] if isinstance(offered.get("assertions"), list) else []
    checks: dict[Assertion, Draft] = {}
    for written in listed:
        read = usable_assertion(written)
        if read and read.type in _TYPES and not (read.name or read.known_failure):
            checks[read] = written
    if not checks:
        return None
    if loading := triggered(subject, fires=True):
        checks = {Assertion("triggered", value=True): loading[0], **checks}
    prompt = invoking(subject, printable(normalize(offered["prompt"])).strip())
    draft = {"name": name, "draft": True, "prompt": prompt, "assertions": list(checks.values())}
    return Candidate(draft, Fixture(name, prompt, tuple(checks), draft=True))


def _ask_the_same(one: Fixture, other: Fixture) -> bool:
    return (one.prompt, one.assertions) == (other.prompt, other.assertions)
