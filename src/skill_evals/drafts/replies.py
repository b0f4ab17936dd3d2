"""Reads the drafts in a model's reply. A reply is untrusted, and may be cut or wrapped in prose."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from skill_evals.domain.errors import InputError, Problems
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.suite import Assertion, Subject
from skill_evals.domain.text import slug
from skill_evals.files.yaml_reader import parse_yaml
from skill_evals.fixtures.assertions import read_assertion
from skill_evals.grading.types import ASSERTION_TYPES

Draft = dict[str, Any]


def invoking(skill: Subject, prompt: str) -> str:
    """The prompt, after `/NAME` if that is the only way in which the skill loads."""
    call = f"/{skill.name} {prompt}"
    if skill.listed or invocation_of(skill, prompt) or not invocation_of(skill, call):
        return prompt
    return call


def short_slug(text: str) -> str:
    """The text as a fixture's name. It is empty if nothing of the text can stand in one."""
    return slug(text)[:48].strip("-.")


def offered_name(draft: Draft) -> str:
    """The name that the model gave a draft, or else one made from its prompt."""
    return short_slug(str(draft.get("name") or draft["prompt"])) or "case"


def objects_in(reply: str, key: str = "prompt") -> Iterator[Draft]:
    """The JSON objects with text under `key`, wherever they stand: on a line, in a list or a fence, or before a cut."""
    decoder = json.JSONDecoder(strict=False)
    for start in list(re.finditer(r"\{", reply))[:1000]:
        with suppress(ValueError, RecursionError):
            found = decoder.raw_decode(reply, start.start())[0]
            if isinstance(found.get(key), str) and found[key].strip(". \n"):
                yield found


def usable_assertion(assertion: object) -> Assertion | None:
    """A drafted check of the answer, as our own loader reads it. None if it is anything else."""
    read = valid_assertion(assertion)
    # A draft has one turn and no files.
    return read if read and read.type != "triggered" and not read.path and read.turn <= 1 else None


def valid_assertion(assertion: object) -> Assertion | None:
    """A drafted check as our own loader reads it, or None if the loader has any complaint."""
    problems = Problems()
    with suppress(InputError, RecursionError):
        read = read_assertion(parse_yaml(as_yaml(assertion), "draft"), ASSERTION_TYPES, problems)
        if read.value != "..." and not any(problems):
            return read
    return None


def as_yaml(data: object) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=110, default_flow_style=None)
