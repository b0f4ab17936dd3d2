"""The paths that a skill's text names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

FOLDER_VARIABLE = re.compile(r"\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR\b")
PLUGIN_VARIABLE = re.compile(r"\$\{CLAUDE_PLUGIN_ROOT\}|\$CLAUDE_PLUGIN_ROOT\b")
_ANCHOR = rf"{FOLDER_VARIABLE.pattern}|{PLUGIN_VARIABLE.pattern}|(?:\./)?\.\."
# A Markdown link's target, or any word that starts with `../` or a folder variable, without the sentence's full stop.
_PATH = re.compile(
    r"(?<=\]\(<)[^<>\n#]{1,1000}"
    r"|(?<=\]\()[^\s()<>#]{1,1000}"
    rf"|(?<![\w./-])(?:{_ANCHOR})/[\w./%@+-]{{0,1000}}\w"
)


@dataclass(frozen=True)
class Mention:
    """A path as it is written, and where in the text it starts."""

    path: str
    offset: int


def mentions(text: str) -> Iterator[Mention]:
    for found in _PATH.finditer(text):
        yield Mention(found[0], found.start())


def with_paths(text: str, rewrite: Callable[[str], str]) -> str:
    """The text with each path that it names passed through `rewrite`."""
    return _PATH.sub(lambda found: rewrite(found[0]), text)
