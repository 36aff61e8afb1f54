"""What an article costs in Redis and in Kafka, for the sizing in docs/operations.md."""

from contextlib import closing
from statistics import fmean

from benchmarks.streams import PIPELINE, analysed
from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from tests.news import feed
from tests.services import redis_server

ARTICLES_A_DAY = 200_000


def bytes_an_article():
    """Redis is measured over the second half of each stream, which leaves out what any forest costs."""
    for name in ("allsides", "gva", "dtels"):
        messages = analysed(name)
        article = fmean(len(message.body.article.model_dump_json().encode()) for message in messages)
        whole = fmean(len(message.model_dump_json().encode()) for message in messages)
        print(f"{name}: an article is {article / 1000:.1f} kB, and {whole / 1000:.1f} kB when analysed")
        for keep_text in (True, False):
            each = _redis_bytes(messages, keep_text)
            print(
                f"  Redis {'with' if keep_text else 'without'} text: {each / 1000:.1f} kB an article, "
                f"{each * ARTICLES_A_DAY / 1e9:.1f} GB a day at {ARTICLES_A_DAY:,}"
            )


def _redis_bytes(messages, keep_text):
    half = len(messages) // 2
    used = []
    with redis_server() as url:
        for part in (messages[:half], messages[half:]):
            with closing(open_store(url, "default")) as store:
                feed(Engine(store, PIPELINE.models, keep_text), part)
            with closing(open_store(url, "default")) as store:  # The writer's buffers have gone with it.
                used.append(store.size().used)
    return (used[1] - used[0]) / (len(messages) - half)
