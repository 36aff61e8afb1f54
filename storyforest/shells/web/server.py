"""Running the app on a port."""

import socket
from types import FrameType

import uvicorn
from fastapi import FastAPI

from storyforest.domain.errors import StoryForestError

_DRAIN_SECONDS = 30
_MAX_HEAD_BYTES = 2**20  # A query that gives every filter its most and longest values takes about 400 kB.


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise StoryForestError(
            f"Port {port} of {host} cannot be used ({error.strerror}). Choose another with --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    """When told to stop, it ends the event streams, and answers the requests that it has taken."""

    def __init__(self, app: FastAPI) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                timeout_graceful_shutdown=_DRAIN_SECONDS,
                http="h11",
                h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
            )
        )
        self._stopping = app.state.stopping

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._stopping.set()
        super().handle_exit(sig, frame)

    def stop(self) -> None:
        self._stopping.set()
        self.should_exit = True
