"""The order that loses nothing: handle a batch, send what was rejected, and only then commit its offsets."""

import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Lock
from uuid import uuid4

from storyforest.domain.messages import EXCERPT_LENGTH, Rejected
from storyforest.engine.batches import batched
from storyforest.shells.kafka import settings
from storyforest.shells.kafka.admin import Admin
from storyforest.shells.kafka.publisher import Outgoing
from storyforest.shells.monitoring import Monitor
from storyforest.shells.monitoring.logs import log
from storyforest_workers.offsets import Offsets
from storyforest_workers.retries import with_retries
from storyforest_workers.sender import Sender
from storyforest_workers.step import Incoming, Outcome, Step

STUCK_SECONDS = 900
# An original that does not fit whole is cut to the first of these sizes that does.
_ORIGINAL_BYTES = (None, 128_000, 1000)


class Worker:
    """Runs one step on the batches that `agent` hands it, and commits their offsets."""

    step: Step

    def __init__(self, role: settings.Step, kafka: settings.Kafka, monitor: Monitor) -> None:
        self.role = role
        self.id = f"storyforest-{socket.gethostname()}-{os.getpid()}-{uuid4().hex[:8]}"
        self.admin = Admin(kafka)
        self.send = Sender(kafka)
        self.offsets: Offsets | None = None
        self._kafka = kafka
        self._monitor = monitor
        self._partitions: set[int] | None = None  # None in a rebalance.
        self._stopping = Event()
        self._lock = Lock()
        self._busy_since: float | None = None

    @property
    def is_stuck(self) -> bool:
        """Whether one try has taken so long that a restart is the best hope. An outage does not count."""
        since = self._busy_since
        return since is not None and time.monotonic() - since > STUCK_SECONDS and not self._monitor.problem

    def take(self, partitions: set[int]) -> None:
        """Start on the partitions that a rebalance has given this worker."""
        log.info("Holding the partitions %s of %s.", sorted(partitions), self._kafka.source(self.role))
        self._partitions = partitions
        self._monitor.set_problem("starting", None)

    def let_go(self) -> None:
        """Give up the partitions, because a rebalance or a shutdown has begun."""
        self._partitions = self.offsets = None

    def stop(self) -> None:
        self._monitor.set_problem("stopping", "Stopping.")
        self._stopping.set()

    def work(self, batch: Sequence[Incoming], offsets: Offsets) -> None:
        """Handle a batch, and try again until it is done or the partitions have been let go."""
        for part in batched(batch, len(batch), lambda message: len(message.value)):
            with_retries(partial(self._try, part, offsets), self._monitor, lambda: self.offsets is offsets)

    def keep_tending(self) -> None:
        """Do the step's housekeeping about once a second, until the worker stops."""
        while not self._stopping.wait(1):
            with_retries(self._tend, self._monitor, lambda: not self._stopping.is_set())

    def _try(self, batch: Sequence[Incoming], offsets: Offsets) -> None:
        with self._turn():
            started = time.monotonic()
            skipped, backlog = offsets.skipped(batch), offsets.backlog(batch)
            outcome = self.step.handle(batch)
            self._reject(outcome)
            self._monitor.batch(self.role, len(batch), outcome.given, time.monotonic() - started, backlog)
            self._monitor.send_counts()
            if skipped:
                log.error("Kafka's retention deleted %d messages before they were read.", skipped)
                self._monitor.metrics.skipped.labels(self.role).inc(skipped)
            offsets.advance(batch)
            offsets.commit()

    def _tend(self) -> None:
        with self._turn():
            if offsets := self.offsets:
                with suppress(settings.KafkaAway):  # The step's own tending may not need Kafka.
                    offsets.pass_markers(self._partitions or set())
                offsets.commit()
            if (partitions := self._partitions) is not None:
                self.step.tend(partitions)

    def _reject(self, outcome: Outcome) -> None:
        unsent = outcome.rejected
        for size in _ORIGINAL_BYTES:
            rejections = [_rejection(outcome, message, reason, size) for message, reason in unsent]
            too_large = self.send([Outgoing(self._kafka.rejected_topic, None, each) for each in rejections])
            unsent = [unsent[row] for row in too_large]
        for message, reason in outcome.rejected:
            log.warning("Rejected %s: %.1000s", message.place, reason)
            culprits = outcome.culprits_of(message, reason)
            self._monitor.rejected(self.role, [its_reason for its_reason, _ in culprits])
            for culprit in culprits:
                self._monitor.show_rejection(self.role, message.place, *culprit)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            self._busy_since = time.monotonic()
            try:
                yield
            finally:
                self._busy_since = None


def _rejection(outcome: Outcome, message: Incoming, reason: str, size: int | None) -> bytes:
    original = message.value[:size]
    _, culprit = outcome.culprits_of(message, reason)[0]
    rejected = Rejected(
        reason=reason[:1000].encode(errors="replace").decode(),
        topic=message.topic,
        partition=message.partition,
        offset=message.offset,
        original=original.decode(errors="backslashreplace"),
        truncated=original != message.value,
        excerpt=culprit[:EXCERPT_LENGTH],
    )
    return rejected.model_dump_json().encode()
