"""Reading leads by looking their words up. It needs neither torch nor a download."""

import hashlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storyforest_models.entities.chinese import find_names
from storyforest_models.entities.times import find_times
from storyforest_models.fast import LEXICON
from storyforest_models.fast.lexicon import Lexicon, Words, reach, rows_in
from storyforest_models.fast.unlisted import vector_of
from storyforest_models.lazy import lazy_imports
from storyforest_models.reader import Reading
from storyforest_models.spans import ORGANISATION, OTHER, PERSON, PLACE, Span, Trigger, merge_spans
from storyforest_models.tagging import LANGUAGES
from storyforest_models.tagging.sentences import cut_windows
from storyforest_models.weights import find_weights

with lazy_imports():
    import rjieba

NAME_TYPES = ("", PERSON, PLACE, ORGANISATION, OTHER, "unknown")
UNKNOWN = len(NAME_TYPES) - 1
PARTICULAR = 0.8  # The length of the words' random directions, beside a meaning of length 1.


class LexiconReader:
    """The fast profile's `TextReader`."""

    device = "cpu"

    def __init__(self, folder: Path | None = None) -> None:
        path = find_weights(LEXICON, folder)
        self._lexicon = Lexicon.load(path)
        self.fingerprint = self.version = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        arrays = self._lexicon.arrays
        self._meanings = arrays["meanings"] * arrays["scales"][:, None].astype(np.float32)
        signs = np.unpackbits(arrays["signs"], axis=1).astype(np.float32) * 2 - 1
        self._directions = signs * np.float32(PARTICULAR / np.sqrt(signs.shape[1]))

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        words = Words.of(texts)
        return self._sum(words, rows_in(self._lexicon.arrays["words"], words.hashes), len(texts))[0]

    def share_cores(self, ways: int) -> None:
        """Nothing to do: it uses one core."""

    def windows(self, text: str) -> list[tuple[int, int]]:
        return cut_windows(text, reach)

    def read(self, texts: Sequence[str], langs: Sequence[str]) -> list[Reading]:
        words = Words.of(texts)
        rows = rows_in(self._lexicon.arrays["words"], words.hashes)
        vectors, logits = self._sum(words, rows, len(texts))
        chances = 1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)
        categories = [self._lexicon.categories[best] for best in logits.argmax(1).tolist()]
        triggers, names = self._triggers(words, rows, len(texts)), self._names(words, rows, texts)
        readings = []
        for row, (text, lang) in enumerate(zip(texts, langs, strict=True)):
            read = text[: reach(text)]
            if lang not in LANGUAGES:
                vector = _unit(vector_of(text, self._directions)[None])[0].astype(np.float16)
                readings.append(Reading(vector, (), (), "", 0.0, len(read)))
                continue
            own = find_names(rjieba.tag(read)) if lang == "zh" else names[row]
            found = tuple(merge_spans(triggers[row])), tuple(merge_spans(find_times(read, lang), own))
            readings.append(
                Reading(vectors[row], *found, categories[row], round(float(chances[row]), 3), len(read))
            )
        return readings

    def _sum(
        self, words: Words, rows: NDArray[np.int64], count: int
    ) -> tuple[NDArray[np.float16], NDArray[np.float32]]:
        """The vectors, and the categories' logits."""
        arrays, categories = self._lexicon.arrays, len(self._lexicon.categories)
        firsts, weights = words.weighed(arrays["rarity"][rows])
        known, signs = rows[firsts], words.hashes[firsts] % len(self._directions)
        sums = np.empty((count, self._meanings.shape[1]), np.float32)
        vectors = np.empty((count, self._directions.shape[1]), np.float32)
        weights = weights.astype(np.float32)
        for row, (a, b) in enumerate(pairwise(words.owners[firsts].searchsorted(range(count + 1)).tolist())):
            sums[row] = weights[a:b] @ self._meanings.take(known[a:b], 0)
            vectors[row] = weights[a:b] @ self._directions.take(signs[a:b], 0)
        meanings = _unit(sums[:, categories:])
        vectors[:, : meanings.shape[1]] += meanings
        return _unit(vectors).astype(np.float16), sums[:, :categories] + arrays["bias"]

    def _triggers(self, words: Words, rows: NDArray[np.int64], count: int) -> list[list[Trigger]]:
        arrays, types = self._lexicon.arrays, self._lexicon.trigger_types
        (chosen,) = arrays["triggers"][rows].nonzero()
        columns = chosen, words.owners[chosen], arrays["triggers"][rows[chosen]], arrays["odds"][rows[chosen]]
        found: list[list[Trigger]] = [[] for _ in range(count)]
        for at, owner, kind, score in zip(*(column.tolist() for column in columns), strict=True):
            start = words.starts[at]
            found[owner].append(Trigger(start, start + len(words.written[at]), types[kind], score))
        return found

    def _names(self, words: Words, rows: NDArray[np.int64], texts: Sequence[str]) -> list[list[Span]]:
        """Runs of capitalised words that are usually in names, or unknown. The last known gives the type."""
        kinds = self._lexicon.arrays["names"][rows]
        # A headline's capitals prove nothing.
        (chosen,) = ((kinds > 0) & ~(words.in_headline & (kinds == UNKNOWN))).nonzero()
        runs: list[list[list[int]]] = [[] for _ in texts]
        for at, owner, kind in zip(
            *(it.tolist() for it in (chosen, words.owners[chosen], kinds[chosen])), strict=True
        ):
            if (word := words.written[at])[0].isupper():
                start, own = words.starts[at], runs[owner]
                if own and own[-1][1] == start - 1 and texts[owner][start - 1] in " .-":
                    own[-1][1:] = start + len(word), own[-1][2] if kind == UNKNOWN else kind
                else:
                    own.append([start, start + len(word), kind])
        return [
            [Span(a, b, OTHER if kind == UNKNOWN else NAME_TYPES[kind]) for a, b, kind in own if b - a > 1]
            for own in runs
        ]


def _unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-9)))
