"""What an article costs in Redis and in Kafka, for the sizing in docs/operations.md."""

from collections import Counter
from contextlib import closing
from statistics import fmean

import redis

from benchmarks.streams import PIPELINES, WIRE, analysed, in_order
from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from storyforest.store.redis_keys import Keys
from tests.news import analyse, feed, read_jsonl
from tests.services import redis_server

ARTICLES_A_DAY = 200_000
WIRE_ARTICLES = 4000
KINDS_SHOWN = 10
# The stream, the profile, and whether the text is kept.
RUNS = [
    ("reuters", "standard", True),
    ("reuters", "fast", True),
    ("gnews", "standard", True),
    ("gnews", "fast", True),
    ("dtels", "fast", True),
    ("allsides", "fast", True),
    ("allsides", "fast", False),
]


def bytes_an_article():
    """Redis's `used_memory` is read over the second half of each stream, to leave out what a server costs."""
    for name, profile, keep_text in RUNS:
        messages = _wire(profile) if name == "reuters" else analysed(name, profile)
        article = fmean(len(message.body.article.model_dump_json().encode()) for message in messages)
        whole = fmean(len(message.model_dump_json().encode()) for message in messages)
        print(
            f"{name}, {profile}{'' if keep_text else ', without text'}: {len(messages):,} articles "
            f"of {article / 1000:.1f} kB, and {whole / 1000:.1f} kB when analysed"
        )
        half = len(messages) // 2
        with redis_server() as url:
            before, after = (_fill(url, it, profile, keep_text) for it in (messages[:half], messages[half:]))
            each = (after - before) / (len(messages) - half)
            print(f"  Redis: {each:,.0f} B an article, {each * ARTICLES_A_DAY / 1e9:.2f} GB a day")
            kinds = _bytes_by_kind(url)
        shown = ", ".join(f"{kind} {size // len(messages)}" for kind, size in kinds.most_common(KINDS_SHOWN))
        print(f"  by MEMORY USAGE, over both halves: {kinds.total() // len(messages):,} B; {shown}")


def _wire(profile):
    rows = sorted(read_jsonl(WIRE), key=lambda row: row["published_at"])[:WIRE_ARTICLES]
    return in_order(analyse(PIPELINES[profile], rows))


def _fill(url, messages, profile, keep_text):
    """Place the articles and make their summaries. Returns the bytes that Redis then uses."""
    with closing(open_store(url, "default")) as store:
        engine = Engine(store, PIPELINES[profile].models, keep_text)
        feed(engine, messages)
        PIPELINES[profile].enrich(engine)
    with closing(open_store(url, "default")) as store:  # The writer's buffers have gone with it.
        return store.size().used


def _bytes_by_kind(url):
    keys, kinds = Keys("default"), Counter()
    with redis.Redis.from_url(url) as client:
        for name in map(bytes.decode, client.scan_iter(keys.prefix + "*", count=1000)):
            kind = name.removeprefix(keys.records).removeprefix(keys.prefix).partition(":")[0]
            kinds[kind] += client.memory_usage(name, samples=0)
    return kinds
