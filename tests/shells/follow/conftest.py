"""A news site on the loopback, and a follower that delivers to a list."""

import asyncio
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from storyforest.engine.identity import identify
from storyforest.engine.stores import open_store
from storyforest.shells.follow.delivery import Deliverer
from storyforest.shells.follow.follower import Follower, Plan
from storyforest.shells.follow.history import DeliveryHistory
from storyforest.shells.follow.http_client import Fetcher
from storyforest.store.tables import Tables


class Site:
    """`pages` maps a path to a body, to (status, headers, body), or to a function of the request."""

    def __init__(self):
        self.pages = {}
        self.requests = []
        self.closing = threading.Event()

    def asked_for(self, path):
        return [headers for asked, headers in self.requests if asked == path]

    @contextmanager
    def running(self, tls=None):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.requests.append((self.path, self.headers))
                page = site.pages.get(self.path, (404, {}, ""))
                with suppress(OSError):
                    if (page := page(self) if callable(page) else page) is not None:
                        self.answer(*page if isinstance(page, tuple) else (200, {}, page))

            def answer(self, status, headers, body):
                body = body if isinstance(body, bytes) else body.encode()
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            self.port = server.server_port
            self.url = f"http://127.0.0.1:{self.port}"
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                yield self
            finally:
                self.closing.set()
                server.shutdown()


class Desk:
    def __init__(self, state):
        self.delivered = []
        self.said = []
        self.fault = None
        self._state = state

    @property
    def titles(self):
        """What a forest would hold."""
        with closing(open_store(":memory:", "default")) as store:
            identities = identify(Tables(store), self.delivered)
        return sorted(self.delivered[identity.rows[-1]].article.title for identity in identities)

    def deliver(self, batch, warn):
        if self.fault:
            raise self.fault
        self.delivered += batch

    def close(self):
        pass

    def follow(self, *addresses, timeout=20, allowed=(), until=None, **plan):
        async def run(follower):
            running = asyncio.create_task(follower.run(map(str, addresses)))
            async with asyncio.timeout(60):
                while not (running.done() or (until and until())):
                    await asyncio.wait([running], timeout=0.01)
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running

        with (
            closing(Deliverer(lambda: self, print)) as deliverer,
            closing(DeliveryHistory(self._state, "desk")) as history,
        ):
            follower = Follower(Plan(**plan), Fetcher(timeout, allowed), history, deliverer, self.said.append)
            asyncio.run(run(follower))
        return +follower.counts


@pytest.fixture
def sites(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ExitStack() as stack:
        yield lambda tls=None: stack.enter_context(Site().running(tls))


@pytest.fixture
def site(sites):
    return sites()


@pytest.fixture
def desk(tmp_path):
    return Desk(str(tmp_path / "state.db"))
