"""python -m tests.store.formats.make: keeps a small store of each kind in the present format.

It never replaces one. The news in them is the invented sample.
"""

import gzip
import json
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory

import redis

import storyforest
from storyforest.store.contract import FORMAT_VERSION
from tests.news import SAMPLE, read_jsonl
from tests.services import redis_server

PROFILES = ("fast", "standard", "deep")


def fill(location):
    """Returns what each forest exports."""
    rows, exports = read_jsonl(SAMPLE)[:24], {}
    for profile in PROFILES:
        with storyforest.open(location, profile, profile=profile) as forest:
            forest.add([*rows, rows[0] | {"id": "reprint", "source": "Another Paper"}])
            forest.add([{"id": rows[-1]["id"], "withdrawn": True}, rows[1] | {"title": "Dam bursts"}])
            *_, one, other = forest.stories()
            forest.correct("merge_stories", story=one.id, other=other.id)
            forest.correct("rename", id=forest.article(rows[0]["id"]).story, title="The dam")
            exports[profile] = exports_of(forest)
    return exports


def exports_of(forest):
    lines = {what: "".join(forest.export(what)).splitlines() for what in ("articles", "trees")}
    return {what: list(map(json.loads, some)) for what, some in lines.items()}


def main():
    folder = Path(__file__).with_name(str(FORMAT_VERSION))
    folder.mkdir()
    with TemporaryDirectory() as scratch, redis_server() as url, redis.Redis.from_url(url) as client:
        file = Path(scratch, "news.db")
        exports = {"sqlite": fill(file), "redis": fill(url)}
        # The output of DUMP, which every later Redis restores.
        keys = {key.decode(): b64encode(client.dump(key)).decode() for key in sorted(client.keys())}
        kept = {"sqlite.gz": file.read_bytes(), "redis.json.gz": json.dumps(keys).encode()}
    for name, content in (kept | {"exports.json.gz": json.dumps(exports).encode()}).items():
        (folder / name).write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    main()
