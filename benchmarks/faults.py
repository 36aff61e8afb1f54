"""Real news through real workers, Kafka and Redis: under faults, and as a backfill."""

import random
import time
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.streams import dev_file, labelled
from storyforest.engine.stores import open_store
from storyforest.training.evaluation import score_stream
from storyforest.views.reader import Reader
from tests.commands import storyforest
from tests.workers.faults import deployment
from tests.workers.processes import read_topic

ARTICLES = 5000
FAULTS = (
    "kill_analyser",
    "kill_owner",
    "send_bad_messages",
    "pause_owner",
    "restart_redis",
    "kill_owner",
    "restart_broker",
    "drain_owner",
) * 25
_BACKLOG = 100  # Each fault waits for the workers to be up, and for the lag to fall below this.


def against_a_calm_run(articles=ARTICLES, faults=FAULTS):
    english = _in_order([*labelled("gva"), *labelled("allsides")])[: articles * 2 // 5]
    streams = {"english": english, "chinese": _in_order(labelled("dtels"))[: articles - len(english)]}
    calm, _ = _run(streams, [None] * len(faults))
    faulty, takeovers = _run(streams, faults)
    print(f"{sum(map(len, streams.values()))} articles, {len(faults)} faults: each article is stored once,")
    print("`check` passes, the updates rebuild the trees, and every bad message is in news.rejected")
    for forest in streams:
        print(f"{forest}: {_compare(faulty[forest], calm[forest], 'calm', 0.01)}")
    for fault, seconds in takeovers.items():
        print(f"take-over after {fault}: {min(seconds):.1f} to {max(seconds):.1f} s (the bar is 30)")


def backfill(names=("gva", "allsides", "dtels"), analysers=3):
    """Each worker's share is published after the last one's, so time starts again for every share."""
    with TemporaryDirectory() as folder:
        with deployment(Path(folder), names, analysers=analysers) as running:
            for name in names:
                for share in range(analysers):
                    running.publish(name, _articles(_in_order(labelled(name))[share::analysers], name))
            running.settle()
            running.verify()
            scores = {name: _score(labelled(name), running.store.of(name)) for name in names}
            output = read_topic(running.kafka, running.kafka.analysed_topic)
        for name in names:
            storyforest("ingest", dev_file(name), "--store", f"{folder}/news.db", "--forest", name)
            ingested = _score(labelled(name), open_store(f"{folder}/news.db", name))
            late = _late_share([message for message in output if message["forest"] == name])
            print(f"{name}, {late:.0%} over a week late: {_compare(scores[name], ingested, 'ingest', 0.02)}")


def _run(streams, faults):
    chance = random.Random(0)
    # The fast profile, whose workers are soonest back. The store and the commits are the same in all.
    with (
        TemporaryDirectory() as folder,
        deployment(Path(folder), streams, batch_size=8, profile="fast") as running,
    ):
        for turn, fault in enumerate(faults):
            running.wait(lambda: running.is_steady() and running.lag() < _BACKLOG)
            for forest, rows in streams.items():
                start, end = (len(rows) * each // len(faults) for each in (turn, turn + 1))
                running.publish(forest, _articles(rows[start:end], forest))
            if fault:
                time.sleep(chance.uniform(0, 0.5))  # So that it strikes while these articles are under way.
                getattr(running, fault)()
        running.settle()
        running.verify()
        scores = {forest: _score(rows, running.store.of(forest)) for forest, rows in streams.items()}
        return scores, running.takeovers


def _in_order(rows):
    return sorted(rows, key=lambda row: (row.received.time, row.received.id))


def _articles(rows, forest):
    return [row.received.article.model_copy(update={"forest": forest}) for row in rows]


def _score(rows, store):
    scores = score_stream(rows, Reader(store).all_articles())
    return {level: scores[level]["f1"] for level in ("event", "story") if level in scores}


def _compare(found, expected, name, bar):
    return ", ".join(
        f"{level} F1 {f1:.3f} ({name} {expected[level]:.3f}, "
        f"{'within' if abs(f1 - expected[level]) <= bar else 'NOT WITHIN'} {bar})"
        for level, f1 in found.items()
    )


def _late_share(messages):
    times = [datetime.fromisoformat(message["body"]["article"]["published_at"]) for message in messages]
    return fmean(
        newest - each > timedelta(days=7) for each, newest in zip(times, accumulate(times, max), strict=True)
    )
