"""Finding reprints and boilerplate, from the clauses that an article shares with earlier ones.

If the shared text is what both headlines are about, the article is a reprint. If not, the text is
boilerplate, such as a site's footer, and its terms are dropped. The engine calls `screen` for each step.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.clean_text import cleaned, headline_of
from storyforest.analysis.passages import clauses_of, ends_of, hash_clauses, size
from storyforest.analysis.terms import IN_TITLE, NAME, NUMBER, read_terms, search_words
from storyforest.domain.analysis import Analysis
from storyforest.domain.article import Article, ReceivedArticle
from storyforest.domain.ragged import owners_of, sizes_of
from storyforest.domain.records import DAY, WindowArticle
from storyforest.linking.window import Window
from storyforest.linking.window_page import passages_in
from storyforest_models.background import hash_terms

COPIED = 0.7  # The share of a reprint's text that its original has.
REPRINT_SECONDS = 7 * DAY
SHORT_BYTES = 150  # A notice this short can recur word for word, so its reprints come within a day.
NOTICEABLE = 0.15  # A smaller share of boilerplate is left to the weighing of terms.
HOLDERS = 4  # The most earlier articles that a new one's text is compared with.


@dataclass(frozen=True)
class _Printed:
    """An earlier article that a new one may share text with."""

    id: str
    time: int
    title: str
    passages: Sequence[int]
    terms: NDArray[np.uint32] | list[str]  # Of this step's articles, few are ever hashed.


def screen(
    window: Window, step: Sequence[tuple[ReceivedArticle, Analysis]], numbers: Sequence[int]
) -> list[tuple[Analysis, str]]:
    """Each analysis without its boilerplate, and the id of the article that it reprints, or ""."""
    ends = [ends_of(analysis.passages) for _, analysis in step]
    keys = np.fromiter(chain.from_iterable(ends), np.int64)
    stored = window.holding(keys, owners_of(sizes_of(ends)), np.array(numbers), HOLDERS)
    reader = _Screen()
    return [reader.read(*analysed, holders) for analysed, holders in zip(step, stored, strict=True)]


class _Screen:
    """Screens the articles of one step in order, and remembers them, since they are not in the window yet."""

    def __init__(self) -> None:
        self._step: list[_Printed] = []
        self._rows: defaultdict[int, list[int]] = defaultdict(list)

    def read(
        self, received: ReceivedArticle, analysis: Analysis, stored: list[WindowArticle]
    ) -> tuple[Analysis, str]:
        original, boilerplate = "", set[int]()
        holders = self._holders(analysis.passages, stored)
        if holders:
            article = cleaned(received.article)
            clauses = clauses_of(article.text)
            text_of = dict(zip(hash_clauses(clauses), clauses, strict=False))
            headline = search_words(article.title)
            for other in holders:
                shared = set(analysis.passages).intersection(other.passages)
                words = search_words(" ".join(text_of.get(passage, "") for passage in shared))
                theirs = search_words(headline_of(other.title))
                same_headline = len(headline & theirs) >= COPIED * len(headline | theirs)
                is_news = (
                    not headline
                    or _is_about(headline, words)
                    or (headline & words and _is_about(theirs, words))
                )
                if (same_headline or not headline or (is_news and _is_about(theirs, words))) and _reprints(
                    received, analysis, other, shared
                ):
                    original = original or other.id
                elif not is_news:
                    boilerplate |= shared
            if article.text.strip() and size(boilerplate) >= NOTICEABLE * size(analysis.passages):
                analysis = _without(boilerplate, article, analysis, text_of)
        if not original:
            self._note(received, analysis)
        return analysis, original

    def _holders(self, passages: list[int], stored: list[WindowArticle]) -> list[_Printed]:
        """The earlier originals that start or end most as this text does."""
        rows = [row for key in ends_of(passages) for row in self._rows.get(key, ())]
        if not (rows or stored):
            return []
        found = [
            _Printed(it.member.id, it.member.time, it.title, passages_in(it), it.gist.hashes) for it in stored
        ] + [self._step[row] for row, _ in Counter(rows).most_common(HOLDERS)]
        shares = [(size(set(passages).intersection(other.passages)), other) for other in found]
        ranked = sorted(shares, key=lambda pair: (-pair[0], pair[1].time, pair[1].id))
        return [other for share, other in ranked[:HOLDERS] if share >= NOTICEABLE * size(passages)]

    def _note(self, received: ReceivedArticle, analysis: Analysis) -> None:
        for key in ends_of(analysis.passages):
            self._rows[key].append(len(self._step))
        title, terms = received.article.title, analysis.terms
        self._step.append(_Printed(received.id, received.time, title, analysis.passages, terms))


def _is_about(headline: set[str], words: set[str]) -> bool:
    return len(headline & words) >= min(max(2, len(headline) / 4), len(headline))


def _reprints(received: ReceivedArticle, analysis: Analysis, other: _Printed, shared: set[int]) -> bool:
    reach = REPRINT_SECONDS if size(shared) > SHORT_BYTES else DAY
    if size(shared) < COPIED * size(analysis.passages) or abs(received.time - other.time) >= reach:
        return False
    # A form filled in with another name or number is other news, however much of it is the same.
    particulars = [
        term
        for term, flags in zip(analysis.terms, analysis.flags, strict=True)
        if flags & (NAME | NUMBER) and (flags & IN_TITLE or size(shared) < 0.85 * size(analysis.passages))
    ]
    theirs = hash_terms(other.terms) if isinstance(other.terms, list) else other.terms
    return bool(np.isin(hash_terms(particulars), theirs).sum() >= 0.8 * len(particulars))


def _without(
    boilerplate: set[int], article: Article, analysis: Analysis, text_of: dict[int, str]
) -> Analysis:
    own = [passage for passage in analysis.passages if passage not in boilerplate]
    if size(own) < (1 - COPIED) * size(analysis.passages) and analysis.headline:
        return analysis.headline.model_copy(update={"passages": analysis.passages})
    text = ". ".join(clause for passage, clause in text_of.items() if passage not in boilerplate)
    kept = read_terms(article.title, text, analysis.lang)[1]
    return analysis.with_terms([row for row, term in enumerate(analysis.terms) if term in kept])
