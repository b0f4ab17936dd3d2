"""What the adapters share."""

from skill_evals.core.facts import Code
from skill_evals.reports.sentences import SENTENCES


class OldConstructor(type):
    """The metaclass of an adapter whose `__new__` takes the released arguments and returns today's class, its base."""

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls.__bases__[0])


def code_for(sentence: str, otherwise: Code) -> Code:
    """The code of a reason that the release passed around in words."""
    for code, words in SENTENCES.items():
        if words == sentence:
            return Code(code)
    return otherwise
