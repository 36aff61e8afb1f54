"""Saying whether two articles report one event."""

from dataclasses import asdict
from datetime import UTC, datetime

from storyforest.errors import NotFound
from storyforest.events.second_opinion import compare
from storyforest.intake.article import DEFAULT_FOREST, Article, receive
from storyforest.pipeline import Pipeline
from storyforest.query import views
from storyforest.store.base import Store
from storyforest.store.ledger import Ledger


def article_of(store: Store, given: object) -> Article:
    """From the id of a stored article, or from the fields of any other."""
    if not isinstance(given, str | int):
        return receive(given, DEFAULT_FOREST, datetime.now(UTC)).article
    original = Ledger(store).originals.get(str(given))
    if not original or original.received.article.withdrawn:
        raise NotFound(f"The forest {store.forest!r} has no article {given!r}.")
    return original.received.article


def comparison(pipeline: Pipeline, a: Article, b: Article) -> views.Comparison:
    return views.Comparison(**asdict(compare(a, b, pipeline.analyser, pipeline.comparing_models)))
