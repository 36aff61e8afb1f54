"""Opening stores, reading all that they hold, and the kept ones of each format."""

import gzip
import json
from base64 import b64decode
from contextlib import closing
from pathlib import Path

import redis

from storyforest.engine.stores import open_store
from storyforest.store.copies import snapshot

KEPT = Path(__file__).parent / "store" / "formats"


def opened(location, forest="default"):
    return closing(open_store(str(location), forest))


def contents(store):
    """All that a forest holds, but for its epoch."""
    records, rows, log = {}, set(), []
    with snapshot(store) as still:
        for piece in still.dump():
            records |= {(kind, key): raw for kind, some in piece.records.items() for key, raw in some.items()}
            rows |= {(index, member) for index, members in piece.indexes.items() for member in members}
            log += piece.log
    return records, rows, log, piece.head.revision, piece.head.seq


def kept(version, name):
    return gzip.decompress((KEPT / str(version) / f"{name}.gz").read_bytes())


def fill_with_kept(location, version):
    """Put the kept store of that format into an empty Redis, or at the path of an SQLite file."""
    if "://" not in location:
        Path(location).write_bytes(kept(version, "sqlite"))
        return
    with redis.Redis.from_url(location) as client, client.pipeline() as together:
        for key, value in json.loads(kept(version, "redis.json")).items():
            together.restore(key, 0, b64decode(value))
        together.execute()
