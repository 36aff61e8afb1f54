"""The short form of benchmarks/faults.py: each kind of fault once, while the sample flows."""

import pytest

from tests.news import SAMPLE, export, read_jsonl
from tests.workers.faults import deployment

FORESTS = ("wire", "desk")


@pytest.fixture
def running(kafka_installed, redis_installed, tmp_path):
    with deployment(tmp_path, FORESTS, batch_size=4, profile="fast") as started:
        yield started


@pytest.mark.long
def test_no_fault_loses_or_repeats_an_article(running):
    rows = sorted(read_jsonl(SAMPLE), key=lambda row: row["published_at"])
    faults = (
        running.send_bad_messages,
        running.pause_owner,
        running.kill_analyser,
        running.kill_owner,
        running.restart_redis,
        running.restart_broker,
        running.send_bad_messages,
    )
    size = len(rows) // len(faults) + 1
    for start, fault in zip(range(0, len(rows), size), faults, strict=True):
        for forest in FORESTS:
            running.publish(forest, rows[start : start + size])
        fault()
    running.settle(300)
    running.verify()
    for forest in FORESTS:
        assert max(tree.article_count for tree in export(running.store.of(forest))[1]) >= 14
    running.wait(running.is_steady)
