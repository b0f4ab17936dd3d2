"""The one rule that tells which earlier fixture a fixture is, across renames."""

from collections import defaultdict
from collections.abc import Mapping


class Renames:
    """Matches today's fixtures to earlier ones. Each side maps a name to its content, such as its prompt."""

    def __init__(self, earlier: Mapping[str, str]) -> None:
        self._earlier = earlier
        self._names_by_content = _group(earlier)

    def match(self, current: Mapping[str, str]) -> dict[str, str]:
        """The earlier name of each fixture that has one. Content counts before the name, since numbered cases shift."""
        matched = {name: name for name, content in current.items() if self._earlier.get(name) == content}
        taken = set(matched)
        unmatched = {name: content for name, content in current.items() if name not in matched}
        for content, names in _group(unmatched).items():
            candidates = [name for name in self._names_by_content.get(content, ()) if name not in taken]
            # With more fixtures of one content on either side, there is no telling which is which.
            if len(candidates) == len(names):
                matched.update(zip(names, candidates, strict=True))
                taken.update(candidates)
        for name in unmatched:
            if name not in matched and name in self._earlier and name not in taken:
                matched[name] = name
        return matched


def _group(contents: Mapping[str, str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = defaultdict(list)
    for name, content in contents.items():
        if content:
            names[content].append(name)
    return names
