"""A Redis primary and its replica, joined by a line that a test can hold up or cut."""

import socket
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import redis

from tests.services import redis_process

_QUICK_SYNC = ("--repl-diskless-sync", "no")


class Line:
    """Passes TCP on to a port. While it is held, what the far end sends waits here."""

    def __init__(self, port):
        self._far, self._flowing, self._sockets = port, threading.Event(), []
        self._flowing.set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def hold(self):
        self._flowing.clear()

    def release(self):
        self._flowing.set()

    def close(self):
        """What was held is lost."""
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
        self.release()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", self._far))
                self._sockets += [near, far]
                for ends in ((near, far, False), (far, near, True)):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, target, can_be_held):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if can_be_held:
                    self._flowing.wait()
                target.sendall(data)


class Pair:
    def __init__(self, stack):
        self.primary, self.replica = (
            stack.enter_context(redis_process(None, *_QUICK_SYNC)) for _ in range(2)
        )
        self.to_primary, self.to_replica = (
            stack.enter_context(redis.Redis.from_url(it.address)) for it in (self.primary, self.replica)
        )
        self.line = stack.enter_context(closing(Line(_port(self.primary))))
        self.to_replica.replicaof("127.0.0.1", self.line.port)
        _until(lambda: self.to_replica.info("replication")["master_link_status"] == "up")
        _until(lambda: self.to_primary.info("replication")["slave0"]["state"] == "online")

    def cut(self):
        self.line.close()
        _until(lambda: not self.to_primary.info("replication")["connected_slaves"])

    def promote(self):
        self.to_replica.replicaof("NO", "ONE")
        self.line.close()

    def demote(self):
        self.to_primary.replicaof("127.0.0.1", _port(self.replica))


@contextmanager
def replicated_redis():
    with ExitStack() as stack:
        yield Pair(stack)


def _port(server):
    return int(server.address.rpartition(":")[2])


def _until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
