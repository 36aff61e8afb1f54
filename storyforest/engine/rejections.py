"""The articles that were rejected over HTTP, kept for a while so that they can be read and sent again.

They are in the store's notes, under their forest, and in no commit. Each has a short note that is listed, and
one with the article itself. What the workers reject is in Kafka instead: see `shells.kafka.rejections`.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import accumulate
from urllib.parse import quote

from msgspec import Struct, json

from storyforest.domain.dialect import DateOrder, Dialect
from storyforest.domain.records import DAY
from storyforest.store.contract import Store

KEPT_DAYS = 7
MAX_KEPT = 1000  # In one forest, like the next. The oldest go first.
MAX_KEPT_BYTES = 10_000_000
HTTP_PLACE = "http"  # The first part of their places, where a message has its topic.

_LISTED = "rejected/"
_ORIGINALS = "rejected-original/"


class Kept(Struct, omit_defaults=True):
    """One rejected article, without its text."""

    forest: str
    time: datetime
    origin: str  # Its place in the request, such as body:2.
    reason: str
    excerpt: str = ""
    publisher: str = ""  # As far as it could be read.
    is_whole: bool = False  # The original is as it was sent, and so can be replayed.
    content_type: str | None = None  # If the original is a request's whole body, and not one article as JSON.
    # How its request asked for it to be read.
    maps: list[str] = []
    timezone: str = "UTC"
    date_order: DateOrder | None = None
    # `keep_rejections` fills these.
    id: str = ""
    size: int = 0

    @property
    def place(self) -> str:
        """What `storyforest rejected` calls it."""
        return f"{place_of_forest(self.forest)}/{self.id}"

    def dialect(self, given: Dialect) -> Dialect:
        """How to read it again: as its request asked, but for what is given now."""
        own = Dialect.of(self.maps, self.timezone, self.date_order)
        return replace(
            own,
            columns=tuple((dict(own.columns) | dict(given.columns)).items()),
            zone=own.zone if given.zone is UTC else given.zone,
            date_order=given.date_order or own.date_order,
        )


def place_of_forest(forest: str) -> str:
    """How the places of a forest's rejections start."""
    return f"{HTTP_PLACE}/{quote(forest, safe='')}"


def keep_rejections(store: Store, rejections: Sequence[tuple[Kept, bytes]], days: int = KEPT_DAYS) -> None:
    """Keep some of this forest's rejections, each with its original. One that comes again is kept once."""
    originals = {}
    latest = {kept.id: kept for kept in kept_in(store)}
    for kept, original in rejections:
        kept.id = hashlib.sha256(original or f"{kept.origin} {kept.reason}".encode()).hexdigest()[:16]
        kept.size = len(original)
        latest[kept.id], originals[kept.id] = kept, original
    ordered = _latest_first(latest.values())[:MAX_KEPT]
    totals = accumulate(kept.size for kept in ordered)
    staying = {kept.id for kept, total in zip(ordered, totals, strict=True) if total <= MAX_KEPT_BYTES}
    notes = _deletions(store, latest.keys() - staying)
    for id in staying & originals.keys():
        notes[_key(_ORIGINALS, store, id)] = originals[id]
        notes[_key(_LISTED, store, id)] = json.encode(latest[id])
    store.put_notes(notes, min(days, KEPT_DAYS) * DAY)


def kept_in(store: Store, *, every_forest: bool = False) -> list[Kept]:
    """The rejections that are kept, the latest first."""
    notes = store.notes(_LISTED if every_forest else _key(_LISTED, store, ""))
    return _latest_first(json.decode(note, type=Kept) for note in notes.values())


def find_kept(store: Store, id: str) -> Kept | None:
    note = store.note(_key(_LISTED, store, id))
    return json.decode(note, type=Kept) if note else None


def original_of(store: Store, kept: Kept) -> str:
    """The article as it was sent, or as much of it as was kept."""
    return (store.note(_key(_ORIGINALS, store.of(kept.forest), kept.id)) or b"").decode()


def forget_rejections(store: Store, is_chosen: Callable[[Kept], bool] = lambda _: True) -> int:
    """Delete this forest's rejections, or the chosen ones, and say how many there were."""
    chosen = [kept.id for kept in kept_in(store) if is_chosen(kept)]
    store.put_notes(_deletions(store, chosen))
    return len(chosen)


def _latest_first(rejections: Iterable[Kept]) -> list[Kept]:
    return sorted(rejections, key=lambda kept: kept.time, reverse=True)


def _deletions(store: Store, ids: Iterable[str]) -> dict[str, bytes | None]:
    return {_key(kind, store, id): None for id in ids for kind in (_ORIGINALS, _LISTED)}


def _key(kind: str, store: Store, id: str) -> str:
    return f"{kind}{quote(store.forest, safe='')}/{id}"
