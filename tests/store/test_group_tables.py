"""Events and stories come back as they were put, however little of them is stored."""

import dataclasses
from copy import deepcopy
from random import Random

import pytest
from msgspec import msgpack
from msgspec.structs import replace

from storyforest.domain.errors import MissingRecord
from storyforest.domain.gist import Gist
from storyforest.domain.records import DAY, Node, Story
from storyforest.engine.engine import Engine
from storyforest.engine.publishers import every_publisher
from storyforest.engine.purge import purge
from storyforest.engine.reanalysis import reanalyse
from storyforest.engine.retention import expire
from storyforest.store import group_tables, redis_rows
from storyforest.store.contract import Commit
from storyforest.store.group_tables import NODES_A_PAGE
from storyforest.store.integrity import check
from storyforest.store.tables import Tables
from tests.engine.test_properties import erratic, history
from tests.engine.test_undo_properties import Editor
from tests.news import DAM, DAM_AGAIN, NOW, VOTE, analyse, export, feed
from tests.stores import contents, opened


def commit(tables):
    records = tables.drain()
    tables.store.commit(Commit(tables.store.head(), records))
    return records


@pytest.fixture
def lone(store, fast, fast_sample):
    """The tables of a forest with one article, and that article, its event and its story."""
    feed(Engine(store, fast.models), fast_sample[:1])
    tables = Tables(store)
    return (
        tables,
        tables.indexed_articles[fast_sample[0].id],
        tables.events["event-1"],
        tables.stories["story-1"],
    )


def test_a_lone_article_lends_its_gist_and_its_words(lone):
    tables, indexed, event, story = lone
    assert event.gist == story.gist == indexed.gist and event.title == story.latest == indexed.title
    assert story.keywords == event.keywords and story.posted and event.keywords
    for raw in (*tables.store.get("event", [event.id]), *tables.store.get("story", [story.id])):
        assert indexed.gist.vector not in raw and indexed.title.encode() not in raw


@pytest.mark.parametrize("fields", [{"title": ""}, {"keywords": {}}, {"posted": {}}, {"posted": {7: 1}}])
def test_a_field_that_differs_from_the_lenders_is_kept(lone, fields):
    tables, _, _, story = lone
    tables.stories.put(story.id, changed := replace(story, **fields))
    commit(tables)
    assert Tables(tables.store).stories[story.id] == changed


def test_borrowers_do_not_change_with_their_lender(lone):
    tables, indexed, event, story = lone
    tables = Tables(tables.store)
    other = replace(indexed, title="Other", gist=Gist(b"", b"", b"\1", b""))
    tables.indexed_articles.put(indexed.member.id, other)
    commit(tables)
    tables = Tables(tables.store)
    assert (tables.events[event.id], tables.stories[story.id]) == (event, story)
    tables.events.put(event.id, replace(event, title="Another"))
    commit(tables)
    assert Tables(tables.store).stories[story.id] == story


@pytest.mark.parametrize(
    ("table", "id", "lender", "news"),
    [
        ("events", "event-1", "entry", VOTE | {"id": DAM["id"], "metadata": {"version": 2}}),
        ("stories", "story-1", "event", DAM_AGAIN),
    ],
)
def test_nothing_is_borrowed_from_a_later_commit(store, fast, monkeypatch, table, id, lender, news):
    writer = Engine(store.of(store.forest), fast.models)
    writer.apply(analyse(fast, [DAM | {"metadata": {"version": 1}}]))
    get, later = store.get, [analyse(fast, [news])]
    before = getattr(Tables(store), table).get(id)

    def interrupted(kind, keys):
        if kind == lender and later:
            writer.apply(later.pop())
        return get(kind, keys)

    monkeypatch.setattr(store, "get", interrupted)
    found = getattr(Tables(store), table).get(id)
    assert not later and found == getattr(Tables(store), table).get(id) != before


def story_of(size):
    nodes = [Node(f"event-{number}", number, number, 1) for number in range(size)]
    return Story("story-1", nodes, Gist(b"", b"", b"\1", b""))


