"""The commands that take articles in."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

import typer

from storyforest.cli import options
from storyforest.cli.terminal import note, progress
from storyforest.engine import reanalysis
from storyforest.engine.engine import Counts, Engine
from storyforest.errors import BadArticle
from storyforest.intake.article import DEFAULT_FOREST, Received
from storyforest.intake.files import read_lines
from storyforest.intake.spool import Spool
from storyforest.pipeline import BATCH_SIZE, Pipeline, receive_all
from storyforest.store import DEFAULT_STORE, open_store
from storyforest_models.encoder import DEFAULT_ENCODER


class _Input:
    """Files, read to their end and sorted by time, with each bad line reported."""

    def __init__(self, files: list[Path], forest: str) -> None:
        self.rejected = 0
        with progress("Reading", None) as advance:

            def counted() -> Iterator[Received]:
                for received in receive_all(read_lines(files), forest, self._reject, self._warn):
                    advance(1)
                    yield received

            self.spool = Spool(counted())

    def close(self) -> None:
        self.spool.close()

    def report(self, counts: dict[str, int], as_json: bool) -> None:
        counts = counts | {"rejected": self.rejected}
        shown = {
            name: count for name, count in counts.items() if count or name not in ("updated", "withdrawn")
        }
        print(
            json.dumps(counts) if as_json else ", ".join(f"{count} {name}" for name, count in shown.items())
        )
        if self.rejected and not self.spool.added:
            note("error: No line is an article. Each must be a JSON object with `title` or `text`.")
            raise typer.Exit(1)

    def set_aside(self, received: Received, error: BadArticle) -> None:
        self._reject(f"article {received.id!r}", str(error))

    def _reject(self, place: str, reason: str) -> None:
        self.rejected += 1
        note(f"{place}: rejected: {reason}")

    def _warn(self, place: str, reason: str) -> None:
        note(f"{place}: warning: {reason}")


def ingest(
    files: options.Files,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    profile: options.ProfileOption = "standard",
    encoder: options.EncoderOption = DEFAULT_ENCODER,
    device: options.DeviceOption = "auto",
    models: options.ModelsOption = None,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
    as_json: options.JsonOption = False,
) -> None:
    """Place articles in story trees, and store them."""
    pipeline = Pipeline(encoder, device, models)
    total = Counts()
    with closing(_Input(files, forest)) as given, ExitStack() as stores:

        def engine_for(name: str) -> Engine:
            return Engine(stores.enter_context(closing(open_store(store, name))), pipeline.models)

        with progress("Placing", given.spool.added) as advance:
            for counts in pipeline.ingest(given.spool, engine_for, batch_size, given.set_aside):
                total.include(counts)
                advance(sum(asdict(counts).values()))
        given.report(asdict(total), as_json)


def publish(
    files: options.Files,
    kafka: options.KafkaOption,
    forest: options.ForestOption = DEFAULT_FOREST,
    as_json: options.JsonOption = False,
) -> None:
    """Send articles to the topic news.articles, in order of time."""
    from storyforest import kafka as broker  # The client takes a while to import.

    with closing(_Input(files, forest)) as given:
        spool = given.spool
        batches = (batch for name in spool.forests() for batch in spool.batches(name, BATCH_SIZE))
        with progress("Publishing", spool.added - spool.repeats) as advance:
            for sent in broker.publish(kafka, batches):
                advance(sent)
        given.report({"published": spool.added - spool.repeats}, as_json)


def reanalyse(
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    profile: options.ProfileOption = "standard",
    encoder: options.EncoderOption = DEFAULT_ENCODER,
    device: options.DeviceOption = "auto",
    models: options.ModelsOption = None,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
) -> None:
    """Bring a stored forest to new models. Its ids and trees stay. Stop its writers first."""
    pipeline = Pipeline(encoder, device, models)
    with closing(open_store(store, forest, create=False)) as opened, progress("Reanalysing", None) as advance:
        pipeline.analyser.analyse([])  # A model that cannot load must fail before the forest is touched.
        done = 0
        for count in reanalysis.reanalyse(Engine(opened, pipeline.models), pipeline.analyse, batch_size):
            done += count
            advance(count)
    print(f"{done} reanalysed")
