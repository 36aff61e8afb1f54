"""A Kafka message without a value withdraws the article that its key names."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from storyforest.domain.article import ReceivedArticle, page_id
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import BadArticle
from storyforest.intake.validation import receive
from storyforest.shells.kafka.schema_registry import binary_format, unframed

# In the metadata of a withdrawal that is only one reading of a key.
_ONE_READING = "storyforest_only_if_held"
_ADDRESS = re.compile(r"\w+://")
_MAX_FOREST_NAME = 200


def withdrawals(key: bytes | None, forest: str, time: datetime, dialect: Dialect) -> list[ReceivedArticle]:
    """The withdrawals that a key can mean. Raises BadArticle.

    `sport/12` can be an id in `forest`, or the id 12 in the forest sport. Only the store can tell which,
    so each reading is sent on, marked for the cluster worker to drop if it names no article.
    """
    named = _decoded(key)
    if isinstance(named, dict):
        return [receive(named | {"withdrawn": True}, forest, time, dialect)]
    readings = list(_readings(named, forest))
    mark = {_ONE_READING: True} if len(readings) > 1 else {}
    return [receive({"id": id, "withdrawn": True, "metadata": mark}, name, time) for name, id in readings]


def is_one_reading(received: ReceivedArticle) -> bool:
    """Whether this withdrawal is only one of several things that its key may mean."""
    return received.article.withdrawn and _ONE_READING in received.article.metadata


def _decoded(key: bytes | None) -> str | dict[str, Any]:
    """Plain text, or JSON as Kafka Connect writes it: a string, a number, or an article's own fields."""
    key = unframed(key or b"")
    if kind := binary_format(key):
        raise BadArticle(f"it is a tombstone, and its key is {kind}; only text and JSON are read")
    try:
        text = key.decode().strip()
        named = json.loads(text) if text.startswith(('"', "{")) else text
    except (ValueError, RecursionError):
        raise BadArticle("it is a tombstone, and its key is neither text nor JSON") from None
    if isinstance(named, dict) and named.keys() == {"schema", "payload"}:
        named = named["payload"]
    if named in ("", None):
        raise BadArticle("it is a tombstone without a key, and so names no article")
    return named if isinstance(named, dict) else str(named)


def _readings(key: str, forest: str) -> Iterator[tuple[str, str]]:
    """Pairs of a forest and an id."""
    yield forest, key
    if _ADDRESS.match(key):
        if derived := page_id(key):  # The id of an article that came with this address and no id.
            yield forest, derived
        return
    for slash in re.finditer("/", key.partition("://")[0][: _MAX_FOREST_NAME + 1]):
        name, id = key[: slash.start()], key[slash.end() :]
        if name.strip() and id.strip():
            yield name.strip(), id
