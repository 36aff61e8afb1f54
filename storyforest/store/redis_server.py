"""Redis as a server: connecting, writing atomically, and what its errors and settings mean."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

import redis

from storyforest.domain.errors import StoreError
from storyforest.store.contract import Head, StoreAway, StoreFull
from storyforest.store.redis_keys import Command, Keys, parse_head
from storyforest.store.redis_scripts import CONVERT_HEAD, DELETE, FORCE, PUT, RUN, joined

_TIMEOUT_SECONDS = 30
_CONNECT_SECONDS = 5
_READ_ONLY = re.compile("read ?only (replica|slave)")
# A commit has many commands with these verbs. They go together in one script, ahead of the others.
_SCRIPTED = frozenset({PUT, DELETE, "XADD", "ZREMRANGEBYLEX"})
# Redis checks a script's rights only as it runs. These commands use the same ones and leave nothing behind,
# so a user who lacks one is refused the whole MULTI.
_NO_KEY = "storyforest:rights"
_RIGHTS: list[Command] = [
    ("HSET", _NO_KEY, "", 0),
    ("HINCRBY", _NO_KEY, "", 0),
    ("HGET", _NO_KEY, ""),
    ("HDEL", _NO_KEY, ""),
    ("HGETALL", _NO_KEY),
    ("XADD", _NO_KEY, "NOMKSTREAM", "*", "", ""),
    ("ZREMRANGEBYLEX", _NO_KEY, "-", "+"),
]


def connect(url: str, password: str | None) -> redis.Redis:
    """A client for the address. A password in the address wins over `password`."""
    # The client's own complaints can quote the password, or take a part of it for the host.
    with suppress(ValueError, TypeError, redis.RedisError):
        parts = urlsplit(url)
        database = "" if parts.scheme == "unix" else parts.path.strip("/")
        if url.count("@") == parts.netloc.count("@") and (not database or database.isdigit()):
            client = redis.Redis.from_url(
                url,
                password=password or None,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_CONNECT_SECONDS,
            )
            pool = client.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # Refuses an option that it does not know.
            for option in ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile"):
                # The client would report it as a server that is away.
                if (file := pool.connection_kwargs.get(option)) and not os.access(file, os.R_OK):
                    raise StoreError(f"{file}, which the Redis address gives as {option}, cannot be read.")
            return client
    raise StoreError(
        "The Redis address is not of the form redis://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE. "
        "Percent-encode the password, or give it in STORYFOREST_STORE_PASSWORD."
    )


def read_head(client: Any, keys: Keys) -> Head:
    try:
        return parse_head(client.get(keys.head))
    except redis.ResponseError as error:
        if not str(error).startswith("WRONGTYPE"):
            raise
        return parse_head(client.eval(CONVERT_HEAD, 1, keys.head))


def transact(transaction: Any, commands: Sequence[Command]) -> bool:
    """Run commands in a MULTI. Returns False, with nothing written, if a watched key has changed."""
    transaction.multi()
    script = ("EVAL", RUN, 0, *_for_a_script(it for it in commands if it[0] in _SCRIPTED))
    for command in (*_RIGHTS, script, *(it for it in commands if it[0] not in _SCRIPTED)):
        transaction.execute_command(*command)
    try:
        transaction.execute()
    except redis.WatchError as error:
        if isinstance(error.__context__, redis.RedisError):  # The client reports a lost line so too.
            raise error.__context__ from None
        return False
    return True


def force(
    client: Any,
    keys: Keys,
    commands: Iterable[Command],
    head: Head | None = None,
    journal: bytes | None = None,
) -> Any:
    """Run commands as one, even in a full Redis. Gives the last reply, or None if the forest has moved."""
    stands = b"%d %d %s" % (head.revision, head.epoch, journal or b"") if head else b""
    return client.eval(FORCE, 2, keys.head, keys.copying, stands, *_for_a_script(commands))


def _for_a_script(commands: Iterable[Command]) -> tuple[bytes, bytes]:
    return joined(chain.from_iterable((len(command), *command) for command in commands))


def explain(error: redis.RedisError, address: str) -> StoreError:
    """The StoreError for a client's error, with a message that says what to do."""
    cause = _cause(error)
    if isinstance(error, redis.OutOfMemoryError) or "OOM command" in cause:
        return StoreFull(
            f"Redis at {address} is full, and nothing was written. "
            "Raise its maxmemory, or make room with `storyforest expire`."
        )
    if "MISCONF" in cause:
        return StoreFull(f"Redis at {address} cannot write to its disk, which may be full: {cause}.")
    if isinstance(error, redis.AuthenticationError):
        return StoreError(f"Redis at {address} refuses the user or the password, or was given none.")
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        return StoreError(f"Redis at {address} is not trusted; ?ssl_ca_certs=FILE names its CA: {cause}.")
    if is_passing(error):
        return StoreAway(f"Redis at {address} is away: {cause}.")
    return StoreError(f"Redis at {address} cannot be used: {cause}.")


def is_passing(error: redis.RedisError) -> bool:
    """Whether the error is temporary, so that a later try may succeed."""
    away = redis.ConnectionError | redis.TimeoutError | redis.exceptions.MasterDownError
    return (
        isinstance(error, away)
        or is_read_only(error)
        or _cause(error).startswith(("BUSY", "NOREPLICAS", "UNBLOCKED", "WAIT cannot be used with replica"))
    )


def is_read_only(error: redis.RedisError) -> bool:
    """The server is a replica, and has written nothing. Redis says so in several ways."""
    return isinstance(error, redis.ReadOnlyError) or bool(_READ_ONLY.search(_cause(error)))


def _cause(error: redis.RedisError) -> str:
    # The client puts the failed command, with its articles, before the cause.
    return str(error).rpartition(" caused error: ")[2].rstrip(".")


def warnings(client: Any) -> list[str]:
    """The server's settings that can lose data.

    Hosted servers forbid CONFIG, so all that INFO tells is taken from it.
    """
    try:
        info = client.info()
    except redis.ResponseError:
        return [
            "Redis forbids INFO, so commits cannot wait for its replicas. "
            "Make sure that it has maxmemory-policy noeviction and appendonly yes."
        ]
    found = []
    if int(str(info["redis_version"]).split(".")[0]) < 7:
        found.append(f"Redis {info['redis_version']} is too old for the workers, which need Redis 7.")
    if (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
        found.append(
            f"Redis evicts keys when it is full ({policy}), which destroys forests. "
            "Set maxmemory-policy noeviction."
        )
    if not info.get("aof_enabled"):
        found.append(
            "Redis keeps no append-only file, so a restart loses whatever no snapshot holds. "
            "Set appendonly yes and appendfsync always."
        )
    else:
        with suppress(redis.ResponseError):
            if (when := client.config_get("appendfsync").get("appendfsync", "always")) != "always":
                found.append(
                    f"Redis has appendfsync {when}, so a power cut loses its last commits. "
                    "Set appendfsync always."
                )
    return found
