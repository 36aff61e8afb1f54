"""Dropping a forest, so that a later one of its name gives none of its ids or sequence numbers again."""

import time

from msgspec import msgpack

from storyforest.domain.messages import Update
from storyforest.domain.records import State
from storyforest.store.contract import Head, Logged, Piece, Store
from storyforest.store.resumption import Reach, reach_of


def drop_forest(store: Store) -> None:
    """Delete the forest's records, indexes and log, and keep only its counters."""
    with store.writing():
        reach = reach_of(store)
        store.drop()
        if reach.seq:
            store.load([_counters(store.forest, reach)], replace=True)


def _counters(forest: str, reach: Reach) -> Piece:
    """An empty forest that counts on from `reach`. It has no revision, so no list or backup has it.

    Its log has a gap, as after a restore. A cursor of the dropped forest falls into the gap and is refused,
    while a new consumer can still start from 0.
    """
    seq, old, now = reach.seq + 2, reach.state, int(time.time())
    state = State(
        articles=old.articles,
        events=old.events,
        stories=old.stories,
        topics=old.topics,
        corrections=old.corrections,
        relayed=seq,  # Relaying is a commit, which would make the forest again.
    )
    markers = [Update(forest=forest, seq=it, type="restored", story="", articles=[]) for it in (1, seq)]
    return Piece(
        {"state": {"": msgpack.encode(state)}},
        log=[Logged(marker.seq, now, marker.model_dump_json().encode()) for marker in markers],
        head=Head(seq=seq),
    )
