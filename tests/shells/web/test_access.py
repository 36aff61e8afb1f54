import signal
import subprocess

import httpx
import pytest

from storyforest.engine.pipeline import Pipeline
from storyforest.shells.web.access import Access
from storyforest.shells.web.routes import submissions
from tests.commands import BIN, storyforest
from tests.news import DAM
from tests.serving import serving, wait_for


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("POST", {"Origin": "http://other.example"}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("POST", {"Origin": "http://127.0.0.1:1"}, 403),
        ("POST", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"}, 403),
        ("POST", {"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ("GET", {"Host": "rebound.example:8000"}, 403),
        ("GET", {"Host": "localhost.rebound.example"}, 403),
        ("GET", {"Host": "intranet"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 200),
        ("GET", {"Host": "[::1]:8000"}, 200),
        ("POST", {"Host": "LOCALHOST:8000", "Sec-Fetch-Site": "same-origin"}, 200),
        ("POST", {"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
    ],
)
def test_other_sites_pages_can_neither_read_nor_write(reading, method, headers, status):
    answer = reading.request(
        method, "/v1/articles" if method == "POST" else "/v1/stories", json=[], headers=headers
    )
    assert answer.status_code == status and "access-control-allow-origin" not in answer.headers
    assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]


def test_a_server_without_tokens_goes_by_the_names_it_is_given(tmp_path, pipeline):
    access = Access(hosts=["News.example"], is_local=False)
    with serving(tmp_path / "db", pipeline=pipeline, access=access) as address, httpx.Client() as client:
        for host, status in (("news.example", 200), ("serve:8000", 200), ("other.example", 403)):
            assert client.get(f"{address}/v1/stories", headers={"Host": host}).status_code == status


def test_tokens(tmp_path, pipeline):
    access = Access(["old", "reader"], ["writer"], is_local=False)
    with (
        serving(tmp_path / "db", pipeline=pipeline, access=access) as address,
        httpx.Client(timeout=60) as client,
    ):

        def status(path, token, body=None):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            return client.request(
                "POST" if body else "GET", address + path, json=body, headers=headers
            ).status_code

        for path in ("/", "/ops", "/v1/stories", "/v1/changes", "/metrics", "/openapi.json"):
            assert [status(path, token) for token in ("", "read", "reader", "writer")] == [401, 401, 200, 200]
        rename = {"action": "rename", "id": "story-1", "title": "Dam"}
        for path, body in (("/v1/articles", DAM), ("/v1/corrections", rename)):
            assert [status(path, token, body) for token in ("", "reader", "writer")] == [401, 403, 200]
        assert status("/v1/match", "reader", DAM) == status("/healthz", "") == status("/readyz", "") == 200
        # A program that is no browser, such as a feed reader, is asked for a password.
        assert client.get(address).headers["www-authenticate"].startswith("Basic ")
        assert client.get(address, auth=("anyone", "reader")).status_code == 200
        assert client.get(address, auth=("reader", "wrong")).status_code == 401
        assert client.get(address, headers={"Authorization": b"Basic \xff!"}).status_code == 401


def test_too_many_writers_are_told_to_wait(reading, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_WRITERS", 0)
    answer = reading.post("/v1/articles", json=DAM)
    assert answer.status_code == 429 and answer.headers["retry-after"]


def test_without_its_encoder_a_server_still_reads_and_says_why_it_cannot_write(tmp_path, pipeline):
    with (
        serving(tmp_path / "db", pipeline=Pipeline(encoder=str(tmp_path))) as address,
        httpx.Client() as client,
    ):
        wait_for(lambda: str(tmp_path) in client.get(f"{address}/readyz").text)
        answer = client.post(f"{address}/v1/articles", json=DAM)
        assert answer.status_code == 503 and str(tmp_path) in answer.json()["detail"]
        assert client.get(f"{address}/v1/stories").json() == {"items": [], "next_cursor": None}


def test_the_command_prints_its_address_and_stops_with_a_stream_open(tmp_path):
    command = [BIN / "storyforest", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            taken = storyforest("serve", "--port", address.split(":")[-1], cwd=tmp_path, status=1)
            assert "--port" in taken.stderr
            headers = {"accept": "text/event-stream"}
            with httpx.stream("GET", f"{address}/v1/changes", headers=headers, timeout=60) as stream:
                server.send_signal(signal.SIGINT)
                assert stream.read() == b"id: 0\nretry: 1000\n\n"
            assert "Traceback" not in server.communicate(timeout=60)[1]
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--host", "0.0.0.0", "--write-token", " "], "--no-auth"), (["--kafka", "127.0.0.1:1"], "Redis")],
)
def test_an_unsafe_setting_is_refused_before_it_listens(tmp_path, arguments, cause):
    assert cause in storyforest("serve", *arguments, cwd=tmp_path, status=1, timeout=60).stderr
