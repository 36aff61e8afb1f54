"""Trains the Zstandard dictionaries in storyforest/store/dictionaries: python recipes/dictionaries.py

A dictionary holds pieces of what it was trained on, so these see the project's invented news alone.
They are part of the store's format: a Redis store cannot be read with other ones.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import zstandard

from storyforest.engine.pipeline import Pipeline
from storyforest.engine.stores import open_store
from storyforest.intake.validation import receive
from storyforest.store import packing
from storyforest.store.contract import Store
from storyforest.store.zstd import DICTIONARIES

ROOT = Path(__file__).parents[1]
NEWS = ["recipes/invented-news.jsonl", "recipes/invented-multilingual.jsonl", "examples/sample.jsonl"]
BYTES = {"prose": 128_000, "fields": 48_000, "changes": 2000, "vectors": 300, "weights": 300}
RECEIVED_AT = datetime(2026, 1, 1, 12, 34, 56, 789012, UTC)
BATCH = 16  # Small, so that stories grow from commit to commit, as they do in use.


def invented_forest() -> Store:
    rows = [json.loads(line) for file in NEWS for line in (ROOT / file).read_text("utf-8").splitlines()]
    fields = ({name: value for name, value in row.items() if name != "invented"} for row in rows)
    articles = sorted((receive(row, "default", RECEIVED_AT) for row in fields), key=lambda it: it.time)
    pipeline, store = Pipeline(), open_store(":memory:", "default")
    engine, messages = pipeline.engine(store), pipeline.analyse(articles)
    for start in range(0, len(messages), BATCH):
        engine.apply(messages[start : start + BATCH])
    return store


def values_in(store: Store) -> Iterator[tuple[str, str, bytes | None]]:
    for piece in store.dump():
        yield from ((kind, *record) for kind, records in piece.records.items() for record in records.items())
        yield from ((packing.CHANGE, "", change.body) for change in piece.log)


def train(store: Store) -> None:
    samples: defaultdict[str | None, list[bytes]] = defaultdict(list)
    for kind, key, value in values_in(store):
        if value and len(value) >= packing.LEAST_PACKED:
            form, parts = packing.cut(kind, key.encode(), value)
            for codec, part in zip(form.codecs, parts, strict=False):
                samples[codec.name] += [part] if part else []
    for name, size in BYTES.items():
        dictionary = zstandard.train_dictionary(size, samples[name], k=min(size, 200), d=6, split_point=1.0)
        (DICTIONARIES / f"{name}.zdict").write_bytes(dictionary.as_bytes())


if __name__ == "__main__":
    train(invented_forest())
