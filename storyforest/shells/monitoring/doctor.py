"""Trying everything that a deployment needs, without changing any of it."""

from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.errors import StoreError, StoryForestError
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.stores import open_store
from storyforest.intake.validation import receive
from storyforest.shells.kafka.admin import Admin
from storyforest.shells.kafka.settings import Kafka, Step


class Finding(NamedTuple):
    status: Literal["ok", "warning", "failed"]
    part: str
    detail: str


def examine(location: str, kafka: Kafka | None, pipeline: Pipeline) -> Iterator[Finding]:
    """The findings of `storyforest doctor`. A part that fails does not keep the others from being tried."""
    parts = {
        "store": _store(location, pipeline),
        "kafka": _kafka(kafka),
        "models": _models(location, pipeline),
    }
    for part, findings in parts.items():
        try:
            yield from findings
        except StoryForestError as error:
            yield Finding("failed", part, str(error))


def _store(location: str, pipeline: Pipeline) -> Iterator[Finding]:
    if "://" not in location and not Path(location).exists() and Path(location).parent.is_dir():
        yield Finding("warning", "store", f"There is none at {location} yet. `storyforest ingest` makes it.")
        return
    with closing(open_store(location, DEFAULT_FOREST, create=False)) as store:
        size, forests = store.size(), store.forests()
        yield Finding("ok", "store", f"{store.address}; {size.used / 1e6:,.1f} MB; forests: {len(forests)}")
        if size.limit and size.used > 0.9 * size.limit:
            yield Finding("warning", "store", f"It is {size.used / size.limit:.0%} full.")
        yield from (Finding("warning", "store", warning) for warning in store.warnings())
        for forest in forests:
            pipeline.engine(store.of(forest)).check([])


def _kafka(kafka: Kafka | None) -> Iterator[Finding]:
    if not kafka:
        return
    with closing(Admin(kafka)) as admin:
        partitions = {topic: len(admin.partitions(topic)) for topic in kafka.topics}
        secured = (
            ("TLS" if kafka.ssl_context() else "no TLS"),
            (kafka.mechanism if kafka.username else "no SASL"),
        )
        yield Finding("ok", "kafka", "; ".join([kafka.servers, *secured]))
        for topic, count in partitions.items():
            if count:
                yield Finding("ok", topic, f"partitions: {count}")
            else:
                yield Finding(
                    "warning", topic, "Missing, or closed to this user. Workers create it if they may."
                )
        for step in get_args(Step):
            if not partitions[kafka.source(step)]:
                continue
            if not admin.is_in_use(step):
                yield Finding("ok", kafka.group(step), "Not in use, so events get no summaries.")
            else:
                workers = len(admin.members(step))
                status: Literal["ok", "warning"] = "ok" if workers else "warning"
                yield Finding(status, kafka.group(step), f"workers: {workers}; lag: {admin.lag(step):,}")


def _models(location: str, pipeline: Pipeline) -> Iterator[Finding]:
    """Those of the profiles that the store's forests have."""
    needed = [pipeline]
    with suppress(StoreError), closing(open_store(location, DEFAULT_FOREST, create=False)) as store:
        needed = pipeline.for_store(store)
    for each in needed:
        yield from _profile(each)


def _profile(pipeline: Pipeline) -> Iterator[Finding]:
    pipeline.analyse([receive({"title": "Rain fell in Paris"}, DEFAULT_FOREST, datetime.now(UTC))])
    reader = pipeline.analyser.reader
    yield Finding(
        "ok", "models", f"{pipeline.settings.encoder} ({reader.fingerprint}); heads {reader.version}"
    )
    yield Finding("ok", "device", reader.device)
