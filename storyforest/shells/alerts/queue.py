"""The calls that a saved search has yet to make, and when to try each. It lives in the store's notes."""

import time
from functools import partial
from typing import Literal, Self

from msgspec import Struct, field, json

from storyforest.domain.records import DAY
from storyforest.shells.alerts.calls import Answer
from storyforest.shells.alerts.settings import Occasion
from storyforest.store.contract import Store
from storyforest.store.forest_notes import Kind, prefix_of

ARTICLES_A_CALL = 5
FIRST_PAUSE_SECONDS = 1.0
MAX_PAUSE_SECONDS = 300
MAX_REFUSED_PAUSE_SECONDS = 3600
MAX_RETRY_AFTER_SECONDS = DAY
GIVE_UP_SECONDS = 3 * DAY
_LISTED_SECONDS = 30 * DAY  # After it was given up.


class Alert(Struct):
    """What has happened to a story. It holds ids and numbers, and no word of an article."""

    occasion: Occasion
    story: str
    event: str
    articles: list[str]
    publishers: int
    step: int | None = None

    @property
    def subject(self) -> str:
        """What it is given only once for."""
        subjects = {"broke": self.story, "developed": self.event, "spread": f"{self.story}.{self.step}"}
        return subjects[self.occasion]


class Call(Struct):
    subject: str = field(name="event")  # An event's id, or an alert's subject.
    queued_at: float
    due_at: float = 0
    tries: int = 0
    reason: str = ""  # Why the last try failed.
    alert: Alert | None = None
    is_sent: bool = False  # It has left, and its answer has not been noted.

    @property
    def identity(self) -> str:
        """What its `webhook-id` is made from. A subject whose articles left it may have a second call."""
        return f"{self.subject} {self.alert.articles[0]}" if self.alert else self.subject

    @property
    def type(self) -> str:
        return f"story.{self.alert.occasion}" if self.alert else "event.matched"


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

    @property
    def state(self) -> Literal["active", "failing", "disabled"]:
        return "disabled" if self.gone else "failing" if self.failures else "active"


class Queue:
    """One saved search's waiting calls. Only the holder of the search's lease may change it."""

    def __init__(self, store: Store, search: str) -> None:
        self._store = store
        self._prefix = partial(prefix_of, store, search=search)
        stored = store.note(self._prefix("webhook-receiver"))
        self.receiver = json.decode(stored, type=Receiver) if stored else Receiver(store.forest, search)

    @classmethod
    def all_in(cls, store: Store) -> list[Self]:
        receivers = (json.decode(note, type=Receiver) for note in store.notes("webhook-receiver/").values())
        return [cls(store.of(receiver.forest), receiver.search) for receiver in receivers]

    @property
    def is_due(self) -> bool:
        due_at = self.receiver.due_at
        return due_at is not None and max(due_at, self.receiver.paused_until) <= time.time()

    def waiting(self) -> list[Call]:
        return self._calls("webhook-waiting")

    def given_up(self) -> list[Call]:
        return self._calls("webhook-given-up")

    def add(self, subject: str, alert: Alert | None = None) -> None:
        # First, so that after a crash no call waits without the receiver's note saying so.
        self.receiver.due_at = 0
        self.receiver.waiting += 1
        self.save()
        self._put(Call(subject, time.time(), alert=alert))

    def remove(self, call: Call) -> None:
        self._store.put_note(self._prefix("webhook-waiting") + call.subject, None)

    def note_sent(self, call: Call, is_sent: bool = True) -> None:
        call.is_sent = is_sent
        self._put(call)

    def record(self, call: Call, answer: Answer) -> None:
        """Note the answer to a call, and when to try again.

        A refusal delays its own call alone. Any other failure pauses all calls, for longer each time.
        """
        receiver, now = self.receiver, time.time()
        # The call comes first: until it is written, a crash would give it up.
        if answer.kind == "delivered":
            self.remove(call)
        else:
            call.tries, call.reason, call.is_sent = call.tries + 1, answer.reason, False
            longest = MAX_REFUSED_PAUSE_SECONDS if answer.kind == "refused" else MAX_PAUSE_SECONDS
            call.due_at = now + _pause(call.tries, longest)
            self._put(call)
        if answer.kind == "away" or receiver.failures or answer.retry_after:
            receiver.failures = receiver.failures + 1 if answer.kind == "away" else 0
            pause = _pause(receiver.failures, MAX_PAUSE_SECONDS) if receiver.failures else 0
            receiver.paused_until = now + max(pause, min(answer.retry_after, MAX_RETRY_AFTER_SECONDS))
            receiver.reason = answer.reason
            self.save()

    def give_up(self, call: Call) -> None:
        call.reason = call.reason or self.receiver.reason
        self._store.put_note(
            self._prefix("webhook-given-up") + call.subject, json.encode(call), _LISTED_SECONDS
        )
        self.remove(call)

    def recount(self) -> None:
        calls = self.waiting()
        self.receiver.waiting = len(calls)
        self.receiver.due_at = min((call.due_at for call in calls), default=None)
        self.save()

    def save(self) -> None:
        self._store.put_note(self._prefix("webhook-receiver"), json.encode(self.receiver))

    def _put(self, call: Call) -> None:
        self._store.put_note(self._prefix("webhook-waiting") + call.subject, json.encode(call))

    def _calls(self, kind: Kind) -> list[Call]:
        """The oldest first."""
        calls = [json.decode(note, type=Call) for note in self._store.notes(self._prefix(kind)).values()]
        return sorted(calls, key=lambda call: call.queued_at)


def is_overdue(call: Call) -> bool:
    return time.time() - call.queued_at > GIVE_UP_SECONDS


def _pause(failures: int, longest: float) -> float:
    return min(FIRST_PAUSE_SECONDS * 2.0 ** min(failures - 1, 20), longest)
