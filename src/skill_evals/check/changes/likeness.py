"""How like a query each of many texts is, by BM25."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log

# BM25's usual constants: how soon a repeated word stops counting, and how much a long text is marked down.
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75
# Words that start alike count as one, such as "commits" and "committing".
_STEM_LETTERS = 6
# Thai, Japanese and Chinese put no space between words, so each of their characters stands for one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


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
