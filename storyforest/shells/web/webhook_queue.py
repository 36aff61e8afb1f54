"""The calls that a saved search has yet to make, and when to try each. It lives in the store's notes."""

import time
from typing import Self
from urllib.parse import quote

from msgspec import Struct, json

from storyforest.domain.records import DAY
from storyforest.shells.web.webhook_calls import Answer
from storyforest.store.contract import Store

FIRST_PAUSE_SECONDS = 1.0
MAX_PAUSE_SECONDS = 300
MAX_REFUSED_PAUSE_SECONDS = 3600
MAX_RETRY_AFTER_SECONDS = DAY
GIVE_UP_SECONDS = 3 * DAY
_LISTED_SECONDS = 30 * DAY  # After it was given up.
_RECEIVERS = "webhook-receiver/"


class Call(Struct):
    event: str
    queued_at: float
    due_at: float = 0
    tries: int = 0
    reason: str = ""  # Why the last try failed.


class Receiver(Struct):
    """How a search's webhook has been answering."""

    forest: str
    search: str
    waiting: int = 0
    due_at: float | None = None  # Of the first waiting call.
    paused_until: float = 0
    failures: int = 0  # In a row, without the refusals.
    reason: str = ""
    gone: str = ""  # A hash of the address that has answered 410.


class Queue:
    """One saved search's waiting calls. Only the holder of the search's lease may change it."""

    def __init__(self, store: Store, search: str) -> None:
        self._store = store
        self._name = f"{quote(store.forest, safe='')}/{quote(search, safe='')}/"
        stored = store.note(_RECEIVERS + self._name)
        self.receiver = json.decode(stored, type=Receiver) if stored else Receiver(store.forest, search)

    @classmethod
    def all_in(cls, store: Store) -> list[Self]:
        receivers = (json.decode(note, type=Receiver) for note in store.notes(_RECEIVERS).values())
        return [cls(store.of(receiver.forest), receiver.search) for receiver in receivers]

    @property
    def is_due(self) -> bool:
        due_at = self.receiver.due_at
        return due_at is not None and max(due_at, self.receiver.paused_until) <= time.time()

    def waiting(self) -> list[Call]:
        return self._calls("webhook-waiting/")

    def given_up(self) -> list[Call]:
        return self._calls("webhook-given-up/")

    def add(self, event: str) -> None:
        # First, so that after a crash no call waits without the receiver's note saying so.
        self.receiver.due_at = 0
        self.receiver.waiting += 1
        self.save()
        self._put(Call(event, time.time()))

    def remove(self, call: Call) -> None:
        self._store.put_note(f"webhook-waiting/{self._name}{call.event}", None)

    def record(self, call: Call, answer: Answer) -> None:
        """Note the answer to a call, and when to try again.

        A refusal delays its own call alone. Any other failure pauses all calls, for longer each time.
        """
        receiver, now = self.receiver, time.time()
        if answer.kind == "away" or receiver.failures or answer.retry_after:
            receiver.failures = receiver.failures + 1 if answer.kind == "away" else 0
            pause = _pause(receiver.failures, MAX_PAUSE_SECONDS) if receiver.failures else 0
            receiver.paused_until = now + max(pause, min(answer.retry_after, MAX_RETRY_AFTER_SECONDS))
            receiver.reason = answer.reason
            self.save()
        if answer.kind == "delivered":
            return self.remove(call)
        call.tries, call.reason = call.tries + 1, answer.reason
        longest = MAX_REFUSED_PAUSE_SECONDS if answer.kind == "refused" else MAX_PAUSE_SECONDS
        call.due_at = now + _pause(call.tries, longest)
        return self._put(call)

    def give_up(self, call: Call) -> None:
        call.reason = call.reason or self.receiver.reason
        self._store.put_note(f"webhook-given-up/{self._name}{call.event}", json.encode(call), _LISTED_SECONDS)
        self.remove(call)

    def recount(self) -> None:
        calls = self.waiting()
        self.receiver.waiting = len(calls)
        self.receiver.due_at = min((call.due_at for call in calls), default=None)
        self.save()

    def save(self) -> None:
        self._store.put_note(_RECEIVERS + self._name, json.encode(self.receiver))

    def _put(self, call: Call) -> None:
        self._store.put_note(f"webhook-waiting/{self._name}{call.event}", json.encode(call))

    def _calls(self, kind: str) -> list[Call]:
        """The oldest first."""
        calls = [json.decode(note, type=Call) for note in self._store.notes(kind + self._name).values()]
        return sorted(calls, key=lambda call: call.queued_at)


def is_overdue(call: Call) -> bool:
    return time.time() - call.queued_at > GIVE_UP_SECONDS


def _pause(failures: int, longest: float) -> float:
    return min(FIRST_PAUSE_SECONDS * 2.0 ** min(failures - 1, 20), longest)
