"""Looking at topics and consumer groups, and creating the topics that are missing."""

from contextlib import closing
from typing import Any

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import OffsetSpec

from storyforest.kafka.client import connection, translated
from storyforest.kafka.settings import Kafka, KafkaRefused, Step

_STATUS_CONFIG = {"retention.ms": "7200000", "segment.ms": "3600000"}
# For a moment, on a new cluster or after a restart.
_NO_COORDINATOR = (
    errors.CoordinatorNotAvailableError,
    errors.NotCoordinatorError,
    errors.CoordinatorLoadInProgressError,
)


class Admin:
    """Only creating a topic needs more rights than reading or writing it does."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        with translated(kafka):
            self._client: Any = KafkaAdminClient(**connection(kafka))

    def close(self) -> None:
        self._client.close()

    def partitions(self, topic: str) -> list[TopicPartition]:
        """None, if the topic is missing or hidden from this user."""
        with translated(self._kafka):
            (found,) = self._client.describe_topics([topic])
        return [TopicPartition(topic, number) for number in range(len(found["partitions"]))]

    def ensure(self, topic: str) -> None:
        if self.partitions(topic):
            return
        kafka = self._kafka
        shape = {
            "num_partitions": 1 if topic in (kafka.rejected_topic, kafka.status_topic) else kafka.partitions,
            "replication_factor": kafka.replication or -1,
            "configs": _STATUS_CONFIG if topic == kafka.status_topic else {},
        }
        with translated(kafka):
            try:
                self._client.create_topics({topic: shape}, wait_for_metadata=True)
            except errors.TopicAlreadyExistsError:
                self._client.wait_for_topics([topic])
            except (errors.TopicAuthorizationFailedError, errors.ClusterAuthorizationFailedError) as error:
                raise KafkaRefused(
                    f"The topic {topic} is missing or closed to this user, who may not create it."
                ) from error

    def lag(self, step: Step) -> int | None:
        """How many messages the step's workers have yet to acknowledge, whether or not any is alive."""
        partitions, group = self.partitions(self._kafka.source(step)), self._kafka.group(step)
        if not partitions:
            return 0
        with translated(self._kafka):
            try:
                committed = self._client.list_group_offsets({group: partitions})[group]
            except _NO_COORDINATOR:
                return None
        first, end = self.offsets(partitions, OffsetSpec.EARLIEST), self.offsets(partitions)
        done = first | {each: max(first[each], found.offset) for each, found in committed.items()}
        return sum(max(0, end[each] - done[each]) for each in partitions)

    def offsets(
        self, partitions: list[TopicPartition], at: int = OffsetSpec.LATEST
    ) -> dict[TopicPartition, int]:
        with translated(self._kafka):
            found = self._client.list_partition_offsets(dict.fromkeys(partitions, at))
        return {partition: each.offset for partition, each in found.items()}


def create_topics(kafka: Kafka, *topics: str) -> None:
    with closing(Admin(kafka)) as admin:
        for topic in topics:
            admin.ensure(topic)
