"""The one way in which Faust loses nothing: handle, send, await every send, and only then acknowledge.

Faust's own `take` and `async for` acknowledge in a `finally`, its JSON codec stalls on one bad
message, and it only logs a failed send. So values are raw, and acknowledgements are by hand.
"""

import asyncio
import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NoReturn, Protocol

import faust

from storyforest.errors import StoryForestError
from storyforest.kafka.settings import Kafka
from storyforest.messages import Rejected

LINGER_SECONDS = 0.25  # The longest that a message waits for its batch to fill.
# Escaping can make a byte seven, and the rejection must fit a Kafka message itself.
_ORIGINAL_BYTES = 128_000

log = logging.getLogger("storyforest")


@dataclass(frozen=True)
class Incoming:
    topic: str
    partition: int
    offset: int
    time: datetime
    value: bytes


@dataclass(frozen=True)
class Outgoing:
    topic: str
    key: str | None
    value: bytes


class Step(Protocol):
    """Its methods run in one thread of their own, since a blocked event loop holds up rebalances."""

    def handle(self, batch: Sequence[Incoming]) -> Iterator[list[Outgoing]]:
        """It is resumed once Kafka has acknowledged what it yielded. It must be safe to repeat.

        An exception ends the process, and Kafka then delivers the batch again.
        """

    def rebalanced(self) -> None:
        """This worker's partitions may have changed."""


def rejection(message: Incoming, error: StoryForestError) -> Outgoing:
    log.warning("Rejected %s/%d/%d: %s", message.topic, message.partition, message.offset, error)
    rejected = Rejected(
        reason=str(error)[:1000],
        topic=message.topic,
        partition=message.partition,
        offset=message.offset,
        original=message.value[:_ORIGINAL_BYTES].decode(errors="backslashreplace"),
        truncated=len(message.value) > _ORIGINAL_BYTES,
    )
    return Outgoing(Kafka.rejected_topic, None, rejected.model_dump_json().encode())


def run(name: str, servers: str, source: str, step: Step, batch_size: int) -> NoReturn:
    asyncio.set_event_loop(asyncio.new_event_loop())
    app: Any = faust.App(
        f"storyforest-{name}",
        broker=[f"kafka://{server}" for server in servers.split(",")],
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        consumer_auto_offset_reset="earliest",
        broker_session_timeout=10,  # How long a take-over waits.
        broker_heartbeat_interval=2,
        broker_commit_interval=1,
        producer_acks=-1,
        producer_linger=0.005,
        producer_max_batch_size=512_000,
        producer_max_request_size=1_048_576,
        stream_buffer_maxsize=2 * batch_size,
        worker_redirect_stdouts=False,
    )
    thread = ThreadPoolExecutor(1)
    rebalanced = asyncio.Event()

    async def agent(stream: Any) -> None:
        stream.enable_acks = False
        async for events in stream.noack_take(batch_size, within=LINGER_SECONDS):
            try:
                if rebalanced.is_set():
                    rebalanced.clear()
                    await asyncio.wrap_future(thread.submit(step.rebalanced))
                handling = step.handle([_incoming(event.message) for event in events])
                while (
                    outgoing := await asyncio.wrap_future(thread.submit(next, handling, None))
                ) is not None:
                    sends = [
                        await app.send(out.topic, key=out.key and out.key.encode(), value=out.value)
                        for out in outgoing
                    ]
                    await asyncio.gather(*sends)
            except Exception as error:
                log.critical("Stopping: %s", error, exc_info=not isinstance(error, StoryForestError))
                # Leaving the loop would let Faust restart the agent and move past this batch.
                os._exit(1)
            for event in events:
                await stream.ack(event)

    async def on_assigned(*_: object, **__: object) -> None:
        rebalanced.set()

    app.agent(app.topic(source), name=name)(agent)
    app.on_partitions_assigned.connect(on_assigned)
    log.setLevel(logging.INFO)
    faust.Worker(app, loglevel=logging.WARNING, quiet=True).execute_from_commandline()


def _incoming(message: Any) -> Incoming:
    # A producer may leave the time out, or write nonsense.
    now = datetime.now(UTC)
    time = datetime.fromtimestamp(message.timestamp, UTC) if 0 < message.timestamp < now.timestamp() else now
    return Incoming(message.topic, message.partition, message.offset, time, message.value or b"")
