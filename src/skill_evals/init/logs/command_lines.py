"""Lists the commands in a shell line of a log, well enough to draft their mocks."""

import re
import shlex
from itertools import dropwhile

# Stands for what a variable or a substitution would give.
UNKNOWN = "…"
_HERE_DOCUMENT = re.compile(r"""<<-?[ \t]*(['"]?)(\w+)\1([^\n]*)\n.*?^\s*\2\b""", re.DOTALL | re.MULTILINE)
_INNERMOST_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)")
_QUOTED_OR_COMMENT = re.compile(
    r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*|\$\w+|\$\{[^}]*\}|`[^`]*`""", re.DOTALL
)
_EXPANSION = re.compile(r"(?<!\\)(?:\$[\w?]+|\$\{[^}]*\}|`[^`]*`)")
_REDIRECTED_STREAM = re.compile(r"(?<=\s)\d(?=[<>])")
_ASSIGNMENT = re.compile(r"\w+=")
_OPERATORS = "();&|<>\n"
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!", "{", "}")
_HEADS_WITHOUT_COMMAND = ("for", "case", "select", "function")


def commands_in(line: str) -> list[list[str]]:
    """The words of each command, with substitutions first. Raises ValueError for a quote that is not closed."""
    pieces = []

    def set_aside(substitution: re.Match[str]) -> str:
        pieces.append(substitution[1])
        return UNKNOWN

    line = _HERE_DOCUMENT.sub(r"\3", line).replace("\\\n", "")
    while _INNERMOST_SUBSTITUTION.search(line):
        line = _INNERMOST_SUBSTITUTION.sub(set_aside, line)
    commands = [list(dropwhile(_is_prefix, words)) for piece in (*pieces, line) for words in _split(piece)]
    return [words for words in commands if words and words[0] not in _HEADS_WITHOUT_COMMAND]


def _split(line: str) -> list[list[str]]:
    plain = _REDIRECTED_STREAM.sub("", _QUOTED_OR_COMMENT.sub(_without_expansions, line))
    tokens = shlex.shlex(plain, posix=True, punctuation_chars=_OPERATORS)
    tokens.whitespace, tokens.commenters, tokens.whitespace_split = " \t\r", "", True
    commands: list[list[str]] = [[]]
    for token in tokens:
        if not token or token.strip(_OPERATORS):
            commands[-1].append(token)
        elif "<" in token or ">" in token:
            # The file of a redirection.
            next(tokens, None)
        else:
            commands.append([])
    return commands


def _without_expansions(found: re.Match[str]) -> str:
    if found[0].startswith("#"):
        return ""
    if found[0].startswith("'"):
        return found[0]
    return _EXPANSION.sub(UNKNOWN, found[0])


def _is_prefix(word: str) -> bool:
    return word in _KEYWORDS or _ASSIGNMENT.match(word) is not None
