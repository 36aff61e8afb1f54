"""Simulated episodes: labelled news as it would look in many languages, or reported by many outlets.

No such labelled news is at hand to train on, and a classifier needs no real translation or rewriting, only
what those do to an analysis: words and frames stop matching, figures and some names still match, and the
vector moves.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from random import Random
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.terms import IN_LEAD, IN_TITLE, NAME, NUMBER
from storyforest.domain.analysis import FACETS, Analysis
from storyforest.training.labelled import Labelled
from storyforest.training.variants import HANDFULS, Episode, changed, of_file
from storyforest_models.background import Background

# For each language, the share of names that keep their spelling, and how far the vector moves for its length.
LANGUAGES = {
    "es": (0.6, 0.45),
    "fr": (0.6, 0.45),
    "de": (0.7, 0.5),
    "tr": (0.5, 0.8),
    "ru": (0, 0.7),
    "ja": (0, 0.6),
    "ar": (0, 0.9),
    "hi": (0, 1.1),
}
UNTRANSLATED = 0.2
MAX_TRANSLATED, SYNDICATED_ARTICLES = 5000, 500
DRIFT_ARTICLES = 12  # A vector moves in the direction of a random mixture of so many others.
SYNDICATED_DAYS, REPORTS_A_DAY, MAX_COPIES = 20, (3, 10, 30, 60), 14
ECHOES, ECHOED_ARTICLES, ECHOED_STORIES = (1, 1, 4, 12, 60), 1500, 20
BURSTS, BURST_EVERY = (6, 20, 100), 12
KEPT_TERMS, SHORTENED_DISTANCE = 0.6, 0.5


def translated(file: Sequence[Episode], background: Background) -> list[Episode]:
    """A few of one file's episodes, with most of their articles as if in other languages."""
    translator = _Translator(file[0], background)
    episodes = [
        episode for episode in (file[0], *file[2:3], *file[-HANDFULS:]) if len(episode) <= MAX_TRANSLATED
    ]
    return [[translator.translate(*pair) for pair in episode] for episode in episodes]


def syndicated(episodes: Sequence[Episode], background: Background) -> list[Episode]:
    """Days of unrelated reports, each of which many outlets carry, shortened and in their own languages."""
    news = [
        (of_file(row, file), analysis)
        for file, episode in enumerate(episodes)
        for row, analysis in Random(0).choices(episode, k=min(len(episode), SYNDICATED_ARTICLES))
        if row.received.article.title and row.received.article.text
    ]
    translator, random, days = _Translator(news, background), Random(0), []
    for _ in range(SYNDICATED_DAYS if news else 0):
        day: Episode = []
        stories = {row.group: (row, it) for row, it in random.choices(news, k=random.choice(REPORTS_A_DAY))}
        for row, analysis in stories.values():
            for copy in range(random.randint(1, MAX_COPIES)):
                moment = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=random.random())
                own = _copy(row, copy, moment)
                day.append(translator.translate(replace(own, event=row.group), translator.shorten(analysis)))
        days.append(day)
    return days


