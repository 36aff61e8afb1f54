"""Saying whether two articles report one event."""

from dataclasses import asdict
from datetime import UTC, datetime

from storyforest.domain.article import DEFAULT_FOREST, Article
from storyforest.domain.errors import NotFound
from storyforest.engine.pipeline import Pipeline
from storyforest.intake.validation import receive
from storyforest.linking.second_opinion import compare
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views import schemas


def article_of(store: Store, given: object) -> Article:
    """The stored article with this id or, given an article's fields, that article."""
    if not isinstance(given, str | int):
        return receive(given, DEFAULT_FOREST, datetime.now(UTC)).article
    stored = Tables(store).articles.get(str(given))
    if not stored or stored.received.article.withdrawn:
        raise NotFound(f"The forest {store.forest!r} has no article {given!r}.")
    return stored.received.article


def comparison(pipeline: Pipeline, a: Article, b: Article) -> schemas.Comparison:
    return schemas.Comparison(**asdict(compare(a, b, pipeline.analyser, pipeline.comparing_models)))
