"""Prints a data set's articles with the model-labelled stories of this folder, as JSON Lines, for training.

usage: apply.py reuters|gnews DATA_FOLDER
"""

import csv
import gzip
import json
import sys
from pathlib import Path

SOURCES = {
    "reuters": ("streams/reuters.all.jsonl.gz", "id"),
    "gnews": ("labelled/gnews.train.jsonl.gz", "event"),
}


def main(name: str, data: str) -> None:
    path, key = SOURCES[name]
    with Path(__file__).with_name(f"{name}-stories.tsv").open(encoding="utf-8") as file:
        stories = {row[key]: row["story"] or row[key] for row in csv.DictReader(file, delimiter="\t")}
    with gzip.open(Path(data, path), "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            if row[key] in stories:
                row.pop("block", None)  # These labels hold across crawls.
                print(json.dumps(row | {"story": stories[row[key]]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
