"""A webhook's receiver on a real port, in this process."""

import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from prometheus_client import CollectorRegistry

from storyforest.shells.alerts.watchers import watching

SECRET = "0123456789abcdef0123"


class Receiver(ThreadingHTTPServer):
    """It answers with its `statuses`, and then as `judge` says. `calls` has those that it took."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.statuses, self.calls, self.url = [], [], f"http://127.0.0.1:{self.server_port}/"
        self.judge, self.headers, self.tries = lambda body: 204, {}, []

    @property
    def bodies(self):
        return [json.loads(body) for _, body in self.calls]

    def destination(self, name="desk", **fields):
        """A table for the operator's file."""
        return {"name": name, "url": self.url, "secret": SECRET} | fields


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        status = server.statuses.pop(0) if server.statuses else server.judge(body)
        server.tries.append(time.time())
        if status == 204:
            server.calls.append((self.headers, body))
        self.send_response(status)
        for name, value in server.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiving():
    with Receiver() as server:
        Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def events_in(calls):
    return [json.loads(body)["event"]["id"] for _, body in calls]


@contextmanager
def replicas(settings, connect):
    """Two servers' watchers on one store."""
    with (
        watching(settings, connect(), CollectorRegistry()),
        watching(settings, connect(), CollectorRegistry()),
    ):
        yield
