"""What is shown of the chosen event."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil

from storyforest.views import schemas
from storyforest.views.reader import Reader

ARTICLES = 50  # On a page of the panel.
COMPARED = 3


@dataclass
class Panel:
    event: schemas.Event
    parent: schemas.Event | None
    articles: Sequence[schemas.ArticleSummary]
    compared: Sequence[tuple[schemas.StorySummary, float]] = ()
    page: int = 1
    pages: int = 1
    spread: Sequence[schemas.Arrival] = ()


def read_panel(
    reader: Reader, event: schemas.Event, parent: schemas.Event | None, page: int, until: datetime | None
) -> Panel:
    pages = ceil(len(event.articles) / ARTICLES)
    page = min(page, pages)
    articles = reader.titled(reader.articles(event.articles[(page - 1) * ARTICLES : page * ARTICLES]))
    scores = event.reason.story_scores
    stories = reader.summaries([id for id, score in scores.items() if score >= 0.01][:COMPARED], until)
    compared = [(story, scores[story.id]) for story in stories]
    return Panel(event, parent, articles, compared, page, pages, reader.spread(event.id, until))
