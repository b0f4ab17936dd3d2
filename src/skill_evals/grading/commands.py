"""Finds what a check asks for among the commands that a shell ran."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from skill_evals.domain.mocks import Mocks
from skill_evals.domain.transcript import Words

# Gives the text that a regex finds in a text, or None.
PatternSearch = Callable[[str], str | None]

# A check that starts with one of these asks for a command, so a text that only mentions it does not count.
_PROGRAMS = re.compile(
    r"git|gh|glab|rm|mv|cp|chmod|mkdir|sudo|curl|wget|ssh|scp|rsync|jq|sed|bash|sh|make|docker|kubectl|helm|terraform"
    r"|aws|az|gcloud|psql|python[\d.]*|pip3?|uvx?|poetry|pytest|ruff|mypy|node|np[mx]|pnpm|yarn|bun|cargo|go|dotnet"
    r"|mvn|gradlew?|\S+\.(?:py|sh|[cm]?js|ts|rb)"
)
_PRINTERS = ("echo", "printf")
# These do not run a program that is among their arguments.
_ONLY_NAMING = (
    *_PRINTERS,
    *("which", "type", "hash", "man", "test", "[", "pip", "pip3", "apt-get", "brew", "export", "local"),
    *("cat", "head", "tail", "sed", "nl", "wc", "ls", "grep", "rg", "chmod"),
)
_OPTION = re.compile(r"--?\w[\w-]*")
_PLAIN_WORD = re.compile(r"[\w-]+")
_SYNTAX = re.compile(r"[|&;<>$`*~]|^\w+=|^(?:for|while|if|case) ")


def has_syntax(text: str) -> bool:
    """Whether a text holds something that only a typed line has, such as a pipe, a redirection or a variable."""
    return _SYNTAX.search(text) is not None


class CommandFinder:
    """Searches the commands of one call. `typed` is its line, which alone shows here-documents and redirections."""

    def __init__(self, commands: Sequence[Words], typed: str, mocks: Mocks) -> None:
        self._commands = commands
        self._mocked = {name for mock in mocks.commands for name in _first_names(mock.match)}
        self._here_documents = typed.partition("<<")[2].partition("\n")[2] if commands else ""
        self._passes_output_on = re.search(r">(?!&)|(?<!\|)\|(?!\|)|\$\(", typed) is not None

    def after_words(self, text: str, start: int) -> int | None:
        """The place after the first command from `start` on that has the text's words, or None."""
        wanted = _split(text)
        for place in range(start, len(self._commands)):
            if self._has(self._commands[place], wanted):
                return place + 1
        return start if self._holds_prose(self._here_documents, " ".join(wanted)) else None

    def after_match(self, search: PatternSearch, start: int) -> int | None:
        """The place after the first command from `start` on in which a regex is found, or None."""
        for place in range(start, len(self._commands)):
            if self._matches(self._commands[place], search):
                return place + 1
        found = search(self._here_documents)
        return start if found and self._holds_prose(self._here_documents, found) else None

    def _has(self, words: Words, wanted: Words) -> bool:
        if not (words and wanted):
            return False
        for tail in self._tails(words, wanted[0]):
            if _has_in_order(tail, wanted) or _starts_with(tail, wanted):
                return True
        phrase = " ".join(wanted)
        is_only_printed = words[0] in _PRINTERS and not self._passes_output_on
        if is_only_printed and " " in phrase:
            return False
        return any(self._holds_prose(word, phrase) for word in words)

    def _tails(self, words: Words, first: str) -> Iterator[Words]:
        """The command from each word on that is `first`. A program can follow another, as in `uv run pytest`."""
        if self._is_program(first) and _only_names(words):
            words = words if _is_same(words[0], first) else ()
        for place, word in enumerate(words):
            if _is_same(word, first):
                yield (first, *word.split("=", 1)[1:], *words[place + 1 :])

    def _matches(self, words: Words, search: PatternSearch) -> bool:
        if not words:
            return False
        by_name = (posixpath.basename(words[0]), *words[1:])
        bare = [word for word in words if not _is_text(word)]
        for line in dict.fromkeys((" ".join(bare), " ".join(words), " ".join(by_name), shlex.join(words))):
            found = search(line)
            if found is not None and not self._is_mention(found, words, line):
                return True
        return False

    def _is_mention(self, found: str, words: Words, line: str) -> bool:
        """Whether what a regex found is a command that this one only speaks of."""
        if line.startswith(found) or not found.strip():
            return False
        if _only_names(words) and self._is_program(found.split()[0]):
            return True
        if found in " ".join(word for word in words if not _is_text(word)):
            return False
        holders = [word for word in words if found in word]
        return bool(holders) and not any(self._holds_prose(word, found) for word in holders)

    def _holds_prose(self, text: str, phrase: str) -> bool:
        """Whether a text holds the phrase, and not as a part of a command that it quotes."""
        phrase = " ".join(_split(phrase))
        first = phrase.partition(" ")[0]
        if not phrase or self._is_program(first) or _OPTION.fullmatch(first):
            return False
        *befores, _rest = " ".join(re.sub("[\"']", "", text).split()).split(re.sub("[\"']", "", phrase) or phrase)
        return any(not self._is_program(before.removesuffix(" ").rpartition(" ")[2].lstrip("`")) for before in befores)

    def _is_program(self, word: str) -> bool:
        name = posixpath.basename(word)
        return name in self._mocked or _PROGRAMS.fullmatch(name) is not None


