"""Reports travel on a Kafka topic, which every process can reach, even while the store is away."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from functools import cached_property

from msgspec import MsgspecError, json

from storyforest.shells.kafka.admin import Admin
from storyforest.shells.kafka.publisher import Outgoing, Publisher
from storyforest.shells.kafka.settings import Kafka, Step
from storyforest.shells.kafka.tail import Tail
from storyforest.shells.monitoring.reports import HISTORY, Report


class Exchange:
    """Sends and receives reports, and asks for lag. Each of its clients connects when it is first needed."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._clients = ExitStack()
        self._admin = self._clients.enter_context(closing(Admin(kafka)))
        self._publisher = self._clients.enter_context(closing(Publisher(kafka)))

    def lag(self, step: Step) -> int | None:
        """None for a step that the deployment does without."""
        return self._admin.lag(step) if self._admin.is_in_use(step) else None

    def send(self, report: Report) -> None:
        self._publisher.send([Outgoing(self._kafka.status_topic, None, json.encode(report))])

    def receive(self) -> Iterator[Report]:
        """At first the last hour's reports, and then those that are new."""
        for record in self._tail.read():
            with suppress(MsgspecError):
                report = json.decode(record.value or b"", type=Report)
                if report.time.tzinfo:
                    yield report

    def close(self) -> None:
        self._clients.close()

    @cached_property
    def _tail(self) -> Tail:
        tail = Tail(self._kafka, self._kafka.status_topic, datetime.now(UTC) - HISTORY)
        return self._clients.enter_context(closing(tail))
