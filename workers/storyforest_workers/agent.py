"""The Faust app, which keeps a worker in its consumer group and feeds it batches."""

import asyncio
import signal
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import faust
from aiokafka.errors import KafkaError

from storyforest.shells.kafka.schema_registry import unframed
from storyforest.shells.kafka.settings import Kafka, KafkaAway, KafkaRefused
from storyforest.shells.monitoring.logs import log
from storyforest_workers.faust_app import App
from storyforest_workers.offsets import Offsets
from storyforest_workers.step import Incoming
from storyforest_workers.worker import Worker

# The longest that a message waits for its batch to fill. Under load, the backlog fills it at once.
# No article waits for `enrich`, and its longer batches summarise a growing event fewer times.
LINGER_SECONDS = {"analyse": 0.05, "cluster": 0.05, "enrich": 0.25}
SESSION_SECONDS = 10  # How long a silent worker keeps its partitions.
DRAIN_SECONDS = 25  # Kubernetes kills after 30.
_HANDOVER_SECONDS = 5
_NEVER = 2_000_000  # Seconds. Kafka's protocol has room for no more.


async def serve(worker: Worker, kafka: Kafka, batch_size: int) -> None:
    """Feed the worker its batches until SIGTERM or SIGINT.

    It raises any error that retries did not get past.
    """
    app = _new_app(worker, kafka, batch_size)
    loop = asyncio.get_running_loop()
    ended: asyncio.Future[BaseException | None] = loop.create_future()
    busy = asyncio.Lock()
    revoked: int | None = None  # The last generation of the group to have ended.

    def end(error: BaseException | None = None) -> None:
        if not ended.done():
            ended.set_result(error)

    def new_offsets() -> Offsets:
        return Offsets(app.consumer, kafka, worker.admin, worker.role)

    async def agent(stream: Any) -> None:
        async for events in stream.noack_take(batch_size, within=LINGER_SECONDS[worker.role]):
            async with busy:
                # After a rebalance Faust reads again from the last commit, so older messages are dropped.
                generation = app.consumer_generation_id
                batch = [_incoming(it.message) for it in events if it.message.generation_id == generation]
                if batch and generation != revoked and not ended.done():
                    offsets = worker.offsets = worker.offsets or new_offsets()
                    try:
                        await asyncio.to_thread(worker.work, batch, offsets)
                    except Exception as error:
                        end(error)  # If it left this loop, Faust would restart the agent past the batch.

    async def finish(seconds: float) -> None:
        """Let the batch in hand be done and committed, unless it is waiting for something."""
        nonlocal revoked
        revoked = app.consumer_generation_id
        worker.let_go()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), busy:
                pass

    async def on_revoked(*_: object, **__: object) -> None:
        await finish(_HANDOVER_SECONDS)

    async def on_assigned(_: object, assigned: Any, **__: object) -> None:
        worker.offsets = worker.offsets or new_offsets()
        worker.take({each.partition for each in assigned})

    async def run() -> None:
        try:
            await app.start()
            await app.wait_until_stopped()
            raise app.crash_reason or RuntimeError("Faust has stopped.")
        except (KafkaError, TimeoutError) as error:
            kind = KafkaAway if getattr(error, "retriable", True) else KafkaRefused
            raise kind(f"Kafka at {kafka.servers} cannot be read: {error!r}") from error

    # Values are raw, because Faust's JSON codec stalls for good on one bad message.
    app.agent(app.topic(kafka.source(worker.role), acks=False), name=worker.role)(agent)
    app.on_partitions_revoked.connect(on_revoked)
    app.on_partitions_assigned.connect(on_assigned)
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, end)
    tasks = [asyncio.create_task(run()), asyncio.create_task(asyncio.to_thread(worker.keep_tending))]
    for task in tasks:
        task.add_done_callback(lambda done: end(None if done.cancelled() else done.exception()))

    error = await ended
    worker.stop()
    await finish(DRAIN_SECONDS - _HANDOVER_SECONDS)
    try:
        # Leaving the group lets a standby take over at once.
        await asyncio.wait_for(app.stop(), _HANDOVER_SECONDS)
    except TimeoutError:
        log.warning("Kafka was not told that this worker has left.")
    if error:
        raise error


def _new_app(worker: Worker, kafka: Kafka, batch_size: int) -> Any:
    context = kafka.ssl_context()
    credentials: Any = context and faust.SSLCredentials(context)
    if kafka.username:
        credentials = faust.SASLCredentials(
            username=kafka.username, password=kafka.password, mechanism=kafka.mechanism, ssl_context=context
        )
    return App(
        kafka.group(worker.role),
        broker=[f"kafka://{server}" for server in kafka.brokers],
        broker_credentials=credentials,
        broker_client_id=worker.id,
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        consumer_auto_offset_reset="earliest",
        broker_session_timeout=SESSION_SECONDS,
        broker_heartbeat_interval=1,
        broker_rebalance_timeout=2 * SESSION_SECONDS,
        broker_request_timeout=3 * SESSION_SECONDS,
        # A worker that waits for the store fetches nothing, and Faust would never rejoin the group.
        broker_max_poll_interval=_NEVER,
        broker_commit_interval=_NEVER,
        stream_wait_empty=False,
        stream_recovery_delay=0,
        stream_buffer_maxsize=2 * batch_size,
    )


def _incoming(message: Any) -> Incoming:
    # A producer may leave the time out, or write nonsense.
    now = datetime.now(UTC)
    time = datetime.fromtimestamp(message.timestamp, UTC) if 0 < message.timestamp < now.timestamp() else now
    # Of two versions that were sent in one millisecond, the second is to win.
    time += timedelta(microseconds=message.offset % 1000)
    value, is_tombstone = unframed(message.value or b""), message.value is None
    return Incoming(message.topic, message.partition, message.offset, time, value, message.key, is_tombstone)
