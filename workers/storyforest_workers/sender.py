"""A worker's producer. Faust's own is not idempotent, so a retry there could put updates out of order."""

import asyncio
from collections.abc import Sequence
from threading import Thread
from typing import Any

from aiokafka import AIOKafkaProducer, errors

from storyforest.shells.kafka.client import BATCH_BYTES, MAX_MESSAGE_BYTES, TIMEOUT_MS, security
from storyforest.shells.kafka.publisher import Outgoing
from storyforest.shells.kafka.settings import Kafka, KafkaAway, KafkaRefused

_TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)
_REFUSED = (errors.TopicAuthorizationFailedError, errors.ClusterAuthorizationFailedError)


class Sender:
    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._producer: Any = None
        self._loop = asyncio.new_event_loop()
        Thread(target=self._loop.run_forever, name="sender", daemon=True).start()

    def __call__(self, messages: Sequence[Outgoing]) -> list[int]:
        """See `step.Send`. Raises KafkaAway or KafkaRefused."""
        try:
            asyncio.run_coroutine_threadsafe(self._send(messages), self._loop).result()
        except _TOO_LARGE:
            if len(messages) == 1:
                return [0]
            half = len(messages) // 2
            return self(messages[:half]) + [half + row for row in self(messages[half:])]
        except _REFUSED as error:
            raise KafkaRefused(f"Kafka does not let this user write: {error}") from error
        except errors.KafkaError as error:
            raise KafkaAway(f"Kafka at {self._kafka.servers} cannot be written to: {error}") from error
        return []

    async def _send(self, messages: Sequence[Outgoing]) -> None:
        try:
            if messages and not self._producer:
                self._producer = AIOKafkaProducer(
                    bootstrap_servers=self._kafka.brokers,
                    enable_idempotence=True,
                    linger_ms=5,
                    max_batch_size=BATCH_BYTES,
                    max_request_size=MAX_MESSAGE_BYTES,
                    request_timeout_ms=TIMEOUT_MS,
                    **security(self._kafka),
                )
                await self._producer.start()
            sends = [
                await self._producer.send(out.topic, out.value, out.key and out.key.encode(), out.partition)
                for out in messages
            ]
            await asyncio.gather(*sends)
        except errors.KafkaError:
            # Its sequence numbers now have a hole, which the broker would hold against all that follows.
            failed, self._producer = self._producer, None
            await failed.stop()
            raise
