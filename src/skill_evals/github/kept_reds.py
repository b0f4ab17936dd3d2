"""Red verdicts in a hidden line of our comment, so that a job with no cache cannot turn one green by chance."""

import base64
import json
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from skill_evals.domain.result import SkillResult
from skill_evals.files.codec import decode, encode

# Only the line right below the marker counts. Further down, the comment quotes what a model said.
_LINE = re.compile(r"[^\n]*\n<!-- reds ([A-Za-z0-9+/=]+) -->")
_MOST_CHARACTERS = 25_000
# So many always fit, with nothing but their verdicts.
_MOST_REDS = 250


@dataclass(frozen=True)
class _Kept:
    reds: tuple[SkillResult, ...] = ()


def read_reds(comment: str) -> tuple[SkillResult, ...]:
    """The reds in a comment that we wrote."""
    if not (found := _LINE.match(comment)):
        return ()
    try:
        return decode(_Kept, json.loads(zlib.decompress(base64.b64decode(found[1])))).reds
    except (ValueError, RecursionError, zlib.error):
        return ()


def reds_line(reds: Sequence[SkillResult], redact: Callable[[str], str]) -> str:
    """The line that holds these reds, in the most detail that fits. It is empty for none."""
    if not reds:
        return ""
    for shortened in (replace, _without_answers, _verdict_only):
        kept = _Kept(tuple(map(shortened, reds[:_MOST_REDS])))
        text = json.dumps(_redacted(encode(kept), redact), ensure_ascii=False)
        packed = base64.b64encode(zlib.compress(text.encode("utf-8", "replace"), 9)).decode()
        if len(packed) <= _MOST_CHARACTERS:
            break
    return f"<!-- reds {packed} -->\n"


def _redacted(data: object, redact: Callable[[str], str]) -> object:
    if isinstance(data, dict):
        return {redact(key): _redacted(value, redact) for key, value in data.items()}
    if isinstance(data, list):
        return [_redacted(item, redact) for item in data]
    return redact(data) if isinstance(data, str) else data


def _without_answers(red: SkillResult) -> SkillResult:
    fixtures = [replace(each, with_skill=None, without_skill=None, before=None) for each in red.fixtures]
    return replace(red, fixtures=tuple(fixtures), history=(), blame=None)


def _verdict_only(red: SkillResult) -> SkillResult:
    return SkillResult(name=red.name, verdict=red.verdict, profile=red.profile, gated=red.gated)
