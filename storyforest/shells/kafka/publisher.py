"""Sending to Kafka from outside the workers."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from threading import Lock
from typing import Any, NamedTuple

from kafka import KafkaProducer, errors

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.messages import Corrected, MetaChanged
from storyforest.shells.kafka.admin import create_topics
from storyforest.shells.kafka.client import BATCH_BYTES, MAX_MESSAGE_BYTES, TIMEOUT_MS, connection, translated
from storyforest.shells.kafka.settings import Kafka

_DELIVERY_MS = 30_000


class Outgoing(NamedTuple):
    topic: str
    key: str | None
    value: bytes
    time: datetime | None = None
    partition: int | None = None


class Publisher:
    """A producer that a process's threads share. It connects, and creates a missing topic, at first use.

    Its methods return once Kafka has acknowledged everything. They raise KafkaAway or KafkaRefused, and
    are then safe to repeat.
    """

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._lock = Lock()
        self._producer: Any = None
        self._topics: set[str] = set()

    def publish(self, batch: Iterable[ReceivedArticle]) -> None:
        self.send(
            Outgoing(
                self._kafka.articles_topic,
                f"{received.forest}/{received.id}",
                received.article.model_dump_json(exclude_defaults=True).encode(),
                received.received_at,
            )
            for received in batch
        )

    def correct(self, corrected: Corrected) -> None:
        self.to_owner([corrected])

    def to_owner(self, messages: Iterable[Corrected | MetaChanged]) -> None:
        """Send what needs no analysis."""
        topic = self._kafka.analysed_topic
        self.send(Outgoing(topic, it.forest, it.model_dump_json().encode()) for it in messages)

    def send(self, messages: Iterable[Outgoing]) -> None:
        with translated(self._kafka):
            sends = [
                self._producer_for(topic).send(
                    topic,
                    value,
                    key and key.encode(),
                    partition=partition,
                    timestamp_ms=time and int(time.timestamp() * 1000),
                )
                for topic, key, value, time, partition in messages
            ]
            for send in sends:
                send.get((_DELIVERY_MS + TIMEOUT_MS) / 1000)

    def close(self) -> None:
        if self._producer:
            with suppress(errors.KafkaError):  # Whatever is unsent has been reported to its sender.
                self._producer.close(timeout=1)

    def _producer_for(self, topic: str) -> Any:
        if topic not in self._topics:
            # Outside the lock, so that with Kafka away each caller waits for one timeout alone.
            create_topics(self._kafka, topic)
            with self._lock:
                self._producer = self._producer or KafkaProducer(
                    acks="all",
                    linger_ms=5,
                    batch_size=BATCH_BYTES,
                    max_request_size=MAX_MESSAGE_BYTES,
                    max_block_ms=TIMEOUT_MS,
                    delivery_timeout_ms=_DELIVERY_MS,
                    **connection(self._kafka),
                )
                self._topics.add(topic)
        return self._producer
