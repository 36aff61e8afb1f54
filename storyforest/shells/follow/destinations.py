"""Where followed articles go. `deliver` returns only once they are durable."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Protocol

import httpx

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.errors import StoreError, StoryForestError
from storyforest.engine.engine import Engine
from storyforest.engine.ingestion import ingest_spool
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.spool import Spool
from storyforest.engine.stores import open_store
from storyforest.shells.follow.http_client import Unreachable, naming_a_bad_proxy, retry_after, shown
from storyforest.shells.kafka.settings import Kafka, KafkaAway
from storyforest.store.tables import Tables

_MAX_POSTED = 200
_MAX_POSTED_BYTES = 4_000_000
_SERVER_SECONDS = 300  # It may have to load its models first.

Warn = Callable[[str, str], None]


class Destination(Protocol):
    def deliver(self, batch: Sequence[ReceivedArticle], warn: Warn) -> None:
        """Raises Unreachable if it is worth trying again, and another StoryForestError if it is not."""

    def close(self) -> None: ...


class ToStore:
    """Clusters the articles into a store, in this process. Use it from one thread."""

    def __init__(self, location: str, forest: str, pipeline: Pipeline) -> None:
        self._store = open_store(location, forest)
        self._pipeline = pipeline
        self._engine: Engine | None = None

    def stored(self, id: str) -> ReceivedArticle | None:
        (stored,) = Tables(self._store).articles.stored([id])
        return stored.received if stored else None

    def deliver(self, batch: Sequence[ReceivedArticle], warn: Warn) -> None:
        engine = self._engine = self._engine or self._pipeline.engine(self._store)
        try:
            with closing(Spool(batch)) as spool:
                for _ in ingest_spool(
                    self._pipeline,
                    spool,
                    lambda _: engine,
                    set_aside=lambda failed, error: warn(failed.id, str(error)),
                ):
                    pass
            self._pipeline.enrich(engine)
        except StoreError as error:
            raise Unreachable(str(error)) from error

    def close(self) -> None:
        self._store.close()


class ToServer:
    """Posts the articles to a running `storyforest serve`."""

    def __init__(self, address: str, forest: str, token: str | None) -> None:
        self._name = shown(address)
        headers = {"Content-Type": "application/x-ndjson"} | (
            {"Authorization": f"Bearer {token}"} if token else {}
        )
        with naming_a_bad_proxy():
            self._client = httpx.Client(params={"forest": forest}, timeout=_SERVER_SECONDS)
        try:
            self._client.base_url = httpx.URL(address if "://" in address else f"http://{address}")
            self._client.headers.update(headers)
        except (httpx.InvalidURL, ValueError):
            raise StoryForestError(
                "--server takes an address like http://127.0.0.1:8000, and --token ASCII."
            ) from None

    def deliver(self, batch: Sequence[ReceivedArticle], warn: Warn) -> None:
        for body in _bodies(batch):
            try:
                response = self._client.post("/v1/articles", content=body)
            except httpx.HTTPError as error:
                raise Unreachable(f"the server at {self._name} is away ({type(error).__name__})") from None
            answer = f"{self._name} answered {response.status_code}: {response.text[:300]}"
            if response.status_code in (408, 429) or response.is_server_error:
                raise Unreachable(answer, retry_after(response))
            try:
                receipts = [(each["outcome"], each.get("reason")) for each in response.json()["items"]]
            except (LookupError, TypeError, ValueError):
                advice = " See --token." if response.status_code in (401, 403) else ""
                raise StoryForestError(answer + advice) from None
            for outcome, reason in receipts:
                if outcome == "rejected":
                    warn(self._name, str(reason))

    def close(self) -> None:
        self._client.close()


class ToKafka:
    """Publishes the articles to `news.articles`."""

    def __init__(self, kafka: Kafka) -> None:
        from storyforest.shells.kafka.publisher import Publisher

        self._publisher = Publisher(kafka)

    def deliver(self, batch: Sequence[ReceivedArticle], warn: Warn) -> None:
        try:
            self._publisher.publish(batch)
        except KafkaAway as error:
            raise Unreachable(str(error)) from error

    def close(self) -> None:
        self._publisher.close()


def _bodies(batch: Sequence[ReceivedArticle]) -> Iterator[bytes]:
    lines: list[bytes] = []
    for received in batch:
        lines.append(received.article.model_dump_json(exclude_defaults=True).encode() + b"\n")
        if len(lines) == _MAX_POSTED or sum(map(len, lines)) > _MAX_POSTED_BYTES:
            yield b"".join(lines)
            lines.clear()
    if lines:
        yield b"".join(lines)
