"""A SYNTHETIC stream as dense as a national feed: the wire told over and over, each time of other names."""

from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np

from storyforest.analysis.terms import NAME, NUMBER
from storyforest.domain.article import ReceivedArticle
from storyforest.domain.messages import Analysed

ARTICLES_A_DAY = 165_000
START = datetime(2025, 3, 3, tzinfo=UTC)


def dense_stream(wire, background, start=0):
    """Endless. It changes the analyses, for the encoder would need an hour to read so many texts."""
    for number in count(start):
        telling, row = divmod(number, len(wire))
        if number == start or not row:
            # A quarter of the axes are mirrored: a telling keeps its own geometry, and resembles the others.
            signs = np.random.default_rng(telling).choice([1, 1, 1, -1], len(background.centre("en")))
        moment = START + timedelta(number / ARTICLES_A_DAY)
        body = wire[row].body
        fields = {"id": f"synthetic-{number}", "published_at": moment}
        received = ReceivedArticle(article=body.article.model_copy(update=fields), received_at=moment)
        yield Analysed.of(received, _retold(body.analysis, telling, signs, background))


def _retold(analysis, telling, signs, background):
    def other(name):
        return f"{name}x{telling}"

    centre = background.centre(analysis.lang)
    terms = zip(analysis.terms, analysis.flags, strict=True)
    names = {facet: list(map(other, analysis.facts[facet])) for facet in ("actors", "places")}
    fields = {
        "terms": [other(term) if flags & (NAME | NUMBER) else term for term, flags in terms],
        "facts": analysis.facts | names,
        "vector": (centre + signs * (np.frombuffer(analysis.vector, "<f2") - centre)).astype("<f2").tobytes(),
        "passages": [passage ^ telling * 0x9E377900 & 0xFFFFFFFF for passage in analysis.passages],
        "headline": analysis.headline and _retold(analysis.headline, telling, signs, background),
    }
    return analysis.model_copy(update=fields)
