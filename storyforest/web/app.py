"""Putting the server together."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from threading import Event

from fastapi import FastAPI

from storyforest.intake.article import DEFAULT_FOREST
from storyforest.kafka.settings import Kafka
from storyforest.monitoring import Monitor
from storyforest.pipeline import Pipeline
from storyforest.store import open_store
from storyforest.web import changes, errors, reading
from storyforest.web.access import Access, Guard


@dataclass(frozen=True)
class Settings:
    store: str
    forest: str = DEFAULT_FOREST  # For requests that name none.
    pipeline: Pipeline = field(default_factory=Pipeline)
    kafka: Kafka | None = None  # With it, writes go to the workers.
    access: Access = field(default_factory=Access)


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with ExitStack() as running:
            running.enter_context(closing(app.state.store))
            running.enter_context(app.state.monitor)
            yield

    app = FastAPI(
        title="Story Forest",
        version=version("storyforest"),
        lifespan=lifespan,
        responses={"4XX": {"model": errors.Error}, "5XX": {"model": errors.Error}},
        docs_url=None,  # Those pages load scripts from other hosts.
        redoc_url=None,
    )
    app.state.store = open_store(settings.store, settings.forest)
    app.state.monitor = Monitor("serve", settings.store, settings.kafka)
    app.state.stopping = Event()
    for module in (reading, changes):
        app.include_router(module.router)
    errors.install(app)
    app.add_middleware(Guard, access=settings.access)
    if find_spec("storyforest.web.pages"):
        pages = import_module("storyforest.web.pages")
        pages.install(app)
        app.state.error_page = pages.error
    return app
