"""Telling Kafka how far a worker has come.

Faust's own acknowledgements cannot be used: it acknowledges what it drops in a rebalance, holds up
rebalances and shutdowns for as long as the store is away, and ends the process when a commit fails.
"""

from collections.abc import Sequence

from aiokafka import TopicPartition, errors

from storyforest.shells.kafka.admin import Admin
from storyforest.shells.kafka.settings import Kafka, Step
from storyforest.shells.kafka.tail import next_message
from storyforest_workers.faust_app import Consumer
from storyforest_workers.step import Incoming

_COMMIT_SECONDS = 10


class Offsets:
    """A worker's place in its partitions. A new one is made after each rebalance."""

    def __init__(self, consumer: Consumer, kafka: Kafka, admin: Admin, step: Step) -> None:
        self._consumer = consumer
        self._kafka = kafka
        self._admin = admin
        self._step = step
        self._next: dict[TopicPartition, int] = {}
        self._is_committed = True
        # Where the partitions ended at the last `pass_markers`, if no batch has come since.
        self._quiet_ends: dict[TopicPartition, int] = {}

    def skipped(self, batch: Sequence[Incoming]) -> int:
        """How many messages before these Kafka's retention deleted unread."""
        expected = dict(self._next)
        if unread := {_partition(message) for message in batch} - expected.keys():
            expected |= self._admin.committed(self._step, list(unread))
        skipped = 0
        for message in batch:
            partition = _partition(message)
            start = expected.get(partition, message.offset)
            if start < message.offset:  # Transactions and compaction leave gaps too.
                first = self._admin.first_offsets([partition])[partition]
                skipped += max(0, min(first, message.offset) - start)
            expected[partition] = message.offset + 1
        return skipped

    def backlog(self, batch: Sequence[Incoming]) -> int:
        """How many messages wait in this worker's partitions, with the batch. Kafka is not asked."""
        starts = self._next | {_partition(message): message.offset for message in reversed(batch)}
        ends = {partition: self._consumer.fetched_end(partition) for partition in starts}
        return max(len(batch), sum(max(0, ends[partition] - start) for partition, start in starts.items()))

    def advance(self, batch: Sequence[Incoming]) -> None:
        """Note that a batch is done. `commit` tells Kafka."""
        self._next |= {_partition(message): message.offset + 1 for message in batch}
        self._is_committed = False
        self._quiet_ends = {}

    def pass_markers(self, numbers: set[int]) -> None:
        """Move past what is never delivered: the marker that ends a transaction, and aborted messages.

        Otherwise they would count as lag until the next message came. Call it between batches.
        """
        partitions = [TopicPartition(self._kafka.source(self._step), number) for number in numbers]
        ends, self._quiet_ends = self._quiet_ends, self._admin.last_offsets(partitions)
        if unread := ends.keys() - self._next.keys():
            committed = self._admin.committed(self._step, list(unread))
            self._next |= {TopicPartition(*partition): offset for partition, offset in committed.items()}
        for partition in ends.keys() & self._next.keys():
            start, end = self._next[partition], ends[partition]
            # What retention has deleted is left for `skipped` to count.
            if start < end and self._admin.first_offsets([partition])[partition] <= start:
                self._next[partition] = next_message(self._kafka, partition, start, end)
                self._is_committed &= self._next[partition] == start

    def commit(self) -> None:
        """Tell Kafka the offsets.

        After a failure, either the next call succeeds or the messages come again.
        """
        if self._is_committed:
            return
        future = self._consumer.commit_exactly(self._next)
        try:
            future.result(_COMMIT_SECONDS)
            self._is_committed = True
        except (errors.KafkaError, TimeoutError):
            future.cancel()


def _partition(message: Incoming) -> TopicPartition:
    return TopicPartition(message.topic, message.partition)
