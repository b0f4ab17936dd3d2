"""Joins the results of shards and profiles into the one that a single run would have given."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from skill_evals.check.saved import RESULT_FILE, load_result
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import Result, Shard
from skill_evals.domain.spending import in_order
from skill_evals.domain.transcript import Tokens

T = TypeVar("T")
_MOST_SHARDS = 1000


def merge_saved(folders: Sequence[Path], output: Path) -> Result:
    """A folder holds one result, or folders that each do. `output` is where the merged one will go."""
    results: list[Result] = []
    missing: list[str] = []
    for folder in folders:
        if (folder / RESULT_FILE).exists():
            results.append(load_result(folder))
        elif inner := _folders_with_results(folder, output):
            results += map(load_result, inner)
        else:
            missing.append(str(folder))
    return _merged(results, missing)


def _folders_with_results(parent: Path, output: Path) -> list[Path]:
    """Without `output`, whose result is that of an earlier merge."""
    folders = [file.parent for file in parent.glob(f"*/{RESULT_FILE}")]
    return sorted(folder for folder in folders if os.path.realpath(folder) != os.path.realpath(output))


def _merged(results: Sequence[Result], missing: Sequence[str]) -> Result:
    """One result from many. `missing` names folders that should have held a result."""
    profiles: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda each: (each.profile, _index(each))):
        # A result that was merged before names its profiles only in its skills.
        profile = result.profile or "+".join(sorted({skill.profile for skill in result.skills}))
        profiles.setdefault(profile, []).append(result)
    gaps = [Fact.of(Code.RESULT_MISSING, folder=folder) for folder in missing]
    parts: list[Result] = []
    for profile in sorted(profiles):
        gaps += _gaps(profile, profiles[profile])
        parts += _distinct(profiles[profile])
    if len({result.base for result in results if not result.problems}) > 1:
        gaps.append(Fact.of(Code.BASES_DIFFER))
    skills = sorted((skill for part in parts for skill in part.skills), key=lambda each: (each.name, each.profile))
    gated = {skill.name for skill in skills}
    return Result(
        format=1,
        skills=tuple(skills),
        base=next((part.base for part in parts if part.base), ""),
        left_out=tuple(name for name in _joined(part.left_out for part in parts) if name not in gated),
        untested=_joined(part.untested for part in parts),
        loosened=_joined(part.loosened for part in parts),
        stopped=_joined(part.stopped for part in parts),
        untested_blocks=any(part.untested_blocks for part in parts),
        warnings=_joined(part.warnings for part in parts),
        problems=_joined(part.problems for part in parts),
        gaps=_joined([tuple(gaps), *(part.gaps for part in parts)]),
        touched=bool(gaps) or any(part.touched for part in parts),
        folder=parts[0].folder if parts else "",
        calls=sum(part.calls for part in parts),
        reused=sum(part.reused for part in parts),
        tokens=sum((part.tokens for part in parts), Tokens()),
        spending=in_order(spend for part in parts for spend in part.spending),
        starving=next((part.starving for part in parts if part.starving), None),
        unevaluated_blocks=any(part.unevaluated_blocks for part in parts),
        routing_deferred=max((part.routing_deferred for part in parts), default=0),
    )


def _index(result: Result) -> int:
    return result.shard.index if result.shard else 1


def _distinct(results: Sequence[Result]) -> list[Result]:
    """One result for each shard, or a repeated one would double its rows. A failure in either copy stands."""
    failures_last = sorted(results, key=lambda result: result.verdict == "fail")
    by_shard = {result.shard: result for result in failures_last}
    return sorted(by_shard.values(), key=_index)


def _joined(groups: Iterable[tuple[T, ...]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _gaps(profile: str, parts: Sequence[Result]) -> Iterator[Fact]:
    if any(part.problems or part.gaps for part in parts):
        return
    counts = {part.shard.count if part.shard else 1 for part in parts}
    if len(counts) > 1 or len({part.plan for part in parts}) > 1:
        yield Fact.of(Code.SHARDS_DIFFER, profile=profile)
        return
    count = min(counts.pop(), _MOST_SHARDS)
    seen = Counter(map(_index, parts))
    for index in range(1, count + 1):
        if seen[index] == 0:
            yield Fact.of(Code.SHARD_MISSING, shard=Shard(index, count), profile=profile)
        elif seen[index] > 1:
            yield Fact.of(Code.SHARD_REPEATED, shard=Shard(index, count), profile=profile)
