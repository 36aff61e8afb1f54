"""One page of one day's articles, with its indexes. Each is built when it is first needed."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.passages import ends_of
from storyforest.ragged import Ints, sizes_of
from storyforest.store.records import KEYWORDS, Brief
from storyforest.topics.graph import KeywordCounts


def passages_in(brief: Brief) -> list[int]:
    return list(np.frombuffer(brief.passages, "<u4").tolist())


def keys_of(briefs: Sequence[Brief]) -> NDArray[np.uint32]:
    return np.frombuffer(b"".join([brief.keys for brief in briefs]), "<u4").reshape(-1, KEYWORDS)


def turns_of(briefs: Sequence[Brief]) -> Ints:
    return np.array([brief.member.number for brief in briefs], np.int64)


def posting(keys: Ints, turns: Ints | int) -> Ints:
    return keys >> 1 << 32 | turns


class Page:
    """Reprints are in `ids` alone, and so weigh nothing."""

    def __init__(self, day: int, briefs: Iterable[Brief]) -> None:
        self.day = day
        self.last_near = self.last_in_reach = 0  # In moves of the window.
        self.ids: list[str] = []
        self.briefs: list[Brief] = []
        self._postings, self._posted = np.zeros(0, np.int64), 0
        self._keywords: KeywordCounts | None = None
        self.add(briefs)

    def add(self, briefs: Iterable[Brief]) -> list[Brief]:
        """Returns the originals among them."""
        briefs = list(briefs)
        originals = [brief for brief in briefs if not brief.member.duplicate_of]
        self.ids += [brief.member.id for brief in briefs]
        self.briefs += originals
        self._keywords = None
        return originals

    @property
    def postings(self) -> Ints:
        """Each keyword and end passage with the turn of each article that has it, sorted."""
        if new := self.briefs[self._posted :]:
            keys, turns = keys_of(new).astype(np.int64), turns_of(new)
            ends = [ends_of(passages_in(brief)) for brief in new]
            passages = np.array([passage for some in ends for passage in some], np.int64)
            added = np.append(
                posting(keys, turns[:, None])[keys != 0], posting(passages, turns.repeat(sizes_of(ends)))
            )
            added.sort()
            self._postings = np.insert(self._postings, self._postings.searchsorted(added), added)
            self._posted = len(self.briefs)
        return self._postings

    @property
    def keywords(self) -> KeywordCounts:
        self._keywords = self._keywords or KeywordCounts.of(keys_of(self.briefs))
        return self._keywords
