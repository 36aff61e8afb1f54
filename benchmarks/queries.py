"""Queries over HTTP, at two sizes of forest.

For another size, or one store: python -m benchmarks.queries ARTICLES [SQLite|Redis]
"""

import random
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import clock_gettime, perf_counter, process_time
from typing import get_args

import httpx
import numpy as np

from benchmarks.streams import WIRE
from storyforest.domain.records import DAY, moment
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.stores import open_store, with_index
from storyforest.views.filters import By, Sort
from storyforest.views.search.folders import folder_of
from storyforest.views.search.index import index_of
from storyforest_models.category_names import CATEGORIES
from tests import services
from tests.commands import BIN
from tests.news import analyse, read_jsonl, write_jsonl
from tests.serving import wait_for
from tests.synthetic import END, ENTITIES, PLACES, SOURCES, TOPICS, WORDS, grow, skewed

ARTICLES = 200_000
BODY = 200  # Words.
A_DAY = 300
REQUESTS = 100  # Of each kind, to each forest.
INGESTED = 3000
STORED = 40  # One by one, each followed by a search for it.
INDEX_CONDITIONS = ("no index", "an index", "a server")
FAST = Pipeline(profile="fast")


def _between(rng, days, length):
    start = END - rng.uniform(0, max(days - length, 0)) * DAY - length * DAY
    return {"since": moment(int(start)).isoformat(), "until": moment(int(start + length * DAY)).isoformat()}


def _broad(rng):
    return rng.choice(
        [{"category": rng.choice(CATEGORIES[:5])}, {"lang": "zh"}, {"source": SOURCES[0]}, {"min_sources": 2}]
    )


