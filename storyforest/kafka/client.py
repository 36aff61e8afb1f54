"""What all uses of kafka-python share: the connection's settings, and the meaning of its errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import errors
from kafka.partitioner import murmur2

from storyforest.kafka.settings import Kafka, KafkaAway, KafkaRefused

TIMEOUT_MS = 10_000
MAX_MESSAGE_BYTES = 1_048_576


def connection(kafka: Kafka) -> dict[str, Any]:
    context = kafka.ssl_context()
    return {
        "bootstrap_servers": kafka.brokers,
        "bootstrap_timeout_ms": TIMEOUT_MS,
        "request_timeout_ms": TIMEOUT_MS,
        "reconnect_backoff_max_ms": 2000,
        "security_protocol": ("SASL_" if kafka.username else "") + ("SSL" if context else "PLAINTEXT"),
        "ssl_context": context,
        "sasl_mechanism": kafka.mechanism,
        "sasl_plain_username": kafka.username,
        "sasl_plain_password": kafka.password,
    }


def partition_of(forest: str, partitions: int) -> int:
    """Where both our clients, and Java's, put a message that has the forest as its key."""
    return int(murmur2(forest.encode()) & 0x7FFFFFFF) % partitions


@contextmanager
def translated(kafka: Kafka) -> Iterator[None]:
    try:
        yield
    except (errors.KafkaError, OSError) as error:
        refused = isinstance(error, errors.BrokerResponseError) and not error.retriable
        kind = KafkaRefused if refused else KafkaAway
        raise kind(f"Kafka at {kafka.servers} cannot be used: {error}") from error
