"""Reading `news.rejected`, and giving its messages another try."""

from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from hashlib import sha256

from pydantic import ValidationError

from storyforest.domain.errors import BadArticle
from storyforest.domain.messages import Rejected, parse_message
from storyforest.shells.kafka.publisher import Outgoing
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.kafka.tail import Tail


def read_rejections(kafka: Kafka, since: datetime | None) -> Iterator[tuple[datetime, Rejected]]:
    """The rejected messages up to the topic's present end, with their times. Repeats are left out."""
    seen = set()
    with closing(Tail(kafka, kafka.rejected_topic, since)) as tail:
        for record in tail.read():
            try:
                rejected = Rejected.model_validate_json(record.value or b"")
            except ValidationError:
                continue
            digest = sha256(repr((rejected.topic, rejected.original, rejected.reason)).encode()).digest()
            if digest not in seen:
                seen.add(digest)
                yield datetime.fromtimestamp(record.timestamp / 1000, UTC), rejected


def place_of(rejected: Rejected) -> str:
    return f"{rejected.topic}/{rejected.partition}/{rejected.offset}"


def again(kafka: Kafka, time: datetime, rejected: Rejected) -> Outgoing | None:
    """The message that replays a rejection, or None if it cannot be replayed.

    It keeps the old time, so that it replaces no version that has come since.
    """
    if rejected.truncated or rejected.topic not in (kafka.articles_topic, kafka.analysed_topic):
        return None
    value, forest = rejected.original.encode(), None
    if rejected.topic == kafka.analysed_topic:
        with suppress(BadArticle):
            forest = parse_message(value).forest
    return Outgoing(rejected.topic, forest, value, time)