# From a generator and the forest's days to a search's filters. Each is asked of every route, in all orders.
SEARCHES = {
    "list": lambda rng, days: {},
    "common word": lambda rng, days: {"q": rng.choice(WORDS[:20])},
    "any word": lambda rng, days: {"q": skewed(rng, WORDS)[0]},
    "two words": lambda rng, days: {"q": " ".join(skewed(rng, WORDS, 2))},
    "two common words": lambda rng, days: {"q": " ".join(rng.sample(WORDS[:20], 2))},
    "phrase": lambda rng, days: {"q": '"{} {}"'.format(*skewed(rng, WORDS, 2))},
    "nearness": lambda rng, days: {"q": '"{} {}"~5'.format(*skewed(rng, WORDS, 2))},
    "prefix": lambda rng, days: {"q": skewed(rng, WORDS)[0][:4] + "*"},
    "forty terms": lambda rng, days: {
        "q": "({}) ({}) NOT ({})".format(*(" OR ".join(rng.sample(WORDS[:5000], n)) for n in (18, 18, 4)))
    },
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


ORDERS = {
    "stories": get_args(Sort),
    "events": get_args(Sort),
    "articles": ("latest", "relevance"),
}
ROUTES = (*ORDERS, "counts")


def at_two_sizes(articles=ARTICLES, only=None):
    """The forests are synthetic. Requests go to the two by turns, so that both meet the same machine."""
    sizes = [int(articles) // 10, int(articles)]
    for name in [only] if only else ("SQLite", "Redis"):
        with TemporaryDirectory() as folder, ExitStack() as running:
            redis = running.enter_context(services.redis_server()) if name == "Redis" else None
            stores = [redis or f"{folder}/{size}.db" for size in sizes]
            clients = [
                running.enter_context(_served(*pair, folder)) for pair in zip(stores, sizes, strict=True)
            ]
            print(f"\n{name + ', p95 in ms':24}{sizes[0]:>8,}{sizes[1]:>9,}  ratio      cpu")
            _compare(clients, sizes)
            _until_found(clients[1], stores[1], sizes[1])
            _during_ingest(clients[1], stores[1], sizes[1], Path(folder))


def _compare(clients, sizes):
    """The last column is the server's CPU time at the larger size, which other work does not lengthen."""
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
    for number, route in enumerate(ROUTES):
        _report(f"all of {route}", np.concatenate([times[number :: len(ROUTES)] for times in searches]))
    _report("all searches and counts", np.concatenate(searches))


def _report(kind, times):
    (small, _), (large, cpu) = np.percentile(times, 95, axis=0)
    print(f"{kind:24}{small:8.1f}{large:9.1f}{large / small:7.2f}{cpu:9.1f}")


def _time(client, kind, turn, size):
    """Milliseconds, by the clock and of the server's CPU."""
    rng = random.Random(turn)
    if kind in SEARCHES:
        route, search = ROUTES[turn % len(ROUTES)], SEARCHES[kind](rng, size / A_DAY)
        search |= (
            {"by": rng.choice(get_args(By))} if route == "counts" else {"sort": rng.choice(ORDERS[route])}
        )
    else:
        route, search = f"stories/story-{rng.randrange(1, size // 20) if kind == 'tree' else 1}", {}
    cpu, start = clock_gettime(client.cpu_clock), perf_counter()
    client.get(f"/v1/{route}", params=search).raise_for_status()
    return (perf_counter() - start) * 1000, (clock_gettime(client.cpu_clock) - cpu) * 1000


def _until_found(client, location, size):
    """Another process than the server stores them, so the search has to follow the log first."""
    seconds = []
    with closing(open_store(location, str(size))) as store:
        engine = FAST.engine(store)
        for number, row in enumerate(read_jsonl(WIRE)[-STORED:]):
            engine.apply(analyse(FAST, [row | {"title": f"Marker{number} {row['title']}"}]))
            start = perf_counter()
            assert len(client.get("/v1/articles", params={"q": f"marker{number}"}).json()["items"]) == 1
            seconds.append(perf_counter() - start)
    print(f"a stored article is found after: median {np.median(seconds):.2f} s, worst {max(seconds):.2f} s")


def _during_ingest(client, store, size, folder):
    rows = read_jsonl(WIRE)[:INGESTED]
    command = ["ingest", write_jsonl(folder / "news.jsonl", rows), "--store", store, "--forest", str(size)]
    kinds, times = [*SEARCHES, "tree"], []
    with subprocess.Popen([BIN / "storyforest", *command], stdout=subprocess.DEVNULL) as ingest:
        while ingest.poll() is None:
            times.append(_time(client, kinds[len(times) % len(kinds)], len(times), size)[0])
    assert ingest.returncode == 0
    print(f"during an ingest: {len(times)} asked, p95 {np.percentile(times, 95):.1f}, worst {max(times):.0f}")


def rate_of_ingest():
    """What a search index costs `ingest`: one that lies on the disk, and one that a server keeps current."""
    for profile, count in (("fast", 8000), ("standard", 2000)):
        seconds = {condition: _ingest_seconds(profile, count, condition) for condition in INDEX_CONDITIONS}
        for condition, taken in seconds.items():
            print(
                f"{profile}, {condition}: {count / taken:.0f}/s, {seconds['no index'] / taken:.2f} (aim: 0.9)"
            )


def _ingest_seconds(profile, count, condition):
    rows = read_jsonl(WIRE)
    with TemporaryDirectory() as folder, ExitStack() as running:
        store = ["--store", f"{folder}/news.db"]

        def run(*arguments):
            subprocess.run([BIN / "storyforest", *arguments, *store], capture_output=True, check=True)

        run("ingest", write_jsonl(Path(folder, "first.jsonl"), rows[:10]), "--profile", profile)
        if condition == "an index":
            run("articles", "cocoa")
        elif condition == "a server":
            running.enter_context(_server(*store)).get("/v1/articles?q=cocoa").raise_for_status()
        rest, start = write_jsonl(Path(folder, "rest.jsonl"), rows[10 : 10 + count]), perf_counter()
        run("ingest", rest)
        return perf_counter() - start


@contextmanager
def _served(location, size, folder):
    with closing(with_index(open_store(location, str(size)), f"{folder}/index")) as store:
        grow(store, size, size // A_DAY, body=BODY)
        encoder = FAST.models.background.encoder
        FAST.engine(store).transact(
            lambda clusterer: clusterer.tables.update_state(profile="fast", encoder=encoder)
        )
        cpu, start = process_time(), perf_counter()
        index_of(store).current()
        megabytes = sum(file.stat().st_size for file in folder_of(store).glob("files/*")) / 1e6
        print(
            f"{size:,} articles are indexed in {perf_counter() - start:.0f} s "
            f"({process_time() - cpu:.0f} s of CPU), in {megabytes:.0f} MB"
        )
    with _server("--store", location, "--forest", str(size), "--index", f"{folder}/index") as client:
        yield client


@contextmanager
def _server(*options):
    port = services.free_port()
    command = [BIN / "storyforest", "serve", *options, "--port", str(port)]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client,
    ):
        try:
            server.stderr.readline()  # Its address, once it listens.
            wait_for(lambda: client.get("/readyz").is_success, 300)
            client.cpu_clock = ~server.pid << 3 | 2  # What clock_getcpuclockid gives on Linux.
            yield client
        finally:
            server.terminate()


if __name__ == "__main__":
    at_two_sizes(*sys.argv[1:])
