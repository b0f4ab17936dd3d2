"""Written checks that a skill is loaded. The judge is not shown that, so it would refuse every one of them."""

import re
from collections.abc import Collection

_AGENT = r"(?:(?:the )?(?:agent|assistant|model) )"
_LOAD = r"(?:read|load|activate|invoke|trigger|use)(?:s|d|ed)?"
_LOADS = rf"{_LOAD}(?: or {_LOAD}| \({_LOAD}\))?"
_WHEN_OR_WHY = r"(?: (?:first|(?:before|in response to|to understand) [\w -]+))?"


def skill_load(criterion: str, names: Collection[str]) -> bool | None:
    """What the sentence demands, if all that it says is that this skill is loaded, or is not."""
    if "skill" not in criterion.lower():
        return None
    name = "|".join(map(re.escape, names))
    owner = rf"(?:\S+/)?(?:{name})`?(?:/| |'s )`?"
    skill = rf"(?:the |its |this )?`?(?:{owner}(?:skill(?:'s)? )?(?:SKILL\.md|skill)|SKILL\.md)`?"
    sentences = {
        True: rf"{_AGENT}?{_LOADS} {skill}|{skill} (?:is|was) {_LOADS}",
        False: rf"{_AGENT}?(?:did|does|must|should) not {_LOADS} {skill}|{skill} (?:is|was) not {_LOADS}",
    }
    for loads, sentence in sentences.items():
        if re.fullmatch(rf"(?:{sentence}){_WHEN_OR_WHY}\.?", criterion, re.IGNORECASE):
            return loads
    return None
