"""A server on a real port, in this process."""

from contextlib import contextmanager
from threading import Thread
from time import monotonic, sleep

from storyforest.shells.web.app import ServerSettings, create_app
from storyforest.shells.web.server import Server, address_of, listen


def wait_for(condition, seconds=60):
    deadline = monotonic() + seconds
    while not (result := condition()):
        assert monotonic() < deadline, "it never happened"
        sleep(0.02)
    return result


@contextmanager
def serving(store, port=0, **settings):
    """Yields its address. The settings are the fields of `ServerSettings`."""
    with listen("127.0.0.1", port) as listener:
        server = Server(create_app(ServerSettings(str(store), **settings)))
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            wait_for(lambda: server.started or not thread.is_alive())
            yield address_of(listener)
        finally:
            server.stop()
            thread.join()
