"""Faust, with the few things changed for which it has no setting.

Only this module knows Faust's driver, and only through the factory methods that a subclass overrides.
"""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

import faust
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from faust.transport.drivers import aiokafka as driver


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    client: Any  # The aiokafka consumer, which is the member of the group.

    def _create_worker_consumer(self, transport: Any) -> Any:
        """Faust would pass on the messages of aborted transactions."""
        self.client = super()._create_worker_consumer(transport)
        self.client._isolation_level = "read_committed"  # Read when it starts.
        return self.client


class Consumer(driver.Consumer):
    def _new_consumer_thread(self) -> _ConsumerThread:
        self._reading = _ConsumerThread(self, loop=self.loop, beacon=self.beacon)
        return self._reading

    def commit_exactly(self, offsets: Mapping[TopicPartition, int]) -> Future[None]:
        """Commit from any thread, as the group's member, so that Kafka refuses a worker that was replaced.

        Faust's `commit` takes no offsets, and ends the process when it fails. Here the future has the error.
        """
        thread = self._reading
        return asyncio.run_coroutine_threadsafe(thread.client.commit(dict(offsets)), thread.thread_loop)

    def fetched_end(self, partition: TopicPartition) -> int:
        """Where the partition ended at the last fetch, or 0 if that is not known."""
        try:
            return int(self._reading.client.last_stable_offset(partition) or 0)
        except (AssertionError, KafkaError):  # How aiokafka says that a rebalance has taken it away.
            return 0


class _Transport(driver.Transport):
    Consumer = Consumer


class App(faust.App):
    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """They are for tables. A worker has none, and may have no disk to write to."""
