"""One page of one day's articles, with its indexes. Each is built when it is first needed."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.passages import ends_of
from storyforest.domain.ragged import Ints, sizes_of
from storyforest.domain.records import KEYWORDS, WindowArticle
from storyforest.topics.graph import KeywordCounts


def passages_in(window_article: WindowArticle) -> list[int]:
    """The hashes of an article's clauses."""
    return list(np.frombuffer(window_article.passages, "<u4").tolist())


def keys_of(window_articles: Sequence[WindowArticle]) -> NDArray[np.uint32]:
    """A row of keyword hashes for each article."""
    return np.frombuffer(
        b"".join([window_article.keys for window_article in window_articles]), "<u4"
    ).reshape(-1, KEYWORDS)


def numbers_of(window_articles: Sequence[WindowArticle]) -> Ints:
    return np.array([window_article.member.number for window_article in window_articles], np.int64)


def posting(keys: Ints, numbers: Ints | int) -> Ints:
    """Pack a key and an article's number into one integer, which sorts by key and then by number."""
    return keys >> 1 << 32 | numbers


class Page:
    """Some articles of one day, in memory.

    `ids` lists all of them. `window_articles` leaves reprints out, so that they add to no count of terms.
    """

    def __init__(self, day: int, window_articles: Iterable[WindowArticle]) -> None:
        self.day = day
        self.last_near = self.last_in_reach = 0  # In moves of the window.
        self.ids: list[str] = []
        self.window_articles: list[WindowArticle] = []
        self._postings, self._posted = np.zeros(0, np.int64), 0
        self._keywords: KeywordCounts | None = None
        self.add(window_articles)

    def add(self, window_articles: Iterable[WindowArticle]) -> list[WindowArticle]:
        """Add articles, and return those that are not reprints."""
        window_articles = list(window_articles)
        originals = [
            window_article for window_article in window_articles if not window_article.member.duplicate_of
        ]
        self.ids += [window_article.member.id for window_article in window_articles]
        self.window_articles += originals
        self._keywords = None
        return originals

    @property
    def postings(self) -> Ints:
        """The sorted `posting` of each article under each of its keywords, and its first and last clauses."""
        if new := self.window_articles[self._posted :]:
            keys, numbers = keys_of(new).astype(np.int64), numbers_of(new)
            ends = [ends_of(passages_in(window_article)) for window_article in new]
            passages = np.array([passage for some in ends for passage in some], np.int64)
            added = np.append(
                posting(keys, numbers[:, None])[keys != 0], posting(passages, numbers.repeat(sizes_of(ends)))
            )
            added.sort()
            self._postings = np.insert(self._postings, self._postings.searchsorted(added), added)
            self._posted = len(self.window_articles)
        return self._postings

    @property
    def keywords(self) -> KeywordCounts:
        self._keywords = self._keywords or KeywordCounts.of(keys_of(self.window_articles))
        return self._keywords
