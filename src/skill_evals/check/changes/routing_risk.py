"""Which of the other suites' prompts a changed catalog most endangers, and which can wait for the scheduled run.

Only the two commits decide, and never the cache, so that every shard makes the same choice.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, log

from skill_evals.check.changes.change import Change
from skill_evals.domain.suite import Fixture, Subject, Suite
from skill_evals.engine.scope import Reach, Scope

# BM25's usual constants: how soon a repeated word stops counting, and how much a long text is marked down.
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75
# Words that start alike count as one, such as "commits" and "committing".
_STEM_LETTERS = 6
# Thai, Japanese and Chinese put no space between words, so each of their characters stands for one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


@dataclass(frozen=True, order=True)
class CatalogEntry:
    """What an agent is shown of a skill before it loads one."""

    name: str
    description: str


@dataclass(frozen=True)
class _RoutingCheck:
    """A prompt whose routing would take a call. `turn` is its place among those of its suite."""

    suite: Suite
    fixture: Fixture
    turn: int
    loaded: set[str]


def changed_entries(old: Sequence[Subject], new: Sequence[Subject]) -> list[CatalogEntry]:
    """The entries that only one of two catalogs has. An edited description gives two: the old and the new."""
    before = {CatalogEntry(skill.name, skill.listing) for skill in old if skill.listed}
    after = {CatalogEntry(skill.name, skill.listing) for skill in new if skill.listed}
    return sorted(before ^ after)


def bound_routing(
    scopes: Mapping[Suite, Scope], changes: Mapping[Suite, Change], entries: Sequence[CatalogEntry], most: int
) -> dict[Suite, Scope]:
    """The scopes, with all but the `most` riskiest routing checks deferred."""
    checks = []
    for suite, scope in scopes.items():
        if scope.reach is Reach.ROUTING:
            checks += _routing_checks(changes[suite], scope.borrowers)
    deferred: dict[Suite, set[str]] = {suite: set() for suite in scopes}
    for check in _riskiest_first(checks, entries)[most:]:
        deferred[check.suite].add(check.fixture.name)
    return {suite: replace(scope, deferred=frozenset(deferred[suite])) for suite, scope in scopes.items()}


def _routing_checks(change: Change, borrowers: Collection[str]) -> list[_RoutingCheck]:
    suite = change.head.suite
    paid = [each for each in suite.fixtures if each.name not in borrowers and not change.reuses_baseline(each)]
    return [_RoutingCheck(suite, fixture, turn, change.loaded_by(fixture)) for turn, fixture in enumerate(paid)]


def _riskiest_first(checks: Sequence[_RoutingCheck], entries: Sequence[CatalogEntry]) -> list[_RoutingCheck]:
    """Those that loaded a changed skill, then the likest to a changed entry. Equals take turns among the suites."""
    checks = sorted(checks, key=lambda check: (check.turn, check.suite.name))
    names = {entry.name for entry in entries}
    places = _best_places(["\n".join(check.fixture.turns) for check in checks], entries)
    order = sorted(range(len(checks)), key=lambda at: (names.isdisjoint(checks[at].loaded), places[at]))
    return [checks[at] for at in order]


def _best_places(prompts: Sequence[str], entries: Sequence[CatalogEntry]) -> list[float]:
    """Each prompt's best place in any entry's ranking. By scores, one long description would crowd out the others."""
    index = TextIndex(prompts)
    places = [inf] * len(prompts)
    for entry in entries:
        scores = index.scores(f"{entry.name} {entry.description}")
        ranking = sorted((-score, position) for position, score in scores.items())
        for place, (_, position) in enumerate(ranking):
            places[position] = min(places[position], place)
    return places


def _stems(text: str) -> list[str]:
    return [word.removesuffix("s")[:_STEM_LETTERS] for word in _WORD.findall(text.casefold())]


class TextIndex:
    """Texts, looked up by their words."""

    def __init__(self, texts: Sequence[str]) -> None:
        stemmed = [_stems(text) for text in texts]
        self._size = len(texts)
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        words = sum(map(len, stemmed))
        for position, stems in enumerate(stemmed):
            for stem, count in Counter(stems).items():
                relative_length = len(stems) * self._size / words
                damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative_length)
                self._weights[stem][position] = count * (_SATURATION + 1) / (count + damping)

    def scores(self, query: str) -> dict[int, float]:
        """The score of each text that shares a word with the query, by its position."""
        scores: dict[int, float] = defaultdict(float)
        for stem in dict.fromkeys(_stems(query)):
            weights = self._weights.get(stem, {})
            rarity = log(1 + (self._size - len(weights) + 0.5) / (len(weights) + 0.5))
            for position, weight in weights.items():
                scores[position] += rarity * weight
        return scores
