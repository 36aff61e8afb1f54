"""Queries over HTTP, at two sizes of forest. For others: python -m benchmarks.queries ARTICLES"""

import random
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import httpx
import numpy as np

from storyforest.domain.records import DAY, moment
from storyforest.engine.stores import open_store
from storyforest_models.category import CATEGORIES
from tests import services
from tests.commands import BIN
from tests.data import DATA
from tests.news import read_jsonl, write_jsonl
from tests.serving import wait_for
from tests.synthetic import END, ENTITIES, PLACES, SOURCES, TOPICS, WORDS, grow, skewed

ARTICLES = 100_000
A_DAY = 300
REQUESTS = 300  # Of each kind, to each forest.
INGESTED = 1500


def _between(rng, days, length):
    start = END - rng.uniform(0, max(days - length, 0)) * DAY - length * DAY
    return {"since": moment(int(start)).isoformat(), "until": moment(int(start + length * DAY)).isoformat()}


def _broad(rng):
    return rng.choice(
        [{"category": rng.choice(CATEGORIES[:5])}, {"lang": "zh"}, {"source": SOURCES[0]}, {"min_sources": 2}]
    )


# From a generator and the forest's days to a search's filters. Each is asked in all orders, of both levels.
SEARCHES = {
    "list": lambda rng, days: {},
    "common word": lambda rng, days: {"q": rng.choice(WORDS[:20])},
    "any word": lambda rng, days: {"q": skewed(rng, WORDS)[0]},
    "two words": lambda rng, days: {"q": " ".join(skewed(rng, WORDS, 2))},
    "two common words": lambda rng, days: {"q": " ".join(rng.sample(WORDS[:20], 2))},
    "broad filter": lambda rng, days: _broad(rng),
    "name or topic": lambda rng, days: rng.choice(
        [
            {"place": skewed(rng, PLACES)[0]},
            {"entity": skewed(rng, ENTITIES)[0]},
            {"topic": skewed(rng, TOPICS)[0]},
        ]
    ),
    "common word, filter": lambda rng, days: {"q": rng.choice(WORDS[:20])} | _broad(rng),
    "many publishers": lambda rng, days: {"min_sources": rng.choice([3, 10, 30, 100])},
    "time range": lambda rng, days: _between(rng, days, rng.choice([1, 7, days / 2])),
    "word, time range": lambda rng, days: {"q": skewed(rng, WORDS)[0]} | _between(rng, days, 7),
}


def at_two_sizes(articles=ARTICLES):
    """The forests are synthetic. Requests go to the two by turns, so that both meet the same machine."""
    sizes = [articles // 10, articles]
    with TemporaryDirectory() as folder, services.redis_server() as redis:
        for name, location in (("SQLite", None), ("Redis", redis)):
            stores = [location or f"{folder}/{size}.db" for size in sizes]
            with ExitStack() as running:
                clients = [running.enter_context(_served(*pair)) for pair in zip(stores, sizes, strict=True)]
                print(f"\n{name}, p95 in ms{'':8}{sizes[0]:>8,}{sizes[1]:>9,}  ratio")
                _compare(clients, sizes)
                _during_ingest(clients[1], stores[1], articles, Path(folder))


def _compare(clients, sizes):
    searches = []
    for kind in (*SEARCHES, "tree", "largest tree"):
        times = np.array(
            [
                [_time(client, kind, turn, size) for client, size in zip(clients, sizes, strict=True)]
                for turn in range(REQUESTS)
            ]
        )
        _report(kind, times)
        if kind in SEARCHES and kind != "list":
            searches.append(times)
    _report("all searches", np.concatenate(searches))


def _report(kind, times):
    small, large = np.percentile(times, 95, axis=0)
    print(f"{kind:24}{small:8.1f}{large:9.1f}{large / small:7.2f}")


def _time(client, kind, turn, size):
    rng = random.Random(turn)
    if kind in SEARCHES:
        path = rng.choice(["/v1/stories", "/v1/events"])
        search = SEARCHES[kind](rng, size / A_DAY) | {"sort": rng.choice(["latest", "size", "trending"])}
    else:
        path, search = f"/v1/stories/story-{rng.randrange(1, size // 20) if kind == 'tree' else 1}", {}
    start = perf_counter()
    client.get(path, params=search).raise_for_status()
    return (perf_counter() - start) * 1000


def _during_ingest(client, store, size, folder):
    rows = read_jsonl(DATA / "streams" / "reuters.all.jsonl.gz")[:INGESTED]
    command = ["ingest", write_jsonl(folder / "news.jsonl", rows), "--store", store, "--forest", str(size)]
    kinds, times = [*SEARCHES, "tree"], []
    with subprocess.Popen([BIN / "storyforest", *command], stdout=subprocess.DEVNULL) as ingest:
        while ingest.poll() is None:
            times.append(_time(client, kinds[len(times) % len(kinds)], len(times), size))
    assert ingest.returncode == 0
    print(f"during an ingest: {len(times)} asked, p95 {np.percentile(times, 95):.1f}, worst {max(times):.0f}")


@contextmanager
def _served(location, size):
    with closing(open_store(location, str(size))) as store:
        grow(store, size, size // A_DAY)
    port = services.free_port()
    command = [BIN / "storyforest", "serve", "--store", location, "--forest", str(size), "--port", str(port)]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client,
    ):
        try:
            server.stderr.readline()  # Its address, once it listens.
            wait_for(lambda: client.get("/readyz").is_success, 300)
            yield client
        finally:
            server.terminate()


if __name__ == "__main__":
    at_two_sizes(*map(int, sys.argv[1:]))
