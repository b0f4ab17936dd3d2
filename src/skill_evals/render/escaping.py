"""Untrusted text in logs and in Markdown.

GitHub finds mentions and links in any text outside code, so in Markdown it all goes in code.
"""

import json
import re

from skill_evals.domain.text import normalize, one_line, printable, shorten

# The runner compares strings by culture, which may skip invisible characters. So only a real space will do.
_INVISIBLE = "\u00ad\u200b-\u200f\u2060-\u2064\ufeff"
_COMMAND = re.compile(
    rf"#[{_INVISIBLE}]*#(?=[{_INVISIBLE}]*\[)|^(?:[^\S\n]|[{_INVISIBLE}])*:(?=[{_INVISIBLE}]*:)", re.M
)


def break_commands(text: str) -> str:
    """Break the two forms of workflow command, for text that may reach a runner's log."""
    return _COMMAND.sub(r"\g<0> ", text)


def defuse(text: str) -> str:
    return break_commands(printable(normalize(text)))


def json_for_a_log(data: object) -> str:
    """JSON in which a runner finds no workflow command. It parses to the same data."""
    return json.dumps(data, indent=2).replace("##[", "##\\u005b")


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def code(text: str, limit: int = 200) -> str:
    text = defuse(one_line(text, limit)) or " "
    # GitHub's parser gives up on a code span whose delimiter is very long.
    text = re.sub("`{10,}", lambda run: "'" * len(run[0]), text)
    ticks = "`" * (_longest_backticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def cell(text: str, limit: int = 80) -> str:
    """A pipe ends a table cell even inside backticks."""
    return code(text.replace("\\|", "\\ |"), limit).replace("|", "\\|")


def block(text: str, limit: int, language: str = "text") -> str:
    text = defuse(shorten(text, limit)) or "(empty)"
    text = re.sub("`{40,}", lambda run: "'" * len(run[0]), text)
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def prose(text: str, limit: int = 1200) -> str:
    """One of our sentences, with untrusted parts between backticks.

    A saved result could have been forged, so the rest is defused as well: it can neither format nor link.
    """
    parts = one_line(text, limit).split("`")
    pieces: list[str] = []
    for index, part in enumerate(parts):
        if index % 2 and part.strip():
            # A space keeps two neighbouring spans from joining their backticks.
            pieces.append((" " if pieces and not pieces[-1] else "") + code(part, limit))
        else:
            part = re.sub(r"[@#]|:(?=//)|(?<=www)(?=\.)|(?<=GH)(?=-)", "\\g<0>\u200b", defuse(part), flags=re.I)
            pieces.append(re.sub(r"([\\*_\[\]<>&|~$!])", r"\\\1", part))
    return re.sub(r"^(\d*)([-+=#]|(?<=\d)[.)])", r"\1\\\2", "".join(pieces).strip())
