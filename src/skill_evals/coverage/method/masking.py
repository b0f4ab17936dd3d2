"""Sections that a passing group cannot clear: an exception is not missed while its rule is removed with it."""

from collections.abc import Collection, Iterable, Mapping

from skill_evals.coverage.method.evidence import Sections


def possible_masks(sections: Sections, passing: Iterable[Sections]) -> dict[int, Sections]:
    """For each section that has any, the others that went with it in all its passing removals."""
    masks = {section: sections - {section} for section in sections}
    for removed in passing:
        for section in removed & sections:
            masks[section] &= removed
    return {section: others for section, others in masks.items() if others}


def unmasking_removal(masks: Mapping[int, Sections], tried: Collection[Sections]) -> Sections:
    """A removal that parts many sections from their masks. One that was tried is halved, down to a single section."""
    chosen: list[int] = []
    for section in sorted(masks):
        parted = len(masks[section].difference(chosen))
        rejoined = sum(section in masks[other] for other in chosen)
        if parted > rejoined:
            chosen.append(section)
    while len(chosen) > 1 and frozenset(chosen) in tried:
        chosen = chosen[: len(chosen) // 2]
    return frozenset(chosen)
