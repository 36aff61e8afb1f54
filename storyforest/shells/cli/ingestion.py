"""The commands that take articles in."""

import json
import time
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import cache
from typing import Annotated

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.dialect import Dialect
from storyforest.engine import reanalysis
from storyforest.engine.engine import Counts, Engine
from storyforest.engine.ingestion import ingest_spool
from storyforest.engine.pipeline import BATCH_SIZE, FAST_BATCH_SIZE, Pipeline, profile_of
from storyforest.engine.settings import Settings
from storyforest.engine.stores import is_open_elsewhere, open_store, with_index
from storyforest.shells.cli import options
from storyforest.shells.cli.inputs import Input
from storyforest.shells.cli.option_groups import MODEL_SETTINGS, with_dialect, with_kafka, with_settings
from storyforest.shells.cli.terminal import progress
from storyforest.shells.kafka.settings import Kafka
from storyforest.store import DEFAULT_STORE
from storyforest.store.contract import Store
from storyforest.views.search.upkeep import tend_index

_OTHERS_TURN_SECONDS = 0.03  # SQLite keeps no queue, so a writer that never pauses keeps the others out.

DryRunOption = Annotated[bool, options.option("dry-run", "Only show how the files would be read.")]


@with_settings(*MODEL_SETTINGS, "keep_text")
@with_dialect()
def ingest(
    settings: Settings,
    dialect: Dialect,
    files: options.Files,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    dry_run: DryRunOption = False,
    batch_size: Annotated[int | None, options.BATCH_SIZE] = None,
    index: options.IndexOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Place articles in story trees, and store them."""
    given = Input(files, forest, dialect)
    if dry_run:
        return given.preview(as_json)
    total = Counts()
    is_shared = is_open_elsewhere(store)
    with ExitStack() as opened:

        @cache
        def connected() -> Store:
            return opened.enter_context(closing(with_index(open_store(store, forest), index)))

        def store_for(name: str) -> Store:
            return connected().of(name)

        def engine_for(name: str) -> Engine:
            return pipeline.engine(store_for(name))

        spool = opened.enter_context(closing(given.spool()))
        is_fast = all((settings.profile or profile_of(store_for(name))) == "fast" for name in spool.forests())
        # The writes of a server on the same file wait for one of these commits, so beside one they are short.
        batch_size = batch_size or (FAST_BATCH_SIZE if is_fast and not is_shared else BATCH_SIZE)
        pipeline = Pipeline(settings, may_spawn=spool.added > batch_size)
        opened.callback(pipeline.close)
        with progress("Placing", spool.added) as advance:
            for counts in ingest_spool(pipeline, spool, engine_for, batch_size, given.set_aside):
                total.include(counts)
                advance(sum(asdict(counts).values()))
                if is_shared and (counts.new or counts.updated or counts.withdrawn):
                    time.sleep(_OTHERS_TURN_SECONDS)
        with progress("Summarising", None) as advance:
            for name in spool.forests():
                pipeline.enrich(engine_for(name), advance)
        for name in spool.forests() if total.withdrawn else ():
            tend_index(store_for(name))
    return _report(given, asdict(total), as_json)


@with_kafka
@with_dialect()
def publish(
    dialect: Dialect,
    files: options.Files,
    kafka: Kafka,
    forest: options.ForestOption = DEFAULT_FOREST,
    dry_run: DryRunOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Send articles to the topic news.articles, in order of time."""
    from storyforest.shells.kafka.publisher import Publisher  # The client takes a while to import.

    given = Input(files, forest, dialect)
    if dry_run:
        return given.preview(as_json)
    with closing(given.spool()) as spool, closing(Publisher(kafka)) as publisher:
        count = spool.added - spool.repeats
        with progress("Publishing", count) as advance:
            for name in spool.forests():
                for batch in spool.batches(name, BATCH_SIZE):
                    publisher.publish(batch)
                    advance(len(batch))
    return _report(given, {"published": count}, as_json)


@with_settings(*MODEL_SETTINGS)
def reanalyse(
    settings: Settings,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
) -> None:
    """Bring a forest to new models or another profile. Its ids and trees stay. Stop its writers first."""
    with closing(open_store(store, forest, create=False)) as opened, progress("Reanalysing", None) as advance:
        pipeline = Pipeline(settings).for_forest(opened)
        pipeline.analyser.analyse([])  # A model that cannot load must fail before the forest is touched.
        done, engine = 0, pipeline.engine(opened)
        for count in reanalysis.reanalyse(engine, pipeline.analyse, batch_size):
            done += count
            advance(count)
        pipeline.enrich(engine)
    print(f"{done} reanalysed")


def _report(given: Input, counts: dict[str, int], as_json: bool) -> None:
    counts = counts | {"rejected": given.rejected}
    shown = {name: count for name, count in counts.items() if count or name not in ("updated", "withdrawn")}
    print(json.dumps(counts) if as_json else ", ".join(f"{count} {name}" for name, count in shown.items()))
    given.check()
