"""Removing what is older than some days, and all that then leads nowhere."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile

from storyforest.domain.records import DAY
from storyforest.engine.engine import Engine
from storyforest.engine.steps import Clusterer
from storyforest.store import indexes
from storyforest.store.contract import PAGE, Store, making_room
from storyforest.store.tables import Tables
from storyforest.topics.tracker import DAYS_A_WEEK

EVERY_SECONDS = 6 * 3600
ARTICLES_A_COMMIT = 256

# Deletes those of some keys that are of no more use, given the first day that is kept.
Sweep = Callable[[Tables, list[str], int], None]


def expire(engine: Engine, days: int, *, relaying: bool = False, now: float | None = None) -> Iterator[int]:
    """Remove the articles that were both dated and received more than `days` days ago.

    Each step is at most one commit, and yields the articles removed. It may be stopped at any step, and
    other writers may come between steps. With `relaying`, changes that have not reached Kafka stay in the
    log. Tombstones always stay, so that no replay undoes a withdrawal.
    """
    first_day = int(time.time() if now is None else now) // DAY - days
    store = engine.store
    for ids in _dated_before(store, first_day):
        removed = 0
        if _expired(Tables(store), ids, first_day):
            with making_room():
                removed = engine.transact(partial(_remove_articles, ids, first_day))
        yield removed
    for kind, sweep in _SWEEPS.items():
        for records in store.records(kind):
            with making_room():
                engine.transact(partial(_sweep, sweep, list(records), first_day))
            yield 0
    yield from _trim_log(store, first_day * DAY, engine.relayed + 1 if relaying else store.head().seq)


def _dated_before(store: Store, first_day: int) -> Iterator[list[str]]:
    """Page by page, in one pass, so that an archive that is still kept is read once."""
    for members in store.scan(indexes.ARTICLES, ARTICLES_A_COMMIT):
        ids = [indexes.id_in(member) for member in members]
        yield ids
        last = Tables(store).articles.stored(ids[-1:])[0]
        if last and not last.received.article.withdrawn and last.received.time >= first_day * DAY:
            return


def _expired(tables: Tables, ids: list[str], first_day: int) -> list[str]:
    versions = (stored.received for stored in tables.articles.stored(ids) if stored)
    return [
        received.id
        for received in versions
        if not received.article.withdrawn
        and max(received.time, received.received_at.timestamp()) < first_day * DAY
    ]


def _remove_articles(candidates: list[str], first_day: int, clusterer: Clusterer) -> int:
    ids = _expired(
        clusterer.tables, candidates, first_day
    )  # Again, since another writer may have come first.
    clusterer.expire(ids)
    for id in ids:
        clusterer.tables.articles.put(id, None)
    return len(ids)


def _sweep(sweep: Sweep, keys: list[str], first_day: int, clusterer: Clusterer) -> None:
    sweep(clusterer.tables, keys, first_day)


def _sweep_days(tables: Tables, days: list[str], first_day: int) -> None:
    for day in (day for day in days if int(day) < first_day):
        pages = [f"{day}/{page}" for page in range(tables.days.get(day) or 0)]
        if not any(tables.pages.find(pages)):  # An archive that came lately is still there.
            tables.days.put(day, None)
            for page in pages:
                tables.pages.put(page, None)


def _sweep_weeks(tables: Tables, weeks: list[str], first_day: int) -> None:
    for week in (week for week in weeks if int(week) < first_day // DAYS_A_WEEK):
        start = int(week) * DAYS_A_WEEK
        if not any(tables.days.find([str(day) for day in range(start, start + DAYS_A_WEEK)])):
            tables.topics.put(week, None)
            tables.schedules.put(week, None)


def _sweep_corrections(tables: Tables, ids: list[str], first_day: int) -> None:
    """A recent one stays in any case, so that the deletion of an event's last article can be undone."""
    rules = {rule.correction for rule in tables.rules.rules}
    for id, made in zip(ids, tables.corrections.find(ids), strict=True):
        is_old = made and made.time < first_day * DAY and id not in rules
        if made and is_old and not tables.group(made.event or made.story):
            tables.corrections.put(id, None)
            tables.traces.put(id, None)


def _sweep_successors(tables: Tables, ids: list[str], _: int) -> None:
    tables.successors.find(ids)  # One read for all.
    for id in [id for id in ids if not tables.group(id)]:
        tables.successors.put(id, None)


_SWEEPS: dict[str, Sweep] = {
    "day": _sweep_days,
    "schedule": _sweep_weeks,
    "correction": _sweep_corrections,
    "successor": _sweep_successors,
}


def _trim_log(store: Store, oldest: int, needed: int) -> Iterator[int]:
    """A change is as old as its commit, so whoever follows the log has all those days to read it."""
    while True:
        logged = store.log(0, PAGE)
        old = list(takewhile(lambda change: change.time < oldest and change.seq < needed, logged[:-1]))
        if not old:
            return
        store.trim(old[-1].seq + 1)
        yield 0
