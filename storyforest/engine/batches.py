"""Cutting a stream into batches that are limited in bytes too, so that long articles take no more memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from storyforest.domain.article import ReceivedArticle

T = TypeVar("T")

MAX_BATCH_BYTES = 16_000_000  # 2,048 articles of ordinary news take less.


def batched(items: Iterable[T], count: int, size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """The items in order. A batch ends at `count` of them, or with the one that fills MAX_BATCH_BYTES."""
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) == count or size >= MAX_BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def batched_articles(articles: Iterable[ReceivedArticle], count: int) -> Iterator[list[ReceivedArticle]]:
    return batched(articles, count, lambda received: len(received.model_dump_json().encode()))
