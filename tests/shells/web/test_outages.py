"""A server whose Redis is killed or frozen, or whose GPU fails."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from storyforest.shells.monitoring import store_watch
from tests.news import DAM, VOTE
from tests.services import redis_process
from tests.serving import serving, wait_for


@pytest.fixture
def site(redis_installed, fast, monkeypatch):
    """A Redis and a client. No timeout of the server's own is as short as the client's."""
    monkeypatch.setattr(store_watch, "EVERY_SECONDS", 0.1)
    with (
        redis_process() as redis,
        serving(redis.address, pipeline=fast) as address,
        httpx.Client(base_url=address, timeout=25, verify=False) as client,
    ):
        client.post("/v1/articles", json=DAM, timeout=120).raise_for_status()
        yield redis, client


def is_waiting(client):
    return 'storyforest_waiting{cause="store"} 1.0' in client.get("/metrics").text


def test_health_follows_the_store_whether_or_not_anyone_asks_readyz(site):
    redis, client = site
    for asks in (True, False):
        redis.kill()
        assert not asks or client.get("/readyz").status_code == 503
        wait_for(lambda: is_waiting(client))
        assert "is away" in client.get("/ops").text
        assert "Nothing was rejected" not in client.get("/ops?forest=default").text
        redis.start()
        wait_for(lambda: not is_waiting(client))
        assert "is away" not in client.get("/ops").text


def test_no_request_waits_for_a_frozen_redis(site, monkeypatch):
    redis, client = site
    monkeypatch.setattr(store_watch, "PATIENCE_SECONDS", 1)
    paths = ["/", "/readyz", *["/v1/stories"] * 45]  # More than the server has threads.
    with (
        client.stream("GET", "/v1/changes", headers={"accept": "text/event-stream"}) as stream,
        redis.frozen(),
    ):
        with ThreadPoolExecutor(len(paths)) as visitors:
            answers = list(visitors.map(client.get, paths))
        assert {(it.status_code, "does not answer" in it.text) for it in answers} == {(503, True)}
        assert stream.read().startswith(b"id: ")
        assert client.post("/v1/articles", json=DAM).status_code == client.get("/readyz").status_code == 503
        assert "does not answer" in client.get("/ops").raise_for_status().text and is_waiting(client)
        assert client.get("/healthz").is_success
    wait_for(
        lambda: client.get("/v1/stories").is_success and "does not answer" not in client.get("/ops").text
    )


def test_a_server_is_not_ready_while_its_gpu_fails(tmp_path, fast, monkeypatch):
    def fail(*_):
        raise RuntimeError("CUDA error: unspecified launch failure")

    with (
        serving(tmp_path / "news.db", pipeline=fast) as address,
        httpx.Client(base_url=address, timeout=120, verify=False) as client,
    ):
        client.post("/v1/articles", json=DAM).raise_for_status()
        with monkeypatch.context() as patched:
            patched.setattr(fast.analyser.reader, "read", fail)
            answers = [
                client.post("/v1/articles", json=VOTE),
                client.post("/v1/match", json=VOTE),
                client.post("/v1/compare", json={"a": DAM, "b": VOTE}),
                client.get("/v1/articles?about=floods"),
                client.get("/readyz"),
            ]
            assert [(it.status_code, "GPU has failed" in it.text) for it in answers] == [(503, True)] * 5
            assert client.get("/v1/stories").is_success
        # A summary that was being made may report its failure later than this article its success.
        news = (VOTE | {"id": number, "title": f"Report {number}"} for number in range(100))
        assert any(
            client.post("/v1/articles", json=it).is_success and client.get("/readyz").is_success
            for it in news
        )
