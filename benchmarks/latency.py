"""From publishing an article to reading it, through Kafka, both workers and Redis, all on this machine."""

import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.streams import WIRE
from storyforest.engine.stores import open_store
from storyforest.shells.kafka.publisher import Publisher
from storyforest.shells.kafka.settings import Kafka
from storyforest.store.tables import Tables
from tests.news import read_jsonl, received
from tests.services import kafka_broker, redis_server
from tests.workers.processes import WorkerProcess, wait_for

BURSTS = {"standard": 2500, "fast": 8000}
WARM_UP = 200
SECONDS = 40
TICK = 0.05


def at_half_the_top_rate():
    rows = read_jsonl(WIRE)
    for profile, burst in BURSTS.items():
        with TemporaryDirectory() as folder, redis_server() as redis, kafka_broker() as kafka:
            shared = ("--kafka", kafka, "--profile", profile)
            with (
                WorkerProcess(Path(folder, "analyse.log"), "analyse", *shared) as analyser,
                WorkerProcess(Path(folder, "cluster.log"), "cluster", *shared, "--store", redis) as clusterer,
                closing(Publisher(Kafka(kafka))) as publisher,
                closing(open_store(redis, "default")) as store,
            ):
                wait_for(lambda a=analyser, c=clusterer: a.is_ready() and c.is_ready(), analyser, clusterer)
                _delays(publisher, store, rows[:WARM_UP], 1e9)
                top = burst / max(_delays(publisher, store, rows[WARM_UP:][:burst], 1e9))
                delays = _delays(publisher, store, rows[WARM_UP + burst :][: int(SECONDS * top / 2)], top / 2)
        median, p95 = np.percentile(delays, [50, 95])
        print(f"{profile}: top rate {top:.0f}/s; at half, median {median:.2f} s, p95 {p95:.2f} s (aim: 1)")


def _delays(publisher, store, rows, rate):
    """Each is counted from when its article was due, so a slow publisher cannot hide any."""
    start, sent, waiting, delays = time.monotonic(), 0, {}, []
    while len(delays) < len(rows):
        assert time.monotonic() - start < 600, "the workers have stalled"
        if due := rows[sent : int((time.monotonic() - start) * rate)]:
            publisher.publish([received(row, datetime.now(UTC)) for row in due])
            waiting |= {row["id"]: start + number / rate for number, row in enumerate(due, sent)}
            sent += len(due)
        oldest = list(waiting)[:512]
        for id, membership in zip(oldest, Tables(store).memberships.stored(oldest), strict=True):
            if membership:
                delays.append(time.monotonic() - waiting.pop(id))
        time.sleep(TICK)
    return delays
