"""Reaching Kafka. Only `settings` is quick to import: the other modules load the client."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from storyforest.intake.article import Received
from storyforest.kafka.settings import Kafka


def publish(servers: str, batches: Iterable[list[Received]]) -> Iterator[int]:
    from storyforest.kafka.publisher import Publisher

    with closing(Publisher(Kafka(servers))) as publisher:
        for batch in batches:
            publisher.publish(batch)
            yield len(batch)
