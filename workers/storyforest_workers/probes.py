"""/healthz, /readyz and /metrics."""

from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from prometheus_client import CONTENT_TYPE_LATEST

from storyforest.domain.errors import StoryForestError
from storyforest.shells.monitoring import Monitor
from storyforest.shells.monitoring.logs import log

FIRST_PORT = 9310


def serve_probes(host: str, port: int | None, monitor: Monitor, is_stuck: Callable[[], bool]) -> int:
    """Serve them from a thread, and return the port.

    Without a port, it takes the first that is free, so that several workers can share a machine.
    """

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            match self.path.partition("?")[0]:
                case "/metrics":
                    self._answer(200, monitor.exposition(), CONTENT_TYPE_LATEST)
                case "/healthz":
                    self._judge("A batch is stuck." if is_stuck() else None)
                case "/readyz":
                    self._judge(monitor.problem)
                case _:
                    self._answer(404, b"There are /healthz, /readyz and /metrics.\n")

        do_HEAD = do_GET

        def _judge(self, problem: str | None) -> None:
            self._answer(503 if problem else 200, f"{problem or 'ok'}\n".encode())

        def _answer(self, status: int, body: bytes, kind: str = "text/plain; charset=utf-8") -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        def handle_error(self, *_: object) -> None:
            """A prober that hangs up early is nothing to log."""

    for candidate in range(FIRST_PORT, FIRST_PORT + 100) if port is None else [port]:
        try:
            server = Server((host, candidate), Handler)
        except OSError as error:
            failure = f"Health and metrics cannot be served at {host}:{candidate}: {error.strerror}."
            continue
        Thread(target=server.serve_forever, name="probes", daemon=True).start()
        log.info("Health and metrics are at http://%s:%d.", host, server.server_port)
        return server.server_port
    raise StoryForestError(f"{failure} Change --monitor-host or --monitor-port.")
