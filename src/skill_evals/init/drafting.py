"""A first `fixtures.yml` for a skill: drafted by a model, or a plain starter."""

import re

from skill_evals.agents.agent import Task
from skill_evals.agents.instructions import persona_text
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import free_name, normalize, one_line, printable, shorten
from skill_evals.drafts.replies import Draft, as_yaml, invoking, objects_in, offered_name, usable_assertion

_MOST_DRAFTS = 20
_NEAR_MISS_NAME = "stays-silent"
_PROMPT = """\
Draft test fixtures for the Agent Skill below. An agent sees its name and description, and loads it when a \
request fits.

<skill>
{skill}
</skill>

Write 9 fixtures: 4 plain cases, 3 edge cases, and 2 near misses, which resemble the others but must not load \
the skill. Write each prompt as a real user would type it, complete in itself, without naming the skill or \
copying its examples. Give each plain and edge case one to three assertions that an answer which follows the \
skill meets and an ordinary answer does not. The types are contains, not_contains, starts_with, matches (a \
regular expression) and max_length.

Reply with one JSON object per line and nothing else, like these:
{{"name": "plain", "prompt": "...", "should_trigger": true, "assertions": [{{"type": "contains", "value": "..."}}]}}
{{"name": "near-miss", "prompt": "...", "should_trigger": false}}"""
_INSTRUCTIONS_PROMPT = """\
Draft test fixtures for the instruction file below. A coding agent reads it before it works in a repository.

<instructions>
{text}
</instructions>

Write up to 8 fixtures, each for another rule of the file. Write each prompt as a developer would type it, \
complete in itself, without naming the file or hinting at the rule. The agent sees none of the repository's code, \
so put any code that it needs in the prompt. Give each fixture one to three assertions that an answer which \
follows the rule meets and an ordinary answer does not. The types are contains, not_contains, starts_with, \
matches (a regular expression) and max_length.

Reply with one JSON object per line and nothing else, like this:
{{"name": "runs-the-tests", "prompt": "...", "assertions": [{{"type": "contains", "value": "..."}}]}}"""
_INSTRUCTIONS_HINT = """\

  # Add a fixture for each rule that matters. For example:
  # - name: uses-our-package-manager
  #   prompt: How do I add a dependency?
  #   assertions:
  #     - {type: contains, value: something that only this file asks for}
"""
_HEADER = """\
# Each fixture runs with and without the {noun}, and passes when all its assertions do.
# These are drafts: make each prompt one that your users would type, check its assertions, then remove `draft`.
"""
_STARTER_HINT = """\

  # Until a fixture checks the answer, only routing is tested. For example:
  # - name: follows-the-format
  #   prompt: A request as a user would type it
  #   assertions:
  #     - {type: triggered, value: true}
  #     - {type: contains, value: something that only this skill asks for}
"""


def drafting_task(skill: Subject) -> Task:
    """The request that asks a model to draft fixtures for a skill."""
    if skill.kind == "instructions":
        text = persona_text(skill, Task("", persona=skill))
        return Task(_INSTRUCTIONS_PROMPT.format(text=shorten(text, 40_000)), plain=True)
    return Task(_PROMPT.format(skill=shorten(skill.text, 40_000)), plain=True)


def triggered(skill: Subject, *, fires: bool) -> list[Draft]:
    """A `triggered` assertion, or none for a skill that is not in the catalog."""
    if not skill.listed:
        return []
    return [{"type": "triggered", "value": fires}]


def _near_miss(skill: Subject) -> list[Draft]:
    if not skill.listed:
        return []
    prompt = "What is the capital of Australia?"
    return [{"name": _NEAR_MISS_NAME, "prompt": prompt, "assertions": triggered(skill, fires=False)}]


def starter(skill: Subject) -> str:
    """A suite made without a model, from the skill's description."""
    if skill.kind == "instructions":
        prompt = "What must I keep in mind when I change this project?"
        draft = {"name": "answers", "prompt": prompt, "assertions": [{"type": "min_length", "value": 1}]}
        return _document([draft], skill) + _INSTRUCTIONS_HINT
    prompt = f"I need help with this: {one_line(skill.description, 300) or skill.name}"
    if skill.listed:
        fires = {"name": "fires", "prompt": prompt, "assertions": triggered(skill, fires=True)}
        return _document([fires, *_near_miss(skill)], skill) + _STARTER_HINT
    answers = {"name": "answers", "prompt": invoking(skill, prompt), "assertions": [{"type": "min_length", "value": 1}]}
    return _document([answers], skill)


def drafted(skill: Subject, reply: str) -> str:
    """A suite of the drafts that our own loader accepts, or "" if the reply holds none that should fire."""
    drafts: dict[str, Draft] = {}
    has_firing_case = has_near_miss = False
    for found in objects_in(reply):
        offered = found["assertions"] if isinstance(found.get("assertions"), list) else []
        is_near_miss = {"type": "triggered", "value": False} in offered or found.get("should_trigger") is False
        assertions = triggered(skill, fires=not is_near_miss)
        if not is_near_miss:
            assertions += [each for each in offered if usable_assertion(each)]
        if not assertions or len(drafts) >= _MOST_DRAFTS:
            continue
        name = free_name(offered_name(found), {*drafts, _NEAR_MISS_NAME})
        prompt = invoking(skill, printable(normalize(found["prompt"])))
        drafts[name] = {"name": name, "prompt": prompt, "assertions": assertions}
        if is_near_miss:
            has_near_miss = True
        else:
            has_firing_case = True
    if not has_firing_case:
        return ""
    fixtures = list(drafts.values())
    if not has_near_miss:
        fixtures += _near_miss(skill)
    return _document(fixtures, skill)


def _document(drafts: list[Draft], subject: Subject) -> str:
    entries = [as_yaml([{"name": draft["name"], "draft": True, **draft}]) for draft in drafts]
    header = _HEADER.format(noun="file" if subject.kind == "instructions" else "skill")
    return header + "fixtures:\n" + "\n".join(re.sub(r"(?m)^(?=.)", "  ", entry) for entry in entries)
