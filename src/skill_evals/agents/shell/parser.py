"""Parses the part of the shell's language that agents write on a command line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from skill_evals.agents.shell.syntax import (
    Call,
    Choice,
    CommandList,
    Group,
    Loop,
    Part,
    Pipeline,
    Redirection,
    ShellError,
    SimpleCommand,
    Substitution,
    Text,
    Variable,
    Word,
)
from skill_evals.domain import limits

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_WORD_END = r"(?=[ \t\r\n;&|()<>]|\Z)"
_BLANK = re.compile(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?")
_CLOSERS = rf"\)|\Z|(?:then|elif|else|fi|do|done|\}}){_WORD_END}"
_REDIRECTION = r"([0-9]?|&)(<<<|<<-|<<|>>|>&|>\||>|<)"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


def parse(line: str) -> CommandList:
    """Raises ShellError for a line that is not valid, or that needs more of the language."""
    return _Parser(line, 0).whole()


def unescape(text: str) -> str:
    r"""The text with `\n` and the like replaced, as in `$'…'` and by `printf`."""
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), text)


class _Parser:
    """A recursive descent over the characters, since what a token is depends on where it stands."""

    def __init__(self, text: str, depth: int) -> None:
        self._text = text
        self._at = 0
        self._depth = depth
        # The here-documents whose text begins on the next line: each with its last line, and whether it expands.
        self._documents: list[tuple[Redirection, str, bool]] = []

    def whole(self) -> CommandList:
        script = self._script()
        if self._at < len(self._text):
            raise self._unexpected()
        self._read_documents()
        return script

    def _sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.DOTALL).match(self._text, self._at)

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := self._sees(pattern):
            self._at = found.end()
        return found

    def _token(self, pattern: str) -> re.Match[str] | None:
        self._take(_BLANK.pattern)
        return self._take(pattern)

    def _keyword(self, word: str) -> bool:
        return self._token(re.escape(word) + _WORD_END) is not None

    def _expect(self, word: str) -> None:
        found = self._token(r"\)") if word == ")" else self._keyword(word)
        if not found:
            raise ShellError(f"syntax error: `{word}` is missing")

    def _unexpected(self) -> ShellError:
        return ShellError(f"syntax error near `{self._text[self._at : self._at + 20] or 'the end'}`")

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > limits.SHELL_NESTING:
            raise ShellError("the command line is nested too deeply")
        yield
        self._depth -= 1

    def _skip_lines(self) -> None:
        while self._token(r"\n"):
            self._read_documents()

    def _script(self) -> CommandList:
        script: CommandList = []
        with self._deeper():
            self._skip_lines()
            while not self._sees(_CLOSERS):
                script.append(self._pipeline(""))
                while joint := self._token(r"&&|\|\|"):
                    self._skip_lines()
                    script.append(self._pipeline(joint[0]))
                self._token("[;&]")
                self._skip_lines()
        return script

    def _pipeline(self, after: str) -> Pipeline:
        negated = self._keyword("!")
        commands = [self._command()]
        while self._token(r"\|(?!\|)&?"):
            self._skip_lines()
            commands.append(self._command())
        return Pipeline(commands, after, negated)

    def _command(self) -> SimpleCommand:
        redirections: list[Redirection] = []
        action = self._compound() or self._call(redirections)
        while redirection := self._redirection():
            redirections.append(redirection)
        return SimpleCommand(action, redirections)

    def _compound(self) -> Group | Choice | Loop | None:
        if lacking := self._token(rf"(?:while|until|case|function){_WORD_END}|\(\(|{_NAME} *\(\)"):
            raise _unsupported(lacking[0])
        if self._token(r"\("):
            return Group(self._script_until(")"), is_subshell=True)
        if self._keyword("{"):
            return Group(self._script_until("}"), is_subshell=False)
        if self._keyword("if"):
            return self._choice()
        if self._keyword("for"):
            return self._loop()
        return None

    def _script_until(self, closer: str) -> CommandList:
        script = self._script()
        self._expect(closer)
        return script

    def _choice(self) -> Choice:
        branches = [(self._script_until("then"), self._script())]
        while self._keyword("elif"):
            branches.append((self._script_until("then"), self._script()))
        otherwise = self._script() if self._keyword("else") else []
        self._expect("fi")
        return Choice(branches, otherwise)

    def _loop(self) -> Loop:
        name = self._token(_NAME)
        if not name:
            raise self._unexpected()
        self._expect("in")
        words = []
        while word := self._word():
            words.append(word)
        self._token(";")
        self._skip_lines()
        self._expect("do")
        return Loop(name[0], words, self._script_until("done"))

    def _call(self, redirections: list[Redirection]) -> Call:
        call = Call()
        while True:
            if redirection := self._redirection():
                redirections.append(redirection)
            elif not call.words and (assigned := self._take(f"({_NAME})=")):
                call.assignments.append((assigned[1], self._unquoted()))
            elif word := self._word():
                call.words.append(word)
            elif call.words or call.assignments or redirections:
                return call
            else:
                raise self._unexpected()

    def _redirection(self) -> Redirection | None:
        found = self._token(_REDIRECTION)
        if not found:
            return None
        if self._sees(r"\("):
            raise _unsupported(f"{found[2]}(")
        target = self._word()
        if not target:
            raise self._unexpected()
        redirection = Redirection(found[1], found[2], target)
        if redirection.operator in ("<<", "<<-"):
            written = self._text[found.end() : self._at].strip()
            last_line = re.sub(r"""['"\\]""", "", written)
            self._documents.append((redirection, last_line, last_line == written))
        return redirection

    def _read_documents(self) -> None:
        for redirection, last_line, expands in self._documents:
            lines = []
            while found := self._take(r"[^\n]*\n|[^\n]+"):
                line = found[0].lstrip("\t") if redirection.operator == "<<-" else found[0]
                if line.rstrip("\r\n") == last_line:
                    break
                if self._depth > 1 and line.startswith(f"{last_line})"):
                    # Bash lets the bracket of `$(cat <<EOF` follow on the document's last line.
                    self._at -= len(line) - len(last_line)
                    break
                lines.append(line)
            redirection.target = (Text("".join(lines)),)
            if expands:
                redirection.target = _Parser("".join(lines), self._depth)._quoted("")
        self._documents.clear()

    def _word(self) -> Word:
        self._take(_BLANK.pattern)
        return self._unquoted()

    def _unquoted(self) -> Word:
        parts: list[Part] = []
        while not self._sees(_WORD_END):
            if self._take(r"\\\n"):
                continue
            if found := self._take(r"\\(.)") or self._take(r"'([^']*)'"):
                parts.append(Text(found[1]))
            elif found := self._take(r"\$'((?:[^'\\]|\\.)*)'"):
                parts.append(Text(unescape(found[1])))
            elif self._take('"'):
                parts += self._quoted('"')
            elif self._sees("'"):
                raise ShellError("syntax error: a quote is not closed")
            else:
                parts.append(self._expansion(quoted=False) or self._plain(r"""[^\s;&|()<>\\'"$`]+"""))
        return tuple(parts)

    def _quoted(self, closer: str) -> Word:
        """What stands before `closer`, in which only `$` and backticks expand. With no closer, all that is left."""
        parts: list[Part] = [Text("")]
        while not self._take(re.escape(closer) or r"\Z"):
            if self._sees(r"\Z"):
                raise ShellError(f"syntax error: `{closer}` is missing")
            if self._take(r"\\\n"):
                continue
            if found := self._take(rf"\\([$`\\{closer}])"):
                parts.append(Text(found[1]))
            else:
                parts.append(self._expansion(quoted=True) or self._plain(rf"[^$`\\{closer}]+"))
        return tuple(parts)

    def _plain(self, run: str) -> Text:
        """A run of ordinary characters, or else the one that turned out to have no meaning here."""
        start = self._at
        self._take(f"{run}|.")
        return Text(self._text[start : self._at])

    def _expansion(self, *, quoted: bool) -> Variable | Substitution | None:
        if found := self._take(rf"\$({_NAME}|[0-9?])") or self._take(rf"\$\{{({_NAME}|[0-9?])\}}"):
            return Variable(found[1], quoted)
        if found := self._take(rf"\$\{{({_NAME}):?-"):
            with self._deeper():
                return Variable(found[1], quoted, self._quoted("}"))
        if found := self._take(r"\$\(\(|\$\{[^}]{0,40}\}?"):
            raise _unsupported(found[0])
        if self._take(r"\$\("):
            return Substitution(self._script_until(")"), quoted)
        if found := self._take(r"`((?:[^`\\]|\\.)*)`"):
            inner = re.sub(r"\\([$`\\])", r"\1", found[1])
            return Substitution(_Parser(inner, self._depth).whole(), quoted)
        return None


def _unsupported(written: str) -> ShellError:
    return ShellError(f"this shell does not support `{written}`; write simpler commands")