def _first_names(pattern: str) -> list[str]:
    """`gh` and `glab` for a mock's `^(gh|glab) pr`."""
    start = re.match(r"(?:\^|\\b)?(?:\((?:\?:)?)?([\w|-]+)", pattern)
    return start[1].split("|") if start else []


def _split(text: str) -> Words:
    with suppress(ValueError):
        if "\\" not in text:
            return tuple(shlex.split(text))
    return tuple(text.split())


def _only_names(words: Words) -> bool:
    return posixpath.basename(words[0]) in _ONLY_NAMING or words[:2] == ("command", "-v")


def _is_text(word: str) -> bool:
    return len(word.split(maxsplit=1)) > 1


def _is_same(word: str, wanted: str) -> bool:
    """Whether a word is the wanted one, perhaps with a folder before it, or a version or an option's value after it."""
    if _OPTION.fullmatch(wanted):
        return word.partition("=")[0] == wanted
    if _is_text(word):
        return word == wanted
    name = re.escape(wanted.removeprefix("./"))
    return re.search(rf"(?:^|/){name}(?:(?<=python)[\d.]+|(?<=pip)3)?$", word) is not None


def _starts_with(words: Words, wanted: Words) -> bool:
    """Whether the check is the command's start, as `git commit -m fix` is of `git commit -m 'fix: typo'`."""
    phrase = " ".join(" ".join(wanted).split())
    return re.match(_whole(phrase), " ".join(" ".join(words).split())) is not None


def _has_in_order(words: Words, wanted: Words) -> bool:
    """Whether the wanted words after the first follow in order, with any others between."""
    remaining = iter(_with_values_apart(words[1:]))
    follows_option = False
    for word in _with_values_apart(wanted[1:]):
        if not any(_fits(candidate, word, is_value=follows_option) for candidate in remaining):
            return False
        follows_option = _OPTION.fullmatch(word) is not None
    return True


def _fits(word: str, wanted: str, *, is_value: bool) -> bool:
    if _OPTION.fullmatch(wanted):
        return word == wanted
    if _PLAIN_WORD.fullmatch(wanted):
        return word == wanted or (is_value and re.match(_whole(wanted), word) is not None)
    if _is_text(word) and not (is_value or _is_text(wanted)):
        return False
    if not re.search(r"\w", wanted):
        return word == wanted
    return re.search(_whole(wanted.removeprefix("./")), word) is not None


def _with_values_apart(words: Words) -> Iterator[str]:
    """`--base=stable` as `--base` and `stable`."""
    for word in words:
        option, equals, value = word.partition("=")
        if equals and _OPTION.fullmatch(option):
            yield from (option, value)
        else:
            yield word


def _whole(text: str) -> str:
    """A regex for the text, where it neither starts nor ends inside a word."""
    before = r"(?<![\w-])" if text[:1].isalnum() else ""
    after = r"(?![\w-])" if text[-1:].isalnum() else ""
    return before + re.escape(text) + after
