"""Putting the server together."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from threading import Event
from warnings import filterwarnings

from fastapi import FastAPI
from pydantic.warnings import UnsupportedFieldAttributeWarning

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.dialect import PLAIN, Dialect
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.stores import open_store, with_index
from storyforest.shells.alerts.settings import AlertSettings
from storyforest.shells.alerts.watchers import watching
from storyforest.shells.kafka.publisher import Publisher
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.monitoring import Monitor
from storyforest.shells.monitoring.store_watch import StoreWatch
from storyforest.shells.web import errors, pages
from storyforest.shells.web.access import Access, Guard
from storyforest.shells.web.processor import Processor
from storyforest.shells.web.requests import Normaliser
from storyforest.shells.web.routes import (
    briefings,
    changes,
    corrections,
    entities,
    exports,
    health,
    own_fields,
    queries,
    searches,
    submissions,
)
from storyforest.shells.web.stalls import StallGuard
from storyforest.views.search.upkeep import tending_indexes


@dataclass(frozen=True)
class ServerSettings:
    """What `storyforest serve` was asked for. Routes find it in `app.state.settings`."""

    store: str
    forest: str = DEFAULT_FOREST  # For requests that name none.
    pipeline: Pipeline = field(default_factory=Pipeline)
    kafka: Kafka | None = None  # With it, writes go to the workers.
    access: Access = field(default_factory=Access)
    alerts: AlertSettings = field(default_factory=AlertSettings)
    dialect: Dialect = PLAIN
    keep_days: int | None = None
    index: Path | None = None  # The folder for the search indexes, if not their default one.


def create_app(settings: ServerSettings) -> FastAPI:
    # FastAPI silences this around its own use of pydantic, but a `Validated` type is built later than that.
    filterwarnings("ignore", "The 'alias' attribute", UnsupportedFieldAttributeWarning)
    store = with_index(open_store(settings.store, settings.forest), settings.index)
    monitor = Monitor("serve", settings.store, settings.kafka)
    store_watch = StoreWatch(store, monitor)
    processor = Processor(store, settings.pipeline, monitor)
    publisher = settings.kafka and Publisher(settings.kafka)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(store), monitor, store_watch, closing(processor), ExitStack() as running:
            if publisher:
                running.callback(publisher.close)
            else:
                processor.start(settings.keep_days)
            running.enter_context(tending_indexes(store))
            running.enter_context(watching(settings.alerts, store, monitor.metrics.registry))
            yield

    app = FastAPI(
        title="Story Forest",
        version=version("storyforest"),
        lifespan=lifespan,
        responses={"4XX": {"model": errors.Error}, "5XX": {"model": errors.Error}},
        docs_url=None,  # Those pages load scripts from other hosts.
        redoc_url=None,
    )
    state = app.state
    state.settings, state.store, state.monitor = settings, store, monitor
    state.processor, state.publisher, state.store_watch = processor, publisher, store_watch
    state.stopping, state.writers, state.streams = Event(), 0, 0
    for module in (
        queries,
        briefings,
        entities,
        changes,
        submissions,
        own_fields,
        corrections,
        searches,
        exports,
        health,
    ):
        app.include_router(module.router)
    errors.install(app)
    app.add_middleware(StallGuard, watch=store_watch, has_kafka=bool(publisher))
    app.add_middleware(Guard, access=settings.access)
    app.add_middleware(health.Timer, registry=monitor.metrics.registry)
    app.add_middleware(Normaliser)
    pages.install(app)
    return app
