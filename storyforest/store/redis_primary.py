"""Redis with replicas: which server is the primary now, and whether its replicas hold what it holds.

Redis answers a write before any replica has it, and any replica may be promoted. So a write counts only once
all of them hold it, including one that has just lost its connection.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any, TypeVar
from urllib.parse import urlsplit

import redis
from msgspec import Struct, json

from storyforest.store import redis_server as server
from storyforest.store.contract import StoreAway
from storyforest.store.redis_keys import REPLICAS, Keys

T = TypeVar("T")
Info = dict[str, Any]  # What `INFO replication` says.

WAIT_SECONDS = 10.0  # For the replicas, before the caller is told to try again.
GRACE_SECONDS = 60.0  # After which a server that stays away is taken to be gone for good.
LOOK_EVERY_SECONDS = 2.0
_WAIT_STEP_MS = 250

log = logging.getLogger("storyforest")


class Replicas(Struct):
    """How many replicas a primary should have. It is kept in Redis, so that every process knows."""

    primary: str  # Its replication id.
    count: int
    missing_since: float | None = None


class Primary:
    """A client of the primary, which it follows through a failover. Threads may share it."""

    def __init__(self, url: str, address: str, password: str | None) -> None:
        self._home = self._url = url
        self._address = address
        self._password = password
        # Any, because the client's annotations mix its blocking and its asyncio results.
        self._clients: dict[str, Any] = {url: server.connect(url, password)}
        self._finding = threading.Lock()
        self._id = ""
        self._replica_urls: list[str] = []
        self._seen_at = monotonic()
        self._next_look = 0.0

    @property
    def client(self) -> Any:
        return self._clients[self._url]

    def keep_watch(self) -> None:
        """Now and then, learn where the replicas are, and leave a server that is no longer the primary."""
        if monotonic() >= self._next_look:
            if _is_replica(self._look(self.client)):
                self.find()
            self._next_look = monotonic() + LOOK_EVERY_SECONDS

    def find(self) -> bool:
        """Turn to the primary: this server, the one that it follows, or a promoted replica. False if none."""
        with self._finding:
            for url in dict.fromkeys([self._url, self._home, *self._replica_urls]):
                with suppress(redis.RedisError):
                    if found := self._primary_by(url):
                        if found != self._url:
                            host = urlsplit(found).netloc.rpartition("@")[2]
                            log.warning("The primary of Redis at %s is now %s.", self._address, host)
                        self._url = found
                        self._look(self.client)
                        return True
        return False

    def replicated(self, read: Callable[[Any], T]) -> T:
        """What `read` finds with the primary's client, given only once every replica holds that too."""
        deadline = monotonic() + WAIT_SECONDS
        while True:
            client = self.client
            info = self._look(client)
            if _is_replica(info):
                if not self.find() or monotonic() > deadline:
                    raise StoreAway(f"Redis at {self._address} is a replica, and its primary is away.")
                continue
            found = read(client)
            lacking = self._count_lacking(client, info)
            if not lacking:
                return found
            if monotonic() > deadline:
                raise StoreAway(
                    f"Redis at {self._address} waits for {lacking} of its replicas, which a failover could "
                    f"promote. One that stays disconnected is given up after {GRACE_SECONDS:.0f} seconds."
                )

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _count_lacking(self, client: Any, info: Info) -> int:
        """Waits a moment for the replicas. Gives how many do not yet hold all that the primary held."""
        if not info:
            return 0
        stored = client.get(REPLICAS)
        if not stored and not info["repl_backlog_active"]:  # It has never had a replica.
            return 0
        before = json.decode(stored, type=Replicas) if stored else None
        replicas = self._expected(before, info, now=client.time()[0])
        if not replicas.count and replicas == before:
            return 0
        # WAIT speaks of the writes of its own connection, so this one stands for all that came before.
        pipeline = client.pipeline(transaction=False)
        server.force(pipeline, Keys(""), [("SET", REPLICAS, json.encode(replicas))])
        _, holding, after = pipeline.wait(replicas.count, _WAIT_STEP_MS).info("replication").execute()
        if after["master_replid"] != info["master_replid"]:  # The connection led to another server.
            return max(replicas.count, 1)
        return max(0, replicas.count - int(holding))

    def _expected(self, before: Replicas | None, info: Info, now: float) -> Replicas:
        id, online = str(info["master_replid"]), len(_online(info))
        was_promoted = info["second_repl_offset"] > 0
        if before is None:
            # Only a server that has had a replica keeps a backlog.
            before = Replicas(id, int(not was_promoted and not info["connected_slaves"]))
        elif before.primary != id and was_promoted:
            before = Replicas(id, before.count - 1)  # It was one of them.
        if online >= before.count:
            return Replicas(id, online)
        since = before.missing_since or now
        if now - since < GRACE_SECONDS:
            return Replicas(id, before.count, since)
        log.warning(
            "Redis at %s has lost a replica, and goes on with %d. Do not promote the lost one.",
            self._address,
            online,
        )
        return Replicas(id, online)

    def _look(self, client: Any) -> Info:
        """Empty where INFO is forbidden. That server is taken to have no replicas."""
        try:
            info: Info = client.info("replication")
        except redis.ResponseError as error:
            if server.is_passing(error):
                raise
            return {}
        if not _is_replica(info):
            id, urls = (
                str(info["master_replid"]),
                [self._url_of(it["ip"], it["port"]) for it in _online(info)],
            )
            # A replica that has gone may have been promoted, so the latest few are remembered.
            self._replica_urls = list(dict.fromkeys([*urls, *self._replica_urls]))[: len(urls) + 2]
            self._id, self._seen_at = id, monotonic()
        return info

    def _primary_by(self, url: str) -> str | None:
        info = self._ask_afresh(url)
        if _is_replica(info):
            followed = self._url_of(info["master_host"], info["master_port"])
            return None if _is_replica(self._ask_afresh(followed)) else followed
        # Any other must descend from the last primary. The first address may be a former one that is stale.
        is_heir = self._id in (str(info["master_replid"]), str(info["master_replid2"]))
        is_last_hope = url == self._home and monotonic() - self._seen_at > GRACE_SECONDS
        return url if url == self._url or is_heir or is_last_hope else None

    def _ask_afresh(self, url: str) -> Info:
        """On a new connection, because a host name or a proxy may now lead to another server."""
        if url not in self._clients:
            self._clients[url] = server.connect(url, self._password)
        self._clients[url].connection_pool.disconnect(inuse_connections=False)
        info: Info = self._clients[url].info("replication")
        return info

    def _url_of(self, host: str, port: int) -> str:
        """Another server, with the same user, database and options."""
        parts = urlsplit(self._home)
        user, at, _ = parts.netloc.rpartition("@")
        netloc = f"{user}{at}[{host}]:{port}" if ":" in str(host) else f"{user}{at}{host}:{port}"
        if parts.scheme == "unix":
            parts = parts._replace(scheme="redis", path="")
        return parts._replace(netloc=netloc).geturl()


def _is_replica(info: Info) -> bool:
    return info.get("role") == "slave"


def _online(info: Info) -> list[Info]:
    """A replica that is still taking its first copy holds nothing that could be promoted."""
    return [it for it in info.values() if isinstance(it, dict) and it.get("state") == "online"]
