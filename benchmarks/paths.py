"""The same articles by different ways, each with real processes."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.streams import analysed, clustered, dev_file, f1, labelled
from storyforest.engine.pipeline import BATCH_SIZE
from storyforest.engine.stores import open_store
from tests.commands import exported, storyforest, worker
from tests.news import read_jsonl, write_jsonl
from tests.services import kafka_broker, redis_server


def resume_on_both_stores():
    rows = sorted(read_jsonl(dev_file("gva")), key=lambda row: (row["published_at"], row["id"]))
    with TemporaryDirectory() as folder, redis_server() as redis:
        first_half = write_jsonl(Path(folder, "half.jsonl"), rows[: 2 * BATCH_SIZE])

        def exports(store, *files):
            for file in files:
                storyforest("ingest", file, "--store", store)
            return exported("articles", store), exported("trees", store)

        unbroken = exports(f"{folder}/unbroken.db", dev_file("gva"))
        for name, store in (("SQLite", f"{folder}/resumed.db"), ("Redis", redis)):
            same = exports(store, first_half, dev_file("gva")) == unbroken
            print(
                f"gva resumed on {name}: {'the same export as' if same else 'DIFFERENT from'} an unbroken run"
            )


def through_kafka():
    with redis_server() as redis, kafka_broker() as kafka:
        storyforest("publish", dev_file("gva"), "--kafka", kafka)
        store = open_store(redis, "default")
        with worker("analyse", "--kafka", kafka), worker("cluster", "--kafka", kafka, "--store", redis):
            deadline = time.monotonic() + 600
            while (
                sum(map(len, store.scan("articles"))) < len(labelled("gva")) and time.monotonic() < deadline
            ):
                time.sleep(1)
        print(
            f"gva through Kafka: {f1('gva', store)}; in one process: {f1('gva', clustered(analysed('gva')))}"
        )
