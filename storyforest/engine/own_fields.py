"""Changing the own fields of stored articles. Nothing is analysed, and no article moves.

A change is kept beside the article as it was sent, so no replay and no later version takes it back.
"""

import json
import time
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from storyforest.domain.errors import BadArticle, NotFound
from storyforest.domain.messages import MetaChanged
from storyforest.domain.own_fields import MAX_FIELDS
from storyforest.domain.records import FieldChange
from storyforest.store.tables import Tables

Result = Literal["updated", "known"] | NotFound | BadArticle


def take(tables: Tables, messages: Sequence[MetaChanged]) -> list[Result]:
    """Make the changes, and say what became of each. Of two changes of a field, the one sent later stands."""
    ids = [message.id for message in messages]
    tables.articles.find(ids)  # One read for all.
    tables.memberships.find(ids)
    return [_take(tables, message) for message in messages]


def _take(tables: Tables, message: MetaChanged) -> Result:
    if not tables.memberships.get(message.id):
        return NotFound(f"The forest {tables.store.forest!r} has no article {message.id!r}.")
    old = tables.articles[message.id]
    sent_at = min(message.body.sent_at.timestamp(), time.time())  # A wrong clock must not bar later changes.
    changes = dict(old.field_changes)
    for name, value in message.body.metadata.items():
        change = FieldChange(sent_at, json.dumps(value, ensure_ascii=False))
        changes[name] = max(change, changes.get(name, change))
    if len(changes) > MAX_FIELDS:
        return BadArticle(f"At most {MAX_FIELDS} fields of one article can be changed, with those removed.")
    new = replace(old, field_changes=dict(sorted(changes.items())))
    if new != old:
        tables.articles.put(message.id, new)
    article = old.received.article
    return "known" if new.own_fields(article) == old.own_fields(article) else "updated"