def echoed(episode: Episode, background: Background) -> list[Episode]:
    """Sparse stories made dense by many rewrites of each report: all together, and then some alone."""
    translator, random = _Translator(episode, background), Random(0)
    in_order = sorted(episode, key=lambda pair: pair[0].received.time)

    def dense(reports: Episode, most: int) -> Episode:
        copies, echoes = {row.event: random.choice(ECHOES) for row, _ in reports}, Episode()
        for row, analysis in takewhile(lambda _: len(echoes) < most, reports):
            for copy in range(random.randint(1, copies[row.event])):
                title = " ".join(it for it in row.received.article.title.split() if random.random() < 0.9)
                moment = row.received.moment + timedelta(days=random.random() * bool(copy))
                own = _copy(changed(row, title=title or row.received.article.title), copy, moment)
                echoes.append((own, translator.shorten(analysis)))
        return echoes

    stories = sorted({row.group for row, _ in episode})
    alone = [
        [pair for pair in in_order if pair[0].group == it]
        for it in random.choices(stories, k=min(ECHOED_STORIES, len(stories)))
    ]
    return [dense(in_order, ECHOED_ARTICLES), *(dense(story, ECHOED_ARTICLES // 10) for story in alone)]


def bursts(handfuls: Sequence[Episode], background: Background) -> list[Episode]:
    """Handfuls whose first report is rewritten by many, so that its look-alikes meet a large event."""
    if not handfuls:
        return []
    translator, random, found = (
        _Translator([it for some in handfuls for it in some], background),
        Random(0),
        [],
    )
    for (row, analysis), *others in random.choices(handfuls, k=len(handfuls) // BURST_EVERY):
        moments = [
            row.received.moment + timedelta(random.uniform(-0.5, 0.5)) for _ in range(random.choice(BURSTS))
        ]
        echoes = [
            (_copy(row, copy, moment), translator.shorten(analysis)) for copy, moment in enumerate(moments)
        ]
        found += [echoes + others] if row.event else []
    return found


def with_a_shared_name(handfuls: Sequence[Episode]) -> list[Episode]:
    """Handfuls in which every article also mentions someone from the first, as unrelated news often does."""
    found = []
    for handful in handfuls:
        first = handful[0][1]
        if name := next(
            (it for it, flags in zip(first.terms, first.flags, strict=True) if flags & NAME and " " in it),
            None,
        ):
            found.append([(row, _mentioning(analysis, name)) for row, analysis in handful])
    return found


def _mentioning(analysis: Analysis, name: str) -> Analysis:
    terms = [term for term in (name, *name.split()) if term not in analysis.terms]
    added: dict[str, list[str] | list[float] | list[int]] = {
        "terms": terms,
        "keywords": terms,
        "weights": [1.5] * len(terms),
        "flags": [NAME | IN_LEAD] * len(terms),
    }
    fields = {column: [*values, *getattr(analysis, column)] for column, values in added.items()}
    return analysis.model_copy(
        update=fields | {"facts": analysis.facts | {"actors": [name, *analysis.facts["actors"]]}}
    )


def _copy(row: Labelled, number: int, moment: datetime) -> Labelled:
    return changed(row, id=f"{number} {row.received.id}", published_at=moment, source=None, url=None)


class _Translator:
    def __init__(self, news: Episode, background: Background) -> None:
        self._background = background
        self._random, self._numbers = Random(0), np.random.default_rng(0)
        self._vectors = np.array([self._centred(analysis) for _, analysis in news])

    def translate(self, row: Labelled, analysis: Analysis) -> tuple[Labelled, Analysis]:
        if self._random.random() < UNTRANSLATED:
            return row, analysis
        lang = self._random.choice(list(LANGUAGES))
        kept_names, distance = LANGUAGES[lang]
        title = " ".join(
            it if it.isdigit() else _foreign(it, lang) for it in row.received.article.title.split()
        )
        return changed(row, title=title), _in_language(
            analysis, lang, kept_names, self._moved(analysis, distance, lang)
        )

    def shorten(self, analysis: Analysis) -> Analysis:
        """The headline's terms, and some of the others."""
        rows = [
            row
            for row, it in enumerate(analysis.flags)
            if it & IN_TITLE or self._random.random() < KEPT_TERMS
        ]
        vector = self._moved(analysis, SHORTENED_DISTANCE, analysis.lang)
        return analysis.with_terms(rows).model_copy(update={"vector": vector, "passages": []})

    def _moved(self, analysis: Analysis, distance: float, lang: str) -> bytes:
        others = self._vectors[self._numbers.integers(len(self._vectors), size=DRIFT_ARTICLES)]
        vector, drift = self._centred(analysis), self._numbers.normal(size=DRIFT_ARTICLES) @ others
        moved = vector + drift * distance * np.linalg.norm(vector) / np.linalg.norm(drift)
        return bytes((moved + self._background.centre(lang)).astype("<f2").tobytes())

    def _centred(self, analysis: Analysis) -> NDArray[np.float32]:
        return np.asarray(np.frombuffer(analysis.vector, "<f2") - self._background.centre(analysis.lang))


def _in_language(analysis: Analysis, lang: str, kept_names: float, vector: bytes) -> Analysis:
    def is_kept(term: str, flags: int) -> bool:
        return bool(
            flags & NUMBER or (flags & NAME and crc32(f"{lang} {term}".encode()) < kept_names * 2**32)
        )

    pairs = list(zip(analysis.terms, analysis.flags, strict=True))
    fields = {
        "lang": lang,
        "terms": [term if is_kept(term, flags) else _foreign(term, lang) for term, flags in pairs],
        # The scripts that respell every name mostly have no capitals to know one by.
        "flags": [flags if kept_names else flags & ~NAME for flags in analysis.flags],
        "facts": {facet: [] for facet in FACETS},
        "account": replace(analysis.account, category=""),
        "vector": vector,
        "passages": [],
        "headline": None,
    }
    return analysis.model_copy(update=fields)


def _foreign(word: str, lang: str) -> str:
    """Letters that stand for this word in this language, and for no other."""
    return "".join(
        chr(ord("a") + int(digit, 16)) for digit in f"{crc32(f'{lang} {word.lower()}'.encode()):08x}"
    )
