"""A subject with some of its files changed, held in memory."""

from collections.abc import Mapping
from dataclasses import replace

from skill_evals.domain.suite import BundledFile, Links, Skill


def file_holding(data: bytes, *, executable: bool = False) -> BundledFile:
    return BundledFile(lambda: data, executable)


def with_files(skill: Skill, files: Mapping[str, BundledFile | None]) -> Skill:
    """A variant with these bundled or linked files replaced, added or, with None, taken away.

    A bundled file is known by its key in `Skill.files`, and a linked one by its key in `Links.files`.
    """
    linked = {place: file for place, file in files.items() if place in skill.links.files}
    bundled = {**skill.files, **{place: file for place, file in files.items() if place not in linked}}
    variant = replace(skill, files={place: file for place, file in sorted(bundled.items()) if file})
    if not linked:
        return variant

    def find_links(subject: Skill) -> Links:
        assert skill.find_links
        return _relinked(skill.find_links(subject), linked)

    return replace(variant, find_links=find_links)


def _relinked(links: Links, changed: Mapping[str, BundledFile | None]) -> Links:
    files = {}
    for place, linked in links.files.items():
        if file := changed.get(place, linked.file):
            files[place] = replace(linked, file=file)
    gone = links.files.keys() - files.keys()
    places = {
        document: {written: place for written, place in paths.items() if place not in gone}
        for document, paths in links.places.items()
    }
    return replace(links, files=files, places=places)
