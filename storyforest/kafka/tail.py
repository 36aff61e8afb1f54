"""Reading a topic without joining a consumer group."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from kafka import KafkaConsumer, TopicPartition

from storyforest.kafka.client import TIMEOUT_MS, connection, translated
from storyforest.kafka.settings import Kafka, KafkaAway, KafkaRefused


class Tail:
    def __init__(self, kafka: Kafka, topic: str, since: datetime | None = None) -> None:
        self._kafka = kafka
        with translated(kafka):
            self._consumer: Any = KafkaConsumer(
                auto_offset_reset="earliest", allow_auto_create_topics=False, **connection(kafka)
            )
            try:
                self._start(topic, since)
            except BaseException:
                self.close()
                raise

    def read(self) -> Iterator[Any]:
        """The records that have come since the last call, up to where the topic ends now."""
        consumer = self._consumer
        with translated(self._kafka):
            ends = consumer.end_offsets(self._partitions)
            heard = time.monotonic()
            while any(consumer.position(partition, TIMEOUT_MS) < end for partition, end in ends.items()):
                for records in consumer.poll(200).values():
                    yield from records
                    heard = time.monotonic()
                if time.monotonic() - heard > TIMEOUT_MS / 1000:
                    raise KafkaAway(f"Kafka at {self._kafka.servers} has stopped answering.")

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
