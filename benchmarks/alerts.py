"""Alerts on companies while gnews.dev is replayed into a real server, which is killed on the way."""

import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.streams import dev_file
from storyforest.shells.alerts.queue import Queue
from storyforest.shells.alerts.saved_searches import SavedSearches
from storyforest.shells.alerts.settings import Destination
from storyforest.shells.alerts.stories import StoryAlerts
from storyforest.store.tables import Tables
from storyforest.views.filters import Counting
from storyforest.views.reader import Reader
from tests.news import read_jsonl
from tests.receivers import SECRET, receiving
from tests.serving import wait_for
from tests.stores import opened

COMPANIES = ("Amazon", "Apple", "Facebook", "Google", "Microsoft", "Tesla", "T-Mobile", "GM")
BATCH = 50
_PATIENCE_SECONDS = 600


def across_a_kill():
    rows = read_jsonl(dev_file("gnews"))
    rows = [{name: row[name] for name in ("id", "title", "published_at", "source")} for row in rows]
    batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    with TemporaryDirectory() as folder, receiving() as receiver, opened(Path(folder, "db")) as store:
        table = f'[[destination]]\nname = "desk"\nurl = "{receiver.url}"\nsecret = "{SECRET}"\n'
        Path(folder, "searches.toml").write_text(table)

        with _server(folder) as (process, client):

            def kill_before_answering(_):
                """The worst moment: the receiver has a call, and the server does not know."""
                if sent >= len(batches) // 2:
                    process.kill()
                return 204

            sent, receiver.judge = 0, kill_before_answering
            for name in COMPANIES:
                client.post("/v1/searches", json={"name": name, "q": f'"{name}"', "destination": "desk"})
            try:
                for batch in batches:
                    client.post("/v1/articles", json=batch).raise_for_status()
                    sent += 1
            except httpx.TransportError:
                print(f"killed after {sent * BATCH} of {len(rows)} articles; they are all sent again")
        receiver.judge = lambda _: 204
        with _server(folder) as (_, client):
            for batch in batches:
                client.post("/v1/articles", json=batch).raise_for_status()
            wait_for(lambda: _is_settled(store, Destination(**receiver.destination())), _PATIENCE_SECONDS)
        _report(store, receiver)


@contextmanager
def _server(folder):
    command = [
        sys.executable,
        "-c",
        "from storyforest.shells.cli import main; main()",
        "serve",
        "--port",
        "0",
    ]
    command += ["--profile", "fast", "--store", f"{folder}/db", "--searches", f"{folder}/searches.toml"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "is at" in line).split()[-1]
            with httpx.Client(base_url=address, timeout=_PATIENCE_SECONDS) as client:
                yield process, client
        finally:
            process.kill()


def _is_settled(store, destination):
    return not any(
        StoryAlerts(store, saved.watch(store.forest, destination), saved.rules).is_behind()
        or Queue(store, saved.id).waiting()
        for saved in SavedSearches(store).all()
    )


def _report(store, receiver):
    reader, tables = Reader(store), Tables(store)
    for name in COMPANIES:
        calls = [body for body in receiver.bodies if body["search"] == name]
        kinds = Counter(body["type"] for body in calls)
        breaks = [body for body in calls if body["type"] == "story.broke"]
        broken = [body["story"]["id"] for body in breaks]
        stories = {story.id for story in reader.stories(f'"{name}"')}
        articles = sum(count.articles for count in reader.counts(Counting(q=f'"{name}"')))
        survivors = set(map(tables.resolve, broken))
        firsts = [body for body in calls if body["type"] != "story.spread"]
        shown = reader.articles([article["id"] for body in firsts for article in body["articles"]])
        parted = {article.story for article in shown} - survivors
        print(f"{name}: {articles} articles in {len(stories)} stories; {dict(kinds)}")
        print(
            f"  stories called twice: {len(broken) - len(set(broken))}; "
            f"merged after their calls: {len(set(broken)) - len(survivors)}; "
            f"parted from another after a call about them: {len(parted)}; "
            f"in no call: {len(stories - survivors - parted)}"
        )
    ids = [headers["webhook-id"] for headers, _ in receiver.calls]
    print(f"{len(ids)} calls, {len(ids) - len(set(ids))} repeated")
