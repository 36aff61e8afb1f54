import base64
import hmac
import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx
import pytest
from prometheus_client import CollectorRegistry

from storyforest.engine.engine import Engine
from storyforest.errors import StoryForestError
from storyforest.query.filters import Search
from storyforest.query.reader import Reader
from storyforest.web import webhooks
from tests.news import DAM, DAM_AGAIN, VOTE, feed
from tests.serving import serving, wait_for

SECRET = b"0123456789abcdef0123"


@pytest.fixture
def receiver(monkeypatch):
    """It answers with its `statuses`, and then with 204. `calls` has those that it took."""
    monkeypatch.setattr(webhooks, "POLL_SECONDS", 0.02)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            status = server.statuses.pop(0) if server.statuses else 204
            if status == 204:
                server.calls.append((self.headers, body))
            self.send_response(status)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.statuses, server.calls, server.url = [], [], f"http://127.0.0.1:{server.server_port}/"
        Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def events_in(calls):
    return [json.loads(body)["event"]["id"] for _, body in calls]


def test_a_new_matching_event_is_signed_and_retried(tmp_path, pipeline, receiver):
    secret = "whsec_" + base64.b64encode(SECRET).decode()
    path = tmp_path / "searches.toml"
    path.write_text(
        f'[[search]]\nname = "dams"\nq = "dam"\nmin_sources = 2\nsince = 2024-01-01\n'
        f'url = "{receiver.url}"\nsecret = "{secret}"\n'
    )
    receiver.statuses = [500, 302, 400]
    with serving(tmp_path / "db", pipeline=pipeline, searches=webhooks.read_searches(path)) as address:
        for rows in ([VOTE, DAM | {"source": "one"}], [DAM_AGAIN | {"source": "two"}]):
            httpx.post(f"{address}/v1/articles", json=rows, timeout=60)
        wait_for(lambda: receiver.calls)
        assert 'webhook_calls_total{result="failed",search="dams"} 3' in httpx.get(f"{address}/metrics").text
    ((headers, body),) = receiver.calls
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.digest(SECRET, signed, "sha256")).decode()
    )
    assert [article["id"] for article in json.loads(body)["articles"]] == ["dam", "dam-again"]


def test_replicas_and_restarts_lose_none_and_repeat_none(connect, pipeline, sample, receiver):
    store = connect()
    engine = Engine(store, pipeline.models)
    search = webhooks.SavedSearch(name="english", lang="en", url=receiver.url, secret=SECRET)

    def english():
        return {event.id for event in Reader(store).find_events(Search(lang="en")).items}

    @contextmanager
    def replicas():
        with (
            webhooks.watching([search], connect(), CollectorRegistry()),
            webhooks.watching([search], connect(), CollectorRegistry()),
        ):
            yield

    feed(engine, sample[:2])
    old = english()
    with replicas():
        feed(engine, sample[2:30], 4)
        wait_for(lambda: receiver.calls)
    feed(engine, sample[30:60])
    receiver.statuses = [503]
    with replicas():
        feed(engine, sample[60:], 4)
        wait_for(lambda: english() - old <= set(events_in(receiver.calls)))
    called = events_in(receiver.calls)
    assert len(called) == len(set(called)) > 20 and old and old.isdisjoint(called)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[search]", r"no \[\[search\]\]"),
        ("[[search]\n", "line 1"),
        ('[[search]]\nname = "a"\nurl = "ftp://example.invalid"\nsecret = "{secret}"', "url"),
        ('[[search]]\nname = "a"\nurl = "http://example.invalid"\nsecret = "short"', "secret"),
        ('[[search]]\nname = "a"\nurl = "http://example.invalid"\nsecret = "{secret}"\nqq = "x"', "qq"),
        ('[[search]]\nname = "a"\nurl = "http://example.invalid"\nsecret = "{secret}"\n' * 2, "one name"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, cause):
    (tmp_path / "searches.toml").write_text(text.format(secret=SECRET.decode()))
    with pytest.raises(StoryForestError, match=cause) as error:
        webhooks.read_searches(tmp_path / "searches.toml")
    assert SECRET.decode() not in str(error.value)
