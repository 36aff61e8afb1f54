"""Removing all of one publisher's articles, and keeping its later ones out."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from storyforest.domain.corrections import BlockPublisher
from storyforest.domain.errors import NotFound
from storyforest.domain.messages import Corrected
from storyforest.domain.publisher_rules import PublisherRule
from storyforest.domain.records import Topic
from storyforest.engine.engine import Engine
from storyforest.engine.publishers import key_in_use, memberships_of
from storyforest.engine.rejections import Kept, original_of
from storyforest.engine.retention import ARTICLES_A_COMMIT
from storyforest.engine.steps import Clusterer
from storyforest.store.contract import making_room
from storyforest.store.tables import Tables


def key_to_purge(tables: Tables, source: str) -> str:
    """The publisher that `source` means. One that is blocked counts, so that a purge can be run again."""
    if key := key_in_use(tables, source):
        return key
    if blocks_on(tables, key := tables.rules.key_meant(source)):
        return key
    raise NotFound(f"The forest {tables.store.forest!r} has no publisher {source!r}.")


def blocks_on(tables: Tables, key: str) -> list[PublisherRule]:
    return [rule for rule in tables.rules.blocks if tables.rules.key_meant(rule.source) == key]


def is_rejection_of(tables: Tables, key: str, name: str, kept: Kept) -> bool:
    """One whose publisher could not be read counts if it names the publisher anywhere."""
    if kept.publisher:
        return key in (kept.publisher, tables.rules.key_meant(kept.publisher))
    text = f"{kept.excerpt} {original_of(tables.store, kept)}".casefold()
    return any(re.search(rf"(?<![a-z]){re.escape(it)}(?![a-z])", text) for it in (key, name.casefold()))


def purge(engine: Engine, key: str, name: str) -> Iterator[int]:
    """Block a publisher, and remove its articles. Each step is one commit, and yields the articles removed.

    Other writers may come between steps. If it is stopped, run it again. It leaves no tombstones, so the
    articles can be sent again once the block is undone.
    """
    store = engine.store
    if not blocks_on(Tables(store), key):
        with making_room():
            engine.correct(Corrected.of(store.forest, BlockPublisher(action="block_publisher", source=name)))
    ids = (row.member.id for row in memberships_of(Tables(store), {key}))
    while some := list(islice(ids, ARTICLES_A_COMMIT)):
        with making_room():
            removed = engine.transact(partial(_remove_articles, key, some))
        yield removed
    if stale := _labels_without_articles(Tables(store)):
        with making_room():
            engine.transact(partial(_mend_topics, stale))
        engine.forget()  # It holds the topics as they were.


def _remove_articles(key: str, candidates: list[str], clusterer: Clusterer) -> int:
    rows = clusterer.tables.memberships.find(candidates)  # Again, since another writer may have come first.
    ids = [row.member.id for row in rows if row and row.member.publisher == key]
    clusterer.expire(ids)
    for id in ids:
        clusterer.tables.articles.put(id, None)
    return len(ids)


def _labels_without_articles(tables: Tables) -> dict[tuple[str, str], str]:
    """The topics' (term, label) that no article has any more, each with a label that one has, or "".

    A week's topics are found again only when it gets more news, so they would keep these words.
    """
    stale = {
        keyword
        for _, topics in tables.topics.all_stored()
        for topic in topics
        for keyword in topic.keywords.items()
    }
    terms = {term for term, _ in stale}
    labels: dict[str, str] = {}
    for _, indexed in tables.indexed_articles.all_stored():
        stale -= indexed.keywords.items()
        labels.update((term, label) for term, label in indexed.keywords.items() if term in terms)
        if not stale:
            break
    return {(term, label): labels.get(term, "") for term, label in stale}


def _mend_topics(stale: dict[tuple[str, str], str], clusterer: Clusterer) -> None:
    table = clusterer.tables.topics
    for week, topics in list(table.all_stored()):
        mended = []
        for topic in topics:
            labels = {term: stale.get((term, label), label) for term, label in topic.keywords.items()}
            if keywords := {term: label for term, label in labels.items() if label}:
                mended.append(Topic(topic.id, keywords))
        if mended != topics:
            table.put(week, mended)
