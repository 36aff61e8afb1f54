"""Analysis of a batch of articles. It reads no store, so any number of workers can do it."""

from collections.abc import Sequence

import numpy as np

from storyforest.analysis.clean_text import cleaned
from storyforest.analysis.frame import account_of, facts_of
from storyforest.analysis.lang.languages import language
from storyforest.analysis.lead import Excerpt, cut, joined, lead_excerpts
from storyforest.analysis.mentions import Mentions, gather
from storyforest.analysis.passages import passages_of
from storyforest.analysis.relative_dates import writers_day
from storyforest.analysis.terms import (
    CAPITALISED,
    IN_LEAD,
    IN_TITLE,
    LOWER_CASE,
    NAME,
    NUMBER,
    Term,
    read_terms,
)
from storyforest.analysis.tolls import find_tolls
from storyforest.analysis.trigger_offsets import predicates_of
from storyforest.domain.analysis import (
    MAX_TERMS,
    Analysis,
)
from storyforest.domain.article import Article, ReceivedArticle
from storyforest_models.background import Background, hash_terms
from storyforest_models.reader import Reading, TextReader

KEYWORD_CANDIDATES = 32


class Analyser:
    """Turns articles into analyses, with the models' `reader`. `Pipeline` builds it."""

    def __init__(self, reader: TextReader, background: Background) -> None:
        self.reader = reader
        self._background = background

    def analyse(self, batch: Sequence[ReceivedArticle]) -> list[Analysis]:
        """An analysis for each article, in order."""
        analyses = [analysis for analysis, _ in self.read(batch)]
        # A text that strays from its title may prove to be boilerplate, so the title is analysed alone too.
        rows = [row for row, each in enumerate(analyses) if batch[row].article.title and _strays(each)]
        for row, (headline, _) in zip(rows, self.read([_headline(batch[row]) for row in rows]), strict=True):
            analyses[row] = analyses[row].model_copy(update={"headline": headline})
        return analyses

    def read(
        self, batch: Sequence[ReceivedArticle], *, whole: bool = False
    ) -> list[tuple[Analysis, Mentions]]:
        """Each article's analysis, with the mentions that it was made from.

        With `whole`, the mentions come from all of each text, and not from its lead alone.
        """
        articles = [cleaned(received.article) for received in batch]
        leads = [lead_excerpts(article.title, article.text) for article in articles]
        terms = [read_terms(article.title, article.text, article.lang) for article in articles]
        readings = self.reader.read(list(map(joined, leads)), [lang for lang, _ in terms])
        results = []
        for received, article, lead, (lang, found), reading in zip(
            batch, articles, leads, terms, readings, strict=True
        ):
            read = self._read_whole(article, lead, lang) if whole else [(lead, reading)]
            mentions = gather(received.article, writers_day(received.moment, lang), read)
            # A round-up has lost its title. It repeats its first item's report, and is no reprint of that.
            passages = (
                passages_of(article.title, article.text)
                if article.title or not received.article.title
                else []
            )
            results.append((self._analyse(article, lang, found, reading, mentions, passages), mentions))
        return results

    def _read_whole(
        self, article: Article, lead: list[Excerpt], lang: str
    ) -> list[tuple[list[Excerpt], Reading]]:
        """The headline is read with the first window, as in a lead."""
        excerpts = [
            Excerpt("text", part.start, article.text[part.start :]) if part.field == "text" else part
            for part in lead
        ]
        windows = [cut(excerpts, start, end) for start, end in self.reader.windows(joined(excerpts))]
        return list(
            zip(windows, self.reader.read(list(map(joined, windows)), [lang] * len(windows)), strict=True)
        )

    def _analyse(
        self,
        article: Article,
        lang: str,
        found: dict[str, Term],
        reading: Reading,
        mentions: Mentions,
        passages: list[int],
    ) -> Analysis:
        keys, terms = list(found), list(found.values())
        hashes = hash_terms(keys)
        flags = np.array([term.flags for term in terms], np.int64)
        # A capital in a headline or at a sentence's start makes no name of an ordinary word.
        likely_name = (flags & CAPITALISED > 0) & ~self._background.is_ordinary(hashes)
        is_name = ((flags & NAME > 0) | likely_name) & (flags & LOWER_CASE == 0)
        flags = flags & (IN_TITLE | IN_LEAD | NUMBER) | NAME * is_name
        counts = np.array([term.count or 1 for term in terms])
        weights = 1 + np.log(counts) + 1.0 * (flags & IN_TITLE > 0) + 0.5 * (flags & IN_LEAD > 0)
        salience = weights * self._background.rarity(hashes, lang) * np.where(is_name, 1.25, 1)
        best = np.argsort(-salience, kind="stable")[:MAX_TERMS].tolist()
        # The category and the tolls of another language would be guesses.
        has_frame = language(lang).has_frames
        category = reading.category if has_frame else ""
        tolls = find_tolls(article.title, article.text) if has_frame else {}
        return Analysis(
            lang=lang,
            terms=[keys[index] for index in best],
            weights=weights[best].round(2).tolist(),
            flags=flags[best].tolist(),
            keywords=[terms[index].label for index in best[:KEYWORD_CANDIDATES]],
            account=account_of(mentions, category, tolls),
            facts=facts_of(mentions, category),
            vector=reading.vector.astype("<f2").tobytes(),
            encoder=self.reader.fingerprint,
            model=self.reader.version,
            passages=passages,
            predicates=predicates_of(mentions),
        )


def _strays(analysis: Analysis) -> bool:
    """Whether the lead takes up hardly a word of the title."""
    in_title = [flags for flags in analysis.flags if flags & IN_TITLE]
    return sum(flags & IN_LEAD > 0 for flags in in_title) < min(2, len(in_title) / 2)


def _headline(received: ReceivedArticle) -> ReceivedArticle:
    article = received.article.model_copy(update={"text": ""})
    return ReceivedArticle(article=article, received_at=received.received_at)
