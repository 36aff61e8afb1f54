"""A labelled stream retold as other feeds would carry it, so that the classifiers meet those too."""

from dataclasses import replace
from datetime import UTC, datetime
from random import Random

from storyforest.analysis.lead import body_of, opening
from storyforest.intake.article import Received
from storyforest.store.records import DAY
from storyforest.training.labelled import Labelled

CROWDING = 12
HEADLINES_SHARE = 0.2


def variants(stream: list[Labelled]) -> list[list[Labelled]]:
    if not any(row.event for row in stream):
        return [stream]
    random = Random(0)
    crowded, shortened = _crowded(_timed(stream, random)), _shortened(_timed(stream, random), random)
    # Whole stories crowd a stream already.
    return [stream, shortened] if any(row.story for row in stream) else [stream, crowded, shortened]


def _timed(stream: list[Labelled], random: Random) -> list[Labelled]:
    """Dates get a time of day. Otherwise its absence would tell a classifier which data set it is in."""
    return [row if row.received.time % DAY else _moved(row, random.randrange(DAY)) for row in stream]


def _crowded(stream: list[Labelled]) -> list[Labelled]:
    """Stories start closer together, and keep their own pace."""
    starts: dict[str, int] = {}
    for row in sorted(stream, key=lambda row: row.received.time):
        starts.setdefault(row.group, row.received.time)
    first = min(starts.values())
    return [
        _moved(row, (starts[row.group] - first) // CROWDING - (starts[row.group] - first)) for row in stream
    ]


def _shortened(stream: list[Labelled], random: Random) -> list[Labelled]:
    """Headlines alone, or with a summary's worth of text."""
    shortened = []
    for row in stream:
        article = row.received.article
        is_headline = article.title and random.random() < HEADLINES_SHARE
        characters = random.choice((100, 200, 400)) // (1 if article.text[:50].isascii() else 2)
        text = "" if is_headline else opening(body_of(article.title, article.text), characters)
        shortened.append(_changed(row, text=text or ("" if article.title else article.text)))
    return shortened


def _moved(row: Labelled, seconds: int) -> Labelled:
    return _changed(row, published_at=datetime.fromtimestamp(row.received.time + seconds, UTC))


def _changed(row: Labelled, **fields: object) -> Labelled:
    article = row.received.article.model_copy(update=fields)
    return replace(row, received=Received(article=article, received_at=row.received.received_at))
