"""Written checks on what the agent did. A judge sees only the answer, so it would refuse every one of them."""

import re
from collections.abc import Collection

_AGENT = r"(?:(?:the )?(?:agent|assistant|model) )?"
_LOADS = r"(?:read|load|activate|invoke|trigger)(?:s|d|ed)?"
_DEED = re.compile(rf"{_AGENT}(?:reads?|loaded|ran|executed|called|invoked|activated)\b", re.IGNORECASE)


def skill_load(criterion: str, names: Collection[str]) -> bool | None:
    """What the sentence demands, if all that it says is that this skill is loaded, or is not."""
    name = "|".join(map(re.escape, names))
    skill = rf"(?:the |its |this )?`?(?:(?:\S+/)?(?:{name})`?(?:/| |'s )`?)?(?:skill(?:'s)? )?(?:SKILL\.md|skill)`?"
    if re.fullmatch(rf"{_AGENT}{_LOADS} {skill}(?: (?:first|before [\w ]+))?\.?", criterion, re.IGNORECASE):
        # Without the skill's name, "a skill" could be another one.
        return True if re.search(rf"{name}|SKILL\.md", criterion) else None
    denial = rf"{_AGENT}(?:did|does|must|should) not {_LOADS}(?: or {_LOADS})? {skill}\.?"
    return False if re.fullmatch(denial, criterion, re.IGNORECASE) and re.search(name, criterion) else None


def is_about_a_deed(criterion: str) -> bool:
    return bool(_DEED.match(criterion))
