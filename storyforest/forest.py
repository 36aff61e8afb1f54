"""The Python interface."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

from storyforest.engine.engine import Counts, Engine
from storyforest.errors import BadArticle
from storyforest.intake.article import DEFAULT_FOREST, Article, Received, forest_name
from storyforest.intake.spool import Spool
from storyforest.pipeline import Pipeline, receive_all
from storyforest.query import views
from storyforest.query.reader import Reader
from storyforest.store import DEFAULT_STORE, open_store
from storyforest.store.indexes import Order
from storyforest_models.encoder import DEFAULT_ENCODER, Device

_log = logging.getLogger("storyforest")


@dataclass
class Added(Counts):
    """What became of the articles given to `Forest.add`."""

    rejected: dict[int, str] = field(default_factory=dict)  # From position, counted from 0, to reason.
    failed: dict[str, str] = field(default_factory=dict)  # From id to why its analysis failed.


class Forest:
    """One forest in one store, for one thread. `storyforest.open` makes it."""

    def __init__(self, location: str, name: str, pipeline: Pipeline) -> None:
        self.name = name
        self._location = location
        self._pipeline = pipeline
        self._store = open_store(location, name)
        self._reader = Reader(self._store)
        self._engine: Engine | None = None

    def add(self, articles: Iterable[Article | Mapping[str, Any]] | Article | Mapping[str, Any]) -> Added:
        """Place articles, in order of time. When this returns they are stored.

        A bad article is logged and listed in the result, and the rest go on. One that names
        another forest goes to that forest.
        """
        added = Added()

        def warn(position: str, reason: str) -> None:
            _log.warning("article %s: %s", position, reason)

        def reject(position: str, reason: str) -> None:
            warn(position, reason)
            added.rejected[int(position)] = reason

        def set_aside(received: Received, error: BadArticle) -> None:
            _log.warning("article %r: %s", received.id, error)
            added.failed[received.id] = str(error)

        def engine_for(forest: str) -> Engine:
            if forest != self.name:
                other = opened.enter_context(closing(open_store(self._location, forest)))
                return Engine(other, self._pipeline.models)
            self._engine = self._engine or Engine(self._store, self._pipeline.models)
            return self._engine

        given = [articles] if isinstance(articles, Article | Mapping) else articles
        items = ((str(position), article) for position, article in enumerate(given))
        with ExitStack() as opened, closing(Spool(receive_all(items, self.name, reject, warn))) as spool:
            for counts in self._pipeline.ingest(spool, engine_for, set_aside=set_aside):
                added.include(counts)
        return added

    def stories(
        self,
        query: str | None = None,
        *,
        sort: Order = "latest",
        limit: int | None = None,
        category: str = "",
        place: str = "",
        entity: str = "",
    ) -> list[views.StorySummary]:
        """All stories, or those with every word of the query in their titles or keywords."""
        return self._reader.stories(
            query or "", sort=sort, limit=limit, category=category, place=place, entity=entity
        )

    def story(self, id: str) -> views.Story:
        """A story with its events. The id of a merged story leads to the survivor. Raises NotFound."""
        return self._reader.story(id)

    def event(self, id: str) -> views.Event:
        return self._reader.event(id)

    def article(self, id: str | int) -> views.ArticleDetail:
        return self._reader.article(str(id))

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open(
    store: str | PathLike[str] = DEFAULT_STORE,
    forest: str = DEFAULT_FOREST,
    *,
    encoder: str = DEFAULT_ENCODER,
    device: Device = "auto",
    models: str | PathLike[str] | None = None,
) -> Forest:
    """Open a forest in an SQLite file, which is made if need be, or at a redis:// address."""
    return Forest(
        fspath(store), forest_name(forest), Pipeline(encoder, device, Path(models) if models else None)
    )
