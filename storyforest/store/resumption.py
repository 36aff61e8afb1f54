"""Carrying on after a forest has lost its latest history, by a restore or a failover.

Consumers may have seen ids and sequence numbers from the lost part, and nothing may be left that says how
far those went. So the counters jump to a number taken from the clock, which counts faster than a forest can.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from msgspec import DecodeError, msgpack, structs

from storyforest.domain.errors import StoreError
from storyforest.domain.messages import Update
from storyforest.domain.records import State
from storyforest.store.contract import Head, Logged, Piece, Store

IDS_A_SECOND = 10_000
CHANGES_A_SECOND = 100_000
_CLOCK_START = datetime(2025, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Reach:
    """How far the lost history is known to have counted. It guards against a clock that was set back."""

    seq: int
    state: State


def reach_of(store: Store) -> Reach:
    """How far a forest that is about to be replaced has counted, as far as it can still be read."""
    seq = 0
    try:
        seq = store.head().seq
        return Reach(seq, state_of(store.get("state", [""])[0]))
    except (StoreError, DecodeError):
        return Reach(seq, State())


def state_of(stored: bytes | None) -> State:
    return msgpack.decode(stored, type=State) if stored else State()


def resumption(forest: str, head: Head, state: State, lost: Reach) -> Piece:
    """The writes that take a forest, which stands at `head` with `state`, past all that it may have lost."""
    now = time.time()
    seconds = now - _CLOCK_START
    state = structs.replace(
        state,
        events=max(int(seconds * IDS_A_SECOND), state.events, lost.state.events),
        stories=max(int(seconds * IDS_A_SECOND), state.stories, lost.state.stories),
        topics=max(int(seconds * IDS_A_SECOND), state.topics, lost.state.topics),
    )
    # At least one number is left out, or the last lost change would pass for the one before this.
    seq = max(int(seconds * CHANGES_A_SECOND), head.seq + 2, lost.seq + 2)
    marker = Update(forest=forest, seq=seq, type="restored", story="", articles=[])
    return Piece(
        {"state": {"": msgpack.encode(state)}},
        log=[Logged(seq, int(now), marker.model_dump_json().encode())],
        head=replace(head, revision=head.revision + 1, seq=seq),
    )


def marks_resumption(update: Update) -> bool:
    """Whether this is the change that a resumption logs. No other may follow a gap in the log."""
    return update.type == "restored"


def resumed(forest: str, dump: Iterable[Piece], lost: Reach) -> Iterator[Piece]:
    """A dump with its resumption, so that no one can write between the two."""
    state = None
    for piece in dump:
        state = piece.records.get("state", {}).get("", state)
        yield replace(piece, head=None)
        if piece.head:
            yield resumption(forest, piece.head, state_of(state), lost)
