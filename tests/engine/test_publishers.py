import random
from dataclasses import replace

import pytest

from storyforest.domain.errors import NotFound
from storyforest.domain.messages import Corrected
from storyforest.domain.records import Topic
from storyforest.engine.engine import Engine
from storyforest.engine.publishers import every_publisher
from storyforest.engine.purge import purge
from storyforest.engine.retention import expire
from storyforest.store.integrity import check
from storyforest.store.tables import Tables
from storyforest.views.changes import Following, read_changes
from storyforest.views.filters import Counting, Search, parse
from storyforest.views.reader import Reader
from tests.engine.test_undo import always
from tests.news import DAM, DAM_AGAIN, TALKS, VOTE, analyse, export

# Invented news. All of it is made one event.
ROWS = [
    DAM | {"source": "Quill UK"},
    DAM | {"id": "copy", "source": "Copycat", "published_at": "2024-03-05T08:30:00Z"},
    VOTE | {"url": "https://uk.quill.example/vote", "published_at": "2024-03-05T09:00:00Z"},
    DAM_AGAIN | {"source": "Gazette"},
    TALKS | {"source": "Quill", "published_at": "2024-03-05T11:00:00Z"},
]


class Desk:
    def __init__(self, store, fast):
        self.fast, self.store, self.reader, self.made = fast, store, Reader(store), 0
        self.engine = Engine(store, replace(fast.models, same_event=always(1.0)))

    def add(self, *rows):
        return self.engine.apply(analyse(self.fast, rows))

    def correct(self, action, **fields):
        self.made += 1
        self.engine.correct(
            Corrected(forest="default", id=f"c{self.made}", body={"action": action, **fields})
        )
        return f"c{self.made}"

    def counts(self):
        return {it.key: it.articles for it in self.reader.counts(parse(Counting, by="source"))}

    def found(self, **search):
        return {it.id for it in self.reader.find_articles(parse(Search, **search)).items}

    def spread(self, id="event-1"):
        return [(it.publisher, it.first_at.hour, it.reprint) for it in self.reader.spread(id)]


@pytest.fixture
def desk(store, fast):
    desk = Desk(store, fast)
    desk.add(*ROWS)
    yield desk
    assert not list(check(store))


def test_editions_and_addresses_are_one_publisher_everywhere(desk):
    assert [it.publisher for it in desk.reader.all_articles()] == [
        "Quill",
        "Copycat",
        "Quill",
        "Gazette",
        "Quill",
    ]
    assert desk.counts() == {"Quill": 3, "Copycat": 1, "Gazette": 1}
    assert desk.found(source="quill.example") == desk.found(source="QUILL India") == {"dam", "vote", "talks"}
    event, story = desk.reader.event("event-1"), desk.reader.stories()[0]
    assert (
        (event.source_count, event.first_publisher)
        == (story.source_count, story.first_publisher)
        == (3, "Quill")
    )
    assert (
        desk.spread()
        == desk.spread("story-1")
        == [("Quill", 8, False), ("Copycat", 8, True), ("Gazette", 10, False)]
    )


def test_an_original_that_came_after_its_copy_is_still_the_first(desk):
    desk.add(DAM_AGAIN | {"id": "scoop", "source": "Wire", "published_at": "2024-03-05T07:00:00Z"})
    assert desk.reader.article("scoop").duplicate_of == "dam-again"
    assert desk.reader.event("event-1").first_publisher == "Wire"
    assert desk.spread()[0] == ("Wire", 7, False) and desk.spread()[-1] == ("Gazette", 10, True)


def test_a_rename_joins_publishers_in_stored_articles_counts_filters_and_feeds(desk):
    before, cursor = export(desk.store), desk.store.head().seq
    inputs = desk.store.get("signature", ["event-1"])
    made = desk.correct("rename_publisher", source="gazette", publisher="Quill")
    assert desk.counts() == {"Quill": 4, "Copycat": 1} and desk.reader.event("event-1").source_count == 2
    assert desk.found(source="Gazette") == desk.found(q="source:Quill") > {"dam-again"}
    updates = read_changes(desk.store, Following(), cursor, 100).items
    assert ("articles_updated", ["dam-again"]) in [(it.type, it.articles) for it in updates]
    assert desk.store.get("signature", ["event-1"]) == inputs
    desk.correct("undo", correction=made)
    assert export(desk.store) == before and desk.counts()["Gazette"] == 1


def test_an_edition_can_be_parted_from_the_rest_and_later_articles_follow(desk):
    desk.correct("rename_publisher", source="Quill UK", publisher="Quill UK")
    desk.correct("rename_publisher", source="Quill", publisher="The Daily Quill")
    desk.add({"id": "late", "title": "Dam inquiry opens", "source": "Quill UK", "published_at": "2024-03-05"})
    assert desk.counts() == {"The Daily Quill": 2, "Quill UK": 2, "Copycat": 1, "Gazette": 1}
    assert desk.found(source="Quill UK") == {"dam", "late"}
    with pytest.raises(NotFound, match="no publisher 'Gazete'"):
        desk.correct("rename_publisher", source="Gazete", publisher="Quill")


def test_a_blocked_publisher_is_not_taken_in_even_after_retention_until_the_block_is_undone(desk):
    block = desk.correct("block_publisher", source="Quill")
    list(expire(desk.engine, 1, now=4e9))
    assert not every_publisher(Tables(desk.store))
    assert desk.engine.unknown([it.body for it in analyse(desk.fast, ROWS[:1])]) == []
    assert desk.add(*ROWS).new == 2 and desk.counts() == {"Copycat": 1, "Gazette": 1}
    desk.correct("undo", correction=block)
    assert desk.add(*ROWS).new == 3


def test_any_renames_keep_counts_and_filters_agreed_and_can_be_undone_in_any_order(desk):
    names = ["Quill", "Quill UK", "uk.quill.example", "Gazette", "Copycat", "New", "Other (UK)"]
    before, chance = export(desk.store), random.Random(17)
    for _ in range(4):
        made = []
        for _ in range(5):
            source = chance.choice([*desk.counts(), "Quill UK", "uk.quill.example"])
            made.append(desk.correct("rename_publisher", source=source, publisher=chance.choice(names)))
            counts = desk.counts()
            assert counts == {name: len(desk.found(source=name)) for name in counts}
            stored = every_publisher(Tables(desk.store)).values()
            assert sorted(it.articles for it in stored) == sorted(counts.values())
        for id in chance.sample(made, len(made)):
            desk.correct("undo", correction=id)
        assert export(desk.store) == before


def test_a_purge_takes_the_words_that_only_its_articles_had_out_of_the_topics(desk):
    own, shared = (Tables(desk.store).indexed_articles[id].keywords for id in ("vote", "dam-again"))
    topics = [Topic("topic-1", own | shared), Topic("topic-1", own)]
    ((week, _),) = Tables(desk.store).topics.all_stored()
    desk.engine.transact(lambda clusterer: clusterer.tables.topics.put(week, topics))
    desk.engine.transact(lambda clusterer: clusterer.tables.update_state(topics=1))
    assert sum(purge(desk.engine, "quill", "Quill")) == 3
    (topic, *others) = Tables(desk.store).topics[week]
    assert shared.keys() <= topic.keywords.keys() and "Selwick" in own.values()
    assert "Selwick" not in repr([topic, *others])
