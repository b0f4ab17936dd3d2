"""A prompt that calls a skill by name, such as `/deploy staging`, and the arguments that it gives."""

import re
from dataclasses import dataclass

from skill_evals.domain.suite import Subject

# The name may follow its plugin's, as in `/ops:deploy`.
_CALL = re.compile(r"\s*[/$](?:[\w.-]+:)?(\S+)(.*)", re.DOTALL)
_PLACEHOLDER = re.compile(r"(?P<escape>\\?)\$(?:ARGUMENTS\[(?P<index>\d{1,9})\]|(?P<word>\w+))")
_WORD = re.compile(r"\"([^\"]*)\"|'([^']*)'|(\S+)")
# What is asked without the skill when the prompt was only its name. Providers refuse an empty message.
_NO_REQUEST = "Go ahead."


@dataclass(frozen=True)
class Invocation:
    """A user's call of a skill. `arguments` is all that follows the name."""

    skill: Subject
    arguments: str

    @property
    def request(self) -> str:
        """The prompt for an agent that lacks the skill."""
        return self.arguments or _NO_REQUEST

    def spelled(self, sign: str) -> str:
        """The prompt for an agent that calls skills with this sign."""
        return f"{sign}{self.skill.name} {self.arguments}".rstrip()

    def fill(self, body: str) -> str:
        """The body with its placeholders filled, by Claude Code's rules. A position with no argument stays as it is."""
        words = ["".join(groups) for groups in _WORD.findall(self.arguments)]
        by_position = {str(position): word for position, word in enumerate(words)}
        by_name = {name: by_position.get(str(position), "") for position, name in enumerate(self._names())}
        values = {**by_name, **by_position, "ARGUMENTS": self.arguments}

        def filled(placeholder: re.Match[str]) -> str:
            key = placeholder["index"] or placeholder["word"]
            if placeholder["escape"] and (key in values or key.isdigit()):
                return placeholder[0][1:]
            return values.get(key, placeholder[0])

        return _PLACEHOLDER.sub(filled, body)

    def _names(self) -> list[str]:
        declared = self.skill.front_matter.get("arguments")
        if isinstance(declared, str):
            return declared.split()
        if isinstance(declared, list):
            return [str(name) for name in declared]
        return []


def invocation_of(subject: Subject, prompt: str) -> Invocation | None:
    """The call of the subject with which the prompt starts, if it does and a user may call it."""
    call = _CALL.match(prompt)
    if call is None or not subject.is_skill or not subject.user_invocable:
        return None
    if call[1] not in (subject.name, subject.folder.rpartition("/")[2]):
        return None
    return Invocation(subject, call[2].strip())
