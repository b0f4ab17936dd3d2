"""The blocks of a Markdown text: its headings, paragraphs, list items and code."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@dataclass(frozen=True)
class Block:
    """A block on the lines from `start` up to `end`, counted from 0.

    `kind` is markdown-it's name for it, such as `fence` or `list_item`, and `depth` counts the blocks around it.
    """

    kind: str
    depth: int
    start: int
    end: int


@dataclass(frozen=True)
class Heading:
    """A heading on the lines from `start` up to `end`, counted from 0."""

    title: str
    level: int
    start: int
    end: int


class Outline:
    """The structure of a text's lines, from the line `first` on. A heading in a list or a quote is left out."""

    def __init__(self, lines: Sequence[str], first: int = 0) -> None:
        # The parser would take a lone CR for the end of a line.
        source = "\n" * first + "".join(" ".join(line.splitlines()) + "\n" for line in lines[first:])
        tokens = _parser().parse(source)
        self.blocks = [Block(each.type.removesuffix("_open"), each.level, *each.map) for each in tokens if each.map]
        self.headings = [
            Heading(" ".join(title.content.split("\n")), int(opening.tag[1]), *opening.map)
            for opening, title in pairwise(tokens)
            if opening.type == "heading_open" and opening.level == 0 and opening.map
        ]

    def lines_of(self, *kinds: str) -> set[int]:
        return {number for block in self.blocks if block.kind in kinds for number in range(block.start, block.end)}


@cache
def _parser() -> "MarkdownIt":
    # Most commands parse no Markdown, and the import is slow.
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock, html_block

    def tag_or_comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:  # noqa: FBT001
        """Prompts put Markdown between tags such as `<example>`, so only a comment hides the lines after its first."""
        is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
        return html_block(state, start, end if is_comment else start + 1, silent)

    parser = MarkdownIt("js-default", {"html": True}).disable("inline")
    parser.block.ruler.at("html_block", tag_or_comment, {"alt": ["paragraph", "reference", "blockquote"]})
    return parser
