"""Looking at topics and consumer groups, and creating the topics that are missing."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from threading import RLock
from typing import Any

from kafka import KafkaAdminClient, OffsetAndMetadata, TopicPartition, errors
from kafka.admin import OffsetSpec
from tenacity import RetryError, Retrying, retry_if_exception, stop_after_attempt, wait_fixed

from storyforest.domain.errors import StoryForestError
from storyforest.shells.kafka.client import connection, translated
from storyforest.shells.kafka.settings import Kafka, KafkaAway, KafkaRefused, Step

_STATUS_CONFIG = {"retention.ms": "7200000", "segment.ms": "3600000"}
_NO_COORDINATOR = (
    errors.CoordinatorNotAvailableError,
    errors.NotCoordinatorError,
    errors.CoordinatorLoadInProgressError,
)
_ELECTION_TRIES = 20
_SAFE_REPLICATION = 3
_BROKERS_DEFAULT = -1


class Admin:
    """Kafka's admin client, with this product's errors.

    Only creating a topic needs more rights than reading or writing it does. It connects at first use.
    """

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._lock = RLock()
        self._connected: Any = None

    def close(self) -> None:
        connected, self._connected = self._connected, None
        if connected:
            connected.close()

    def partitions(self, topic: str) -> list[TopicPartition]:
        """The topic's partitions: none if it is missing, or hidden from this user."""
        with self._client() as client:
            (found,) = client.describe_topics([topic])
        return [TopicPartition(topic, number) for number in range(len(found["partitions"]))]

    def ensure(self, topic: str) -> None:
        """Create the topic if it is missing."""
        if self.partitions(topic):
            return
        kafka = self._kafka
        shape = {
            "num_partitions": 1 if topic in (kafka.rejected_topic, kafka.status_topic) else kafka.partitions,
            "replication_factor": kafka.replication or self._default_replication(),
            "configs": _STATUS_CONFIG if topic == kafka.status_topic else {},
        }
        with self._client() as client:
            try:
                client.create_topics({topic: shape}, wait_for_metadata=True)
            except errors.TopicAlreadyExistsError:
                client.wait_for_topics([topic])
            except (errors.TopicAuthorizationFailedError, errors.ClusterAuthorizationFailedError) as error:
                raise KafkaRefused(
                    f"The topic {topic} is missing or closed to this user, who may not create it."
                ) from error
            except errors.InvalidReplicationFactorError as error:
                raise KafkaRefused(
                    f"Kafka has too few brokers to create {topic}. Lower --kafka-replication."
                ) from error

    def lag(self, step: Step) -> int:
        """How many messages the step's workers have yet to acknowledge, whether or not any is alive."""
        partitions = self.partitions(self._kafka.source(step))
        done, first = self.committed(step, partitions), self.first_offsets(partitions)
        ends = self.last_offsets(partitions)
        return sum(max(0, end - max(first[each], done.get(each, 0))) for each, end in ends.items())

    def is_in_use(self, step: Step) -> bool:
        """Enriching is optional, and in use once a worker has started its group. The others are needed."""
        return step != "enrich" or bool(self.committed(step, self.partitions(self._kafka.source(step))))

    def committed(self, step: Step, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        """The offsets that the step's group has committed."""
        group = self._kafka.group(step)
        found = self._ask_coordinator(lambda client: client.list_group_offsets({group: partitions}))[group]
        return {partition: each.offset for partition, each in found.items() if each.offset >= 0}

    def first_offsets(self, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        return self._offsets(partitions, OffsetSpec.EARLIEST)

    def last_offsets(self, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        """Where each partition ends for a reader: before the first transaction that is still open."""
        return self._offsets(partitions, OffsetSpec.LATEST)

    def start_group(self, step: Step) -> None:
        """Fix where a new group starts, so that no rebalance or restart moves it. A running group refuses."""
        partitions = self.partitions(self._kafka.source(step))

        if not self.committed(step, partitions):
            # Whatever has been analysed is wanted.
            latest = step == "analyse" and self._kafka.start == "latest"
            offsets = self._offsets(partitions, OffsetSpec.LATEST if latest else OffsetSpec.EARLIEST)
            starts = {partition: OffsetAndMetadata(offset, "", -1) for partition, offset in offsets.items()}
            with self._client() as client:
                client.alter_group_offsets(self._kafka.group(step), starts)

    def members(self, step: Step) -> dict[str, set[int]]:
        """By client id, the partitions that each worker holds. In a rebalance nobody holds any."""
        group = self._kafka.group(step)
        self.committed(step, [])  # This raises if the coordinator has moved; `describe_groups` would not.
        found = self._ask_coordinator(lambda client: client.describe_groups([group]))[group]
        members: dict[str, set[int]] = {member["client_id"]: set() for member in found["members"]}
        for member in found["members"] if found["group_state"] == "Stable" else ():
            for topic in member["member_assignment"]["assigned_partitions"]:
                members[member["client_id"]].update(topic["partitions"])
        return members

    def _default_replication(self) -> int:
        """Kafka's own default is one copy, and a topic with one copy stops when its broker does."""
        with self._client() as client:
            brokers = len(client.describe_cluster()["brokers"])
        return _SAFE_REPLICATION if brokers >= _SAFE_REPLICATION else _BROKERS_DEFAULT

    def _offsets(self, partitions: list[TopicPartition], at: int) -> dict[TopicPartition, int]:
        if not partitions:
            return {}
        with self._client() as client:
            found = client.list_partition_offsets(dict.fromkeys(partitions, at), "read_committed")
        return {partition: each.offset for partition, each in found.items()}

    def _ask_coordinator(self, ask: Callable[[Any], Any]) -> Any:
        """A new cluster takes a moment to elect one, and that is no outage."""
        tries = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error.__cause__, _NO_COORDINATOR)),
            stop=stop_after_attempt(_ELECTION_TRIES),
            wait=wait_fixed(0.3),
        )
        try:
            return tries(self._ask, ask)
        except RetryError:
            raise KafkaAway(
                f"Kafka at {self._kafka.servers} has no coordinator for the workers' group."
            ) from None

    def _ask(self, ask: Callable[[Any], Any]) -> Any:
        with self._client() as client:
            return ask(client)

    @contextmanager
    def _client(self) -> Iterator[Any]:
        with self._lock:
            try:
                with translated(self._kafka):
                    self._connected = self._connected or KafkaAdminClient(**connection(self._kafka))
                    yield self._connected
            except StoryForestError:
                self.close()  # It would go on asking a broker that no longer coordinates the group.
                raise


def create_topics(kafka: Kafka, *topics: str) -> None:
    with closing(Admin(kafka)) as admin:
        for topic in topics:
            admin.ensure(topic)
