"""Kafka's topics, and publishing to them."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from kafka import KafkaAdminClient, KafkaProducer, errors

from storyforest.errors import StoryForestError
from storyforest.intake.article import Received

ARTICLES = "news.articles"
ANALYSED = "news.analysed"
UPDATES = "news.updates"
REJECTED = "news.rejected"
# A topic's partitions are the most workers that can share it.
PARTITIONS = {ARTICLES: 6, ANALYSED: 6, UPDATES: 6, REJECTED: 1}

_CONNECT_MILLISECONDS = 10_000


def create_topics(servers: str, topics: Iterable[str]) -> None:
    """Create those that are missing, with the broker's default replication."""
    with _errors(servers), closing(KafkaAdminClient(**_connection(servers))) as admin:
        for topic in sorted(set(topics) - set(admin.list_topics())):
            try:
                admin.create_topics({topic: {"num_partitions": PARTITIONS[topic], "replication_factor": -1}})
            except errors.TopicAlreadyExistsError:
                continue
            except (errors.TopicAuthorizationFailedError, errors.ClusterAuthorizationFailedError) as error:
                raise StoryForestError(
                    f"The topic {topic} is missing, and Kafka does not allow creating it."
                ) from error


def publish(servers: str, batches: Iterable[list[Received]]) -> Iterator[int]:
    """Send each batch to `news.articles`, and yield its size once the broker has acknowledged all of it."""
    create_topics(servers, [ARTICLES])
    with (
        _errors(servers),
        closing(KafkaProducer(acks="all", linger_ms=5, **_connection(servers))) as producer,
    ):
        for batch in batches:
            sends = [
                producer.send(
                    ARTICLES,
                    key=f"{received.forest}/{received.id}".encode(),
                    value=received.article.model_dump_json(exclude_defaults=True).encode(),
                )
                for received in batch
            ]
            for send in sends:
                send.get()
            yield len(batch)


def _connection(servers: str) -> dict[str, object]:
    return {"bootstrap_servers": servers.split(","), "bootstrap_timeout_ms": _CONNECT_MILLISECONDS}


@contextmanager
def _errors(servers: str) -> Iterator[None]:
    try:
        yield
    except (errors.KafkaError, ValueError) as error:
        raise StoryForestError(f"Kafka at {servers} cannot be used: {error}") from error
