"""The part of `suites.prose_checks` that today's code has no use for."""

import re

_AGENT = r"(?:(?:the )?(?:agent|assistant|model) )"
_DOES = r"(?:reads?|load(?:s|ed)|r[au]ns?|execute[sd]|call(?:s|ed)|invoke[sd]|activate[sd])\b"
_THING = r"\b(?:skill|script|command|tool|API|file)\b|\w\.(?:md|py|sh)\b"
_DEED = re.compile(rf"{_AGENT}{_DOES}|{_DOES}.*(?:{_THING})", re.IGNORECASE)


def is_about_a_deed(criterion: str) -> bool:
    """Whether a criterion is about what the agent did, such as running a script, and not about its answer."""
    return bool(_DEED.match(criterion))
