"""What all uses of the clients share: the connection's settings, and the meaning of errors."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from kafka import errors
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport
from kafka.partitioner import murmur2

from storyforest.shells.kafka.settings import Kafka, KafkaAway, KafkaRefused

TIMEOUT_MS = 10_000
MAX_MESSAGE_BYTES = 1_048_576
BATCH_BYTES = 256_000
# The last attempt to connect gets only what time is left, so its timeout says nothing.
_OUT_OF_TIME = errors.KafkaTimeoutError, errors.RequestTimedOutError


_Receive = Callable[[Any], tuple[bytes, Exception | None]]


def _keeping_last_words(receive: _Receive) -> _Receive:
    """The client drops what it reads along with a hang-up, and that is how a broker refuses a password."""

    def mended(transport: Any) -> tuple[bytes, Exception | None]:
        data, error = receive(transport)
        return data, None if data else error  # The next read meets the hang-up again.

    return mended


for _transport in (KafkaTCPTransport, KafkaSSLTransport):
    _transport._sock_recv = _keeping_last_words(_transport._sock_recv)


def security(kafka: Kafka) -> dict[str, Any]:
    """The TLS and SASL options, which kafka-python and aiokafka take alike."""
    context = kafka.ssl_context()
    return {
        "security_protocol": ("SASL_" if kafka.username else "") + ("SSL" if context else "PLAINTEXT"),
        "ssl_context": context,
        "sasl_mechanism": kafka.mechanism,
        "sasl_plain_username": kafka.username,
        "sasl_plain_password": kafka.password,
    }


def connection(kafka: Kafka) -> dict[str, Any]:
    """The options that every kafka-python client is made with."""
    return security(kafka) | {
        "bootstrap_servers": kafka.brokers,
        "bootstrap_timeout_ms": TIMEOUT_MS // 2,
        "request_timeout_ms": TIMEOUT_MS,
        "reconnect_backoff_max_ms": 2000,
    }


def partition_of(forest: str, partitions: int) -> int:
    """Where both our clients, and Java's, put a message that has the forest as its key."""
    return int(murmur2(forest.encode()) & 0x7FFFFFFF) % partitions


class _LastFailure(logging.Handler):
    """The client only logs why it cannot connect, and then raises a timeout."""

    error: Exception | None = None

    def emit(self, record: logging.LogRecord) -> None:
        for each in record.args or ():
            is_cause = isinstance(each, Exception) and not isinstance(each, _OUT_OF_TIME)
            if is_cause and not (self.error and _is_lasting(self.error)):
                self.error = cast(Exception, each)


@contextmanager
def translated(kafka: Kafka) -> Iterator[None]:
    """Turn the client's errors into KafkaAway, which may pass, or KafkaRefused, which will not."""
    failure, connecting = _LastFailure(), logging.getLogger("kafka.net.manager")
    connecting.addHandler(failure)
    try:
        yield
    except (errors.KafkaError, OSError) as error:
        cause = failure.error if failure.error and isinstance(error, errors.KafkaTimeoutError) else error
        kind = KafkaRefused if _is_lasting(cause) else KafkaAway
        said = "no broker answers." if isinstance(cause, errors.NodeNotReadyError) else cause
        raise kind(f"Kafka at {kafka.servers} cannot be used: {said}") from error
    finally:
        connecting.removeHandler(failure)


def _is_lasting(error: Exception) -> bool:
    if isinstance(error, errors.BrokerResponseError):
        return not error.retriable
    return "CERTIFICATE_VERIFY_FAILED" in str(error)  # The client keeps only the text of a TLS error.
