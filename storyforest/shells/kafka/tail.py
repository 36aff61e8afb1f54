"""Reading a topic without joining a consumer group."""

import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

from kafka import KafkaConsumer, TopicPartition

from storyforest.shells.kafka.client import TIMEOUT_MS, connection, translated
from storyforest.shells.kafka.settings import Kafka, KafkaAway, KafkaRefused


class Tail:
    """Reads all partitions of a topic, from its start or from a time."""

    def __init__(self, kafka: Kafka, topic: str, since: datetime | None = None) -> None:
        self._kafka = kafka
        with translated(kafka):
            self._consumer = _new_consumer(kafka)
            try:
                self._start(topic, since)
            except BaseException:
                self.close()
                raise

    def read(self) -> Iterator[Any]:
        """The records that have come since the last call, up to where the topic ends now."""
        with translated(self._kafka):
            yield from _records(self._kafka, self._consumer, self._consumer.end_offsets(self._partitions))

    def close(self) -> None:
        self._consumer.close()

    def _start(self, topic: str, since: datetime | None) -> None:
        consumer = self._consumer
        self._partitions = [
            TopicPartition(topic, each) for each in consumer.partitions_for_topic(topic) or ()
        ]
        if not self._partitions:
            raise KafkaRefused(f"The topic {topic} is missing, or closed to this user.")
        consumer.assign(self._partitions)
        if since:
            ends = consumer.end_offsets(self._partitions)
            times = dict.fromkeys(self._partitions, int(since.timestamp() * 1000))
            for partition, found in consumer.offsets_for_times(times).items():
                consumer.seek(partition, found.offset if found else ends[partition])


def next_message(kafka: Kafka, partition: TopicPartition, start: int, end: int) -> int:
    """The offset of the first message from `start` on that a reader would get, or at the most `end`."""
    partition = TopicPartition(*partition)  # It may be aiokafka's.
    with translated(kafka), closing(_new_consumer(kafka)) as consumer:
        consumer.assign([partition])
        consumer.seek(partition, start)
        return next((min(record.offset, end) for record in _records(kafka, consumer, {partition: end})), end)


def _new_consumer(kafka: Kafka) -> Any:
    return KafkaConsumer(
        auto_offset_reset="earliest",
        allow_auto_create_topics=False,
        isolation_level="read_committed",
        **connection(kafka),
    )


def _records(kafka: Kafka, consumer: Any, ends: dict[TopicPartition, int]) -> Iterator[Any]:
    last_positions, heard = None, time.monotonic()
    while True:
        positions = {partition: consumer.position(partition, TIMEOUT_MS) for partition in ends}
        if all(positions[partition] >= end for partition, end in ends.items()):
            return
        if positions != last_positions:  # Aborted messages move a position, and give no record.
            last_positions, heard = positions, time.monotonic()
        if time.monotonic() - heard > TIMEOUT_MS / 1000:
            raise KafkaAway(f"Kafka at {kafka.servers} has stopped answering.")
        for records in consumer.poll(200).values():
            yield from records
