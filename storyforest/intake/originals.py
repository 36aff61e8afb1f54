"""A rejected article as its sender wrote it, to be shown or kept."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BytesIO

from storyforest.domain.article import Article
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import BadArticle
from storyforest.intake.layouts import locate

_PACKED = (b"\x1f\x8b", b"PK")
_NOT_THE_TEXT = ("id", "title", "source", "url", "published_at", "forest")


def as_sent(item: object) -> str:
    """An item of `read_bytes`, or an article, as JSON. It is empty for what the reader could not read."""
    if isinstance(item, BadArticle):
        return ""
    if isinstance(item, Article):
        return item.model_dump_json(exclude_defaults=True)
    try:
        # Half of an emoji becomes JSON's own escape.
        return json.dumps(item, ensure_ascii=False, default=str).encode(errors="backslashreplace").decode()
    except (TypeError, ValueError, RecursionError):
        return ""


def originals_in(body: bytes, rejected: Sequence[tuple[str, object]], among: int) -> list[str]:
    """The original of each rejected (place, item), of which the body had `among` in all.

    For what the reader could not read, it is the line that the place names, or a body that held nothing else.
    It is empty if that cannot be told, or is not text.
    """
    text = b"" if body.startswith(_PACKED) or b"\0" in body[:1000] else body
    unread = {place for place, item in rejected if isinstance(item, BadArticle)}
    numbered = ((f"body:{number}", line) for number, line in enumerate(BytesIO(text if unread else b""), 1))
    lines = {place: line for place, line in numbered if place in unread}
    return [
        as_sent(item)
        or lines.get(place, text if among == 1 else b"").decode(errors="backslashreplace").strip()
        for place, item in rejected
    ]


def identifying_fields(item: object, dialect: Dialect) -> dict[str, str]:
    """What says which article it is, as far as that can be found. None of it is the body."""
    with suppress(BadArticle):
        if isinstance(item, Article | Mapping):
            found = locate(dict(item), dialect, _NOT_THE_TEXT)
            return {field: str(value)[:2000] for field, (_, value) in found.items()}
    return {}
