"""Splits a Markdown file into its YAML front matter and its body."""

import re
from dataclasses import dataclass

from skill_evals.domain.errors import bad_input
from skill_evals.domain.suite import FRONT_MATTER
from skill_evals.domain.text import line_at

_OPENED = re.compile(r"\s*---[ \t]*\n\w+:")


@dataclass(frozen=True)
class Markdown:
    """The two parts of a file, each with the line that it starts on. `front_matter` is None where there is none."""

    body: str
    body_line: int = 1
    front_matter: str | None = None
    front_matter_line: int = 1


def split_markdown(text: str, file: str) -> Markdown:
    """The parts of a text. Raises InputError for front matter that is never closed."""
    if match := FRONT_MATTER.match(text):
        body = text[match.end() :].strip()
        return Markdown(body, line_at(text, match.end()), match[2], line_at(text, match.start(2)))
    if _OPENED.match(text):
        raise bad_input(file, 1, "the front matter is never closed", "add a `---` line after it")
    return Markdown(text.strip())
