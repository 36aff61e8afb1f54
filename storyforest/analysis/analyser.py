"""Analysis of a batch of articles. It reads no store, so any number of workers can do it."""

from collections.abc import Sequence

from storyforest.analysis.clean_text import cleaned
from storyforest.analysis.frame import FrameReader
from storyforest.analysis.lang.languages import language
from storyforest.analysis.lead import Excerpt, cut, joined, lead_excerpts
from storyforest.analysis.mentions import Mentions, gather
from storyforest.analysis.passages import passages_of
from storyforest.analysis.relative_dates import writers_day
from storyforest.analysis.salience import RankedTerms, rank_terms
from storyforest.analysis.terms import (
    IN_LEAD,
    IN_TITLE,
    read_terms,
)
from storyforest.analysis.tolls import find_tolls
from storyforest.analysis.trigger_offsets import predicates_of
from storyforest.domain.analysis import (
    Analysis,
)
from storyforest.domain.article import Article, ReceivedArticle
from storyforest_models.background import Background
from storyforest_models.reader import Reading, TextReader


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
        found = [read_terms(article.title, article.text, article.lang) for article in articles]
        langs = [lang for lang, _ in found]
        readings = self.reader.read(list(map(joined, leads)), langs)
        ranked = rank_terms([terms for _, terms in found], langs, self._background)
        results = []
        for received, article, lead, lang, terms, reading in zip(
            batch, articles, leads, langs, ranked, readings, strict=True
        ):
            read = self._read_whole(article, lead, lang) if whole else [(lead, reading)]
            mentions = gather(received.article, writers_day(received.moment, lang), read)
            # A round-up has lost its title. It repeats its first item's report, and is no reprint of that.
            passages = (
                passages_of(article.title, article.text)
                if article.title or not received.article.title
                else []
            )
            results.append((self._analyse(article, lang, terms, reading, mentions, passages), mentions))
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
        ranked: RankedTerms,
        reading: Reading,
        mentions: Mentions,
        passages: list[int],
    ) -> Analysis:
        # The category and the tolls of another language would be guesses.
        has_frame = language(lang).has_frames
        category = reading.category if has_frame else ""
        tolls = find_tolls(article.title, article.text) if has_frame else {}
        frame = FrameReader(mentions)
        return Analysis(
            lang=lang,
            terms=ranked.terms,
            weights=ranked.weights,
            flags=ranked.flags,
            keywords=ranked.keywords,
            account=frame.account(category, tolls),
            facts=frame.facts(category),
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
