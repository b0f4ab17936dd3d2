"""Joins the results of shards and profiles into the one that a single run would have given."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from skill_evals.core.result import Result
from skill_evals.core.transcript import Tokens

T = TypeVar("T")


def merge(results: Sequence[Result], missing: Sequence[str] = ()) -> Result:
    """`missing` names folders that should have held a result."""
    profiles: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda each: (each.profile, _index(each))):
        # A result that was merged before names its profiles only in its skills.
        profile = result.profile or "+".join(sorted({skill.profile for skill in result.skills}))
        profiles.setdefault(profile, []).append(result)
    gaps = [f"`{folder}` holds no result." for folder in missing]
    gaps += [gap for profile, parts in profiles.items() for gap in _gaps(profile, parts)]
    if len({result.base for result in results if not result.problems}) > 1:
        gaps.append("The results were made against different base commits.")
    # A repeated shard is a gap, and counting it twice would also double its rows. A failure in either copy stands.
    distinct = {
        (profile, each.shard): each
        for profile, group in profiles.items()
        for each in sorted(group, key=lambda each: each.verdict == "fail")
    }
    parts = [each for _, each in sorted(distinct.items(), key=lambda entry: (entry[0][0], _index(entry[1])))]
    skills = sorted((skill for part in parts for skill in part.skills), key=lambda each: (each.name, each.profile))
    gated = {skill.name for skill in skills}
    return Result(
        format=1,
        skills=tuple(skills),
        base=next((part.base for part in parts if part.base), ""),
        left_out=tuple(name for name in _joined(part.left_out for part in parts) if name not in gated),
        untested=_joined(part.untested for part in parts),
        loosened=_joined(part.loosened for part in parts),
        warnings=_joined(part.warnings for part in parts),
        problems=_joined(part.problems for part in parts),
        gaps=_joined([tuple(gaps), *(part.gaps for part in parts)]),
        touched=bool(gaps) or any(part.touched for part in parts),
        folder=next((part.folder for part in parts), ""),
        calls=sum(part.calls for part in parts),
        reused=sum(part.reused for part in parts),
        tokens=sum((part.tokens for part in parts), Tokens()),
        unevaluated_blocks=any(part.unevaluated_blocks for part in parts),
    )


def _index(result: Result) -> int:
    return result.shard.index if result.shard else 1


def _joined(groups: Iterable[tuple[T, ...]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _gaps(profile: str, parts: Sequence[Result]) -> Iterator[str]:
    if any(part.problems or part.gaps for part in parts):
        return
    of = f" of profile `{profile}`" if profile else ""
    counts = {part.shard.count if part.shard else 1 for part in parts}
    if len(counts) > 1 or len({part.plan for part in parts}) > 1:
        yield f"The shards{of} come from different runs. Run them all again on one commit."
        return
    count, seen = min(counts.pop(), 1000), Counter(map(_index, parts))
    for index in range(1, count + 1):
        if seen[index] != 1:
            state = "is missing. Run its job again" if not seen[index] else "was given more than once"
            yield f"Shard {index}/{count}{of} {state}."
