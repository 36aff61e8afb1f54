"""What a worker asks of its step, and what it gives it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from storyforest.domain.errors import StoryForestError
from storyforest.domain.messages import EXCERPT_LENGTH
from storyforest.shells.kafka.publisher import Outgoing

# Waits until Kafka has taken the messages, in their order. Returns the rows that were too large for it.
Send = Callable[[Sequence[Outgoing]], list[int]]


class NotOwner(StoryForestError):
    """Kafka does not count a partition as this worker's just now. Either it soon will, or it moves it."""


@dataclass(frozen=True)
class Incoming:
    """One message, as it was read from Kafka."""

    topic: str
    partition: int
    offset: int
    time: datetime
    value: bytes
    key: bytes | None = None
    is_tombstone: bool = False  # It has no value at all, which is not the same as an empty one.

    @property
    def place(self) -> str:
        return f"{self.topic}/{self.partition}/{self.offset}"


@dataclass
class Outcome:
    """What became of a batch: the number passed on or stored, and the rejected with their reasons."""

    given: int = 0
    rejected: list[tuple[Incoming, str]] = field(default_factory=list)
    # For an entry of `rejected` that is about some articles in its message: each one's reason, and itself.
    culprits: dict[tuple[Incoming, str], list[tuple[str, str]]] = field(default_factory=dict)

    def reject_articles(self, message: Incoming, culprits: list[tuple[str, str]]) -> None:
        """Reject a message once, for those of its articles that are at fault."""
        entry = message, "; ".join(reason for reason, _ in culprits)
        self.rejected.append(entry)
        self.culprits[entry] = culprits

    def culprits_of(self, message: Incoming, reason: str) -> list[tuple[str, str]]:
        """Unless some articles were named, it is the whole message."""
        start = message.value[: 4 * EXCERPT_LENGTH].decode(errors="replace")
        return self.culprits.get((message, reason), [(reason, start)])


class Step(Protocol):
    """Only one of its methods runs at a time. After an error that passes, it is called again."""

    def handle(self, batch: Sequence[Incoming]) -> Outcome:
        """When this returns, the batch's effects are durable. It must be safe to repeat."""

    def tend(self, partitions: set[int]) -> None:
        """Called every second or so, with the partitions that this worker believes to be its own."""
