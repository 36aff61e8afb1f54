"""Articles for tests, and shorthands for feeding them to an engine."""

import gzip
import json
from datetime import UTC, datetime

from storyforest.intake.validation import receive
from storyforest.views.reader import Reader
from tests.data import ROOT

SAMPLE = ROOT / "examples" / "sample.jsonl"
NOW = datetime(2026, 1, 1, tzinfo=UTC)

# Invented news.
DAM = {
    "id": "dam",
    "title": "Harrow Valley dam fails",
    "text": "The Harrow Valley dam gave way early on Tuesday after a week of rain, flooding three villages "
    "downstream. Governor Ines Maro said 4,000 people had been moved to shelters in Teller and that two "
    "were missing.",
    "published_at": "2024-03-05T08:00:00Z",
}
DAM_AGAIN = {
    "id": "dam-again",
    "title": "Two missing after Harrow dam collapse",
    "text": "Rescuers searched the flooded Harrow Valley on Tuesday for two people missing since the dam "
    "collapsed. Some 4,000 residents are sheltering in Teller, Governor Ines Maro said.",
    "published_at": "2024-03-05T10:00:00Z",
}
VOTE = {
    "id": "vote",
    "title": "Orlu elected mayor of Selwick",
    "text": "Dana Orlu won Selwick's mayoral election on Tuesday with 54 percent of the vote, ending twelve "
    "years of Civic Union rule. Turnout was 61 percent, the city's election office said.",
    "published_at": "2024-03-05T08:00:00Z",
}
TALKS = {
    "id": "talks",
    "title": "Fishing talks open in Bergen",
    "text": "Norwegian Foreign Minister Ines Maro opened the fishing talks in Bergen, Norway. Delegates from "
    "nine countries will spend the week arguing over quotas for cod.",
    "published_at": "2024-03-05T08:00:00Z",
}


def read_jsonl(path):
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def received(given, at=NOW):
    return receive(given, "default", at)


def analyse(pipeline, rows, received_at=NOW):
    return pipeline.analyse([received(row, received_at) for row in rows])


def feed(engine, messages, batch_size=256):
    for start in range(0, len(messages), batch_size):
        engine.apply(messages[start : start + batch_size])


def export(store):
    reader = Reader(store)
    return list(reader.all_articles()), list(reader.all_trees())


def groups(store, level="event"):
    """The articles' ids, in a set for each event or story."""
    found = {}
    for article in Reader(store).all_articles():
        found.setdefault(getattr(article, level), set()).add(article.id)
    return {frozenset(ids) for ids in found.values()}