def test_a_story_of_any_size_comes_back_and_leaves_no_page_behind(store):
    random = Random(1)
    for size in [*(random.randrange(2, 10 * NODES_A_PAGE) for _ in range(20)), 2, 3 * NODES_A_PAGE, 0]:
        tables = Tables(store)
        tables.stories.get("story-1")
        tables.stories.put("story-1", story := story_of(size) if size else None)
        commit(tables)
        assert Tables(store).stories.get("story-1") == story
        pages = [msgpack.decode(raw) for records in store.records("nodes") for raw in records.values()]
        assert sum(map(len, pages)) == (size if size > NODES_A_PAGE else 0)


def test_what_a_new_event_writes_does_not_grow_with_its_story(store):
    written = []
    for size in (200, 3000):
        tables = Tables(store)
        tables.stories.get("story-1")
        for story in (story_of(size), story_of(size + 1)):
            tables.stories.put(story.id, story)
            records = commit(tables)
        written.append(sum(len(raw) for some in records.values() for raw in some.values()))
    assert written[1] < 1.5 * written[0]


def test_a_commit_between_the_reads_of_a_story_does_not_tear_it(store, monkeypatch):
    writer = Tables(store.of(store.forest))
    writer.stories.put("story-1", story_of(100))
    commit(writer)
    get, later = store.get, [story_of(300)]

    def interrupted(kind, keys):
        if kind == "nodes" and later:
            writer.stories.put("story-1", later.pop())
            commit(writer)
        return get(kind, keys)

    monkeypatch.setattr(store, "get", interrupted)
    assert Tables(store).stories["story-1"] == story_of(300)
    store.commit(Commit(store.head(), {"nodes": {"story-1/0": None}}))
    with pytest.raises(MissingRecord):
        Tables(store).stories.get("story-1")


def test_pages_and_restarts_change_no_tree_and_a_stray_page_is_found(store, fast, fast_sample, monkeypatch):
    whole = store.of("whole")
    feed(Engine(whole, fast.models), fast_sample, 20)
    monkeypatch.setattr(group_tables, "NODES_A_PAGE", 2)
    for start in range(0, len(fast_sample), 20):
        Engine(store, fast.models).apply(fast_sample[start : start + 20])
    assert export(store) == export(whole) and not list(check(store))
    page, *_ = next(store.records("nodes")).values()
    store.commit(Commit(store.head(), {"nodes": {"story-999/0": page}}))
    assert any(problem.startswith("paged node") for problem in check(store))


def test_whatever_is_done_both_stores_give_back_what_was_put(
    store, redis_url, fast, fast_sample, monkeypatch
):
    """After each commit, every event and story is compared with a whole copy, which borrows nothing."""
    monkeypatch.setattr(group_tables, "NODES_A_PAGE", 2)
    monkeypatch.setattr(redis_rows, "ROWS_A_BLOCK", 6)
    drain, copies, sizes = Tables.drain, {}, set()

    def assert_given_back(store):
        tables = Tables(store)
        for table in (tables.events, tables.stories):
            expected = copies.setdefault((store.address, table.kind), {})
            assert table.stored(list(expected)) == list(expected.values())

    def copying(tables):
        assert_given_back(tables.store)
        for table in (tables.events, tables.stories):
            copies[tables.store.address, table.kind] |= deepcopy(table.changes())
        sizes.update(len(story.nodes) for story in tables.stories.changed())
        return drain(tables)

    monkeypatch.setattr(Tables, "drain", copying)
    models = dataclasses.replace(fast.models, same_event=erratic(8), same_story=erratic(12))
    with opened(redis_url, "given back") as in_redis:
        for each in (store.of(in_redis.forest), in_redis):
            editor = Editor(each, models, 1)
            for batch in history(fast_sample, 1)[:9]:
                editor.engine.apply(batch)
                editor.undo([editor.correct(), editor.correct()][editor.random.randrange(2)])
            (_, renamed), (_, kept), (key, purged), *_ = every_publisher(Tables(each)).items()
            assert editor.send({"action": "rename_publisher", "source": renamed.name, "publisher": kept.name})
            assert sum(purge(editor.engine, key, purged.name))
            assert sum(reanalyse(editor.engine, fast.analyse, 16))
            assert_given_back(each)
            assert not list(check(each))
        assert export(in_redis) == export(store.of(in_redis.forest)) and {1, 3} <= sizes
        assert sum(expire(editor.engine, 1, now=NOW.timestamp() + 10 * DAY))
        assert_given_back(in_redis)
        assert not {kind for kind, _ in contents(in_redis)[0]} & {"entry", "event", "story", "nodes"}
