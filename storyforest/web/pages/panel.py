"""What is shown of the chosen event."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil

from storyforest.errors import NotFound
from storyforest.query import views
from storyforest.query.reader import Reader

ARTICLES = 50  # On a page of the panel.
COMPARED = 3


@dataclass
class Panel:
    event: views.Event
    parent: views.Event | None
    articles: Sequence[views.ArticleSummary]
    compared: list[tuple[str, str, float]] = field(default_factory=list)  # Stories' ids, titles and scores.
    page: int = 1
    pages: int = 1


def read_panel(reader: Reader, event: views.Event, parent: views.Event | None, page: int) -> Panel:
    pages = ceil(len(event.articles) / ARTICLES)
    page = min(page, pages)
    articles = reader.articles(event.articles[(page - 1) * ARTICLES : page * ARTICLES])
    compared = []
    for id, score in list(event.reason.story_scores.items())[:COMPARED]:
        if score >= 0.01:
            with suppress(NotFound):
                compared.append((id, "" if id == event.story else reader.story(id).title, score))
    return Panel(event, parent, articles, compared, page, pages)
