"""Having Redis write its files afresh, so that they no longer hold what has been deleted."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import redis

_POLL_SECONDS = 0.05
_PATIENCE_SECONDS = 1800
_BUSY = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")


def rewrite_files(client: Any) -> list[str]:
    """Rewrite the append-only file and the snapshot, and wait for each. Gives what is left undone."""
    try:
        info = client.info()
    except redis.ResponseError:
        return ["Redis forbids INFO. Have it rewrite its files (BGREWRITEAOF, BGSAVE), on each replica too."]
    left = []
    if info.get("aof_enabled") and not _rewrite(client, client.bgrewriteaof, "aof_last_bgrewrite_status"):
        left.append("Redis's append-only file still holds the text. Have it rewritten (BGREWRITEAOF).")
    if _may_have_a_snapshot(client, info) and not _rewrite(client, client.bgsave, "rdb_last_bgsave_status"):
        left.append("Redis's snapshot may still hold the text. Have it written again (BGSAVE).")
    if info.get("connected_slaves"):
        left.append("Each Redis replica has files of its own. Run BGREWRITEAOF and BGSAVE on each.")
    return left


def _may_have_a_snapshot(client: Any, info: dict[str, Any]) -> bool:
    """A server that never writes a snapshot is not made to start."""
    has_loaded_one = info.get("rdb_last_load_keys_loaded") and not info.get("aof_enabled")
    with suppress(redis.ResponseError):  # Hosted servers forbid CONFIG.
        return bool(client.config_get("save").get("save") or info.get("rdb_saves") or has_loaded_one)
    return True


def _rewrite(client: Any, start: Callable[[], object], status: str) -> bool:
    """A rewrite that is under way may have begun before the deletion, so it is waited out first."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    is_started = False
    while time.monotonic() < deadline:
        info = client.info("persistence")
        if not any(map(info.get, _BUSY)):
            if is_started:
                return bool(info.get(status) == "ok")
            try:
                start()
                is_started = True
            except redis.ResponseError as error:
                if "in progress" not in str(error):  # It is forbidden, or the server cannot fork.
                    return False
        time.sleep(_POLL_SECONDS)
    return False
