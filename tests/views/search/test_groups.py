import random
from contextlib import closing
from datetime import date

import pytest

from storyforest.domain.membership import Member
from storyforest.domain.records import DAY, Event, Reason, moment
from storyforest.engine.stores import open_store
from storyforest.forest.coverage import heat_of
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views.filters import BadQuery, Counting, Search, parse
from storyforest.views.reader import Reader
from storyforest.views.search import groups, hits
from storyforest.views.search.matches import Matches
from storyforest_models.category_names import CATEGORIES
from tests.synthetic import END, ENTITIES, PLACES, SOURCES, TOPICS, WORDS, grow, skewed

DAYS = 400


@pytest.fixture(scope="module", params=["sqlite", "redis"])
def grown(request):
    location = ":memory:" if request.param == "sqlite" else request.getfixturevalue("redis_url")
    with closing(open_store(location, "synthetic")) as store:
        grow(store, 2500, DAYS)
        yield store


def random_values(rng):
    since = END - rng.randrange(DAYS * DAY)
    return {
        "q": " ".join(skewed(rng, WORDS[:200], rng.choice([1, 1, 2]))),
        "category": skewed(rng, CATEGORIES)[0],
        "place": skewed(rng, PLACES[:50])[0],
        "entity": skewed(rng, ENTITIES[:50])[0],
        "topic": skewed(rng, TOPICS[:10])[0],
        "source": skewed(rng, SOURCES[:20])[0].upper(),
        "lang": rng.choice(["en", "zh"]),
        "since": moment(since),
        "until": moment(since + rng.choice([1, 30, 200]) * DAY),
        "min_sources": rng.choice([2, 3, 8]),
    }


def random_filters(rng):
    options = [random_values(rng) for _ in range(3)]
    names = rng.sample(sorted(options[0]), rng.randrange(4))
    return {name: [each[name] for each in options[: rng.choice([1, 1, 2, 3])]] for name in names}


def holds(name, value, indexed):
    """Whether an article meets a filter, read from its entry and not from any index."""
    words = {*indexed.title.split(), *indexed.keywords}
    match name:
        case "q":
            return words.issuperset(value.split())
        case "entity" | "place":
            return value in words or value in (indexed.actors if name == "entity" else indexed.places)
        case "since":
            return moment(indexed.member.time) >= value
        case "until":
            return moment(indexed.member.time) <= value
        case "source":
            return indexed.member.masthead.upper() == value
    return value == (indexed.lang if name == "lang" else indexed.account.category)


def is_found(record, indexed_articles, filters):
    of_articles = {name: values for name, values in filters.items() if name not in ("topic", "min_sources")}
    return (
        record.topic in filters.get("topic", [record.topic])
        and record.source_count >= min(filters.get("min_sources", [0]))
        and any(
            all(any(holds(name, value, indexed) for value in values) for name, values in of_articles.items())
            for indexed in indexed_articles
        )
    )


def test_every_search_pages_through_what_a_full_scan_finds(grown, monkeypatch):
    tables, reader, rng = Tables(grown), Reader(grown), random.Random(4)
    events = tables.events.many(f"event-{n + 1}" for n in range(tables.state.events))
    stories = tables.stories.many(f"story-{n + 1}" for n in range(tables.state.stories))
    indexed_articles = {
        it.id: tables.indexed_articles.many(member.id for member in tables.members(it)) for it in events
    }
    indexed_articles |= {
        it.id: [indexed for node in it.nodes for indexed in indexed_articles[node.event]] for it in stories
    }
    monkeypatch.setattr(groups, "_LISTED_AT_ONCE", 100)  # So that a small forest takes both plans.
    keys = {"latest": "end", "size": "articles", "trending": "heat"}
    found_some = 0
    for _ in range(150):
        filters, sort = random_filters(rng), rng.choice(list(keys))
        records, find = rng.choice([(stories, reader.find_stories), (events, reader.find_events)])
        expected = {
            record.id: getattr(record, keys[sort])
            for record in records
            if is_found(record, indexed_articles[record.id], filters)
        }
        ids, cursor = [], ""
        while cursor is not None:
            page = find(Search(**filters, sort=sort, cursor=cursor, limit=rng.choice([1, 7, 200])))
            assert page.items or not cursor
            ids, cursor = ids + [item.id for item in page.items], page.next_cursor
        assert sorted(ids) == sorted(expected), filters
        assert [expected[id] for id in ids] == sorted(expected.values(), reverse=True)
        found_some += bool(ids)
        if records is events:
            articles = reader.counts(Counting(**filters, by="lang"))
            assert sum(count.articles for count in articles) == sum(
                is_found(event, [indexed], filters)
                for event in events
                for indexed in indexed_articles[event.id]
            )
    assert found_some > 100


class Metered:
    """A store that counts the rows and records that it is asked for."""

    def __init__(self, store):
        self.read = 0
        self._store, self.forest, self.index_home = store, store.forest, store.index_home

    scan = Store.scan

    def __getattr__(self, name):
        def call(*arguments):
            found = getattr(self._store, name)(*arguments)
            self.read += len(found)
            return found

        return call


@pytest.mark.parametrize("sort", ["latest", "size", "trending"])
@pytest.mark.parametrize(
    "filters",
    [
        {},
        {"q": WORDS[0]},
        {"q": WORDS[3000]},
        {"entity": [WORDS[3000], WORDS[3001]]},
        {"q": f"{WORDS[0]} absent"},
        {"lang": "en", "min_sources": 1000},
        {"until": moment(END - DAYS // 2 * DAY)},
        {"since": moment(END - 300 * DAY), "until": moment(END - 299 * DAY)},
        {"since": moment(END - DAY)},
    ],
)
def test_no_query_scans_the_store(grown, filters, sort):
    Reader(grown).find_articles(Search(limit=1))  # The index is built.
    store = Metered(grown)
    Reader(store).find_events(Search(**filters, sort=sort, limit=5))
    assert store.read < Tables(grown).state.events / 4


def test_a_cursor_belongs_to_its_list_and_its_order(grown):
    reader = Reader(grown)
    cursor = reader.find_stories(Search(limit=1)).next_cursor
    for find, search in (
        (reader.find_events, Search(cursor=cursor)),
        (reader.find_stories, Search(cursor=cursor, sort="size")),
        (reader.find_stories, Search(cursor="7")),
    ):
        with pytest.raises(BadQuery, match="cursor"):
            find(search)


def test_a_bare_day_counts_to_its_end():
    for day in ("2025-03-05", "2025年3月5日", "March 5, 2025", date(2025, 3, 5)):
        search = parse(Search, since=day, until=day)
        assert (search.since[0].isoformat(), search.until[0].isoformat()[11:]) == (
            "2025-03-05T00:00:00+00:00",
            "23:59:59+00:00",
        )
    assert parse(Search, until="2025-03-05T00:00:00Z").until[0].hour == 0
    with pytest.raises(BadQuery, match="no parameter 'language'"):
        parse(Search, language="en")


def reported(*articles):
    """An event of (hour, publisher, whether it is a reprint)."""
    members = [
        Member(hour * 3600, f"a{n}", n, publisher, "a0" if is_reprint else "")
        for n, (hour, publisher, is_reprint) in enumerate(articles)
    ]
    sources = len({member.publisher for member in members})
    return Event("event-1", len(members), 0, 0, sorted(members), None, Reason(), source_count=sources)


def test_trending_is_growth_in_publishers_and_not_in_copies():
    three = heat_of([reported((0, "a", 0), (0, "b", 0), (0, "c", 0))])
    one = heat_of([reported((0, "a", 0))])
    assert heat_of([reported(*((hour, "a", 0) for hour in range(30)))]) == one
    assert heat_of([reported((0, "a", 0))] * 30) == one
    assert one < heat_of([reported((0, "a", 0), *((0, f"site {n}", 1) for n in range(30)))]) < three
    last_week = heat_of([reported(*((-7 * 24, f"paper {n}", 0) for n in range(100)))])
    assert last_week < one < heat_of([reported((6, "a", 0))]) < three


@pytest.mark.parametrize("kind", ["story", "event", "article"])
def test_an_export_by_relevance_ranks_once(store, fast, news, monkeypatch, kind):
    fast.engine(store).apply(news)
    reader, search, rankings = Reader(store), Search(q="dam OR lang:en", sort="relevance"), []
    whole = {"story": reader.find_stories, "event": reader.find_events, "article": reader.find_articles}[
        kind
    ](search)
    best = Matches.best
    monkeypatch.setattr(Matches, "best", lambda *given: rankings.append(1) or best(*given))
    monkeypatch.setattr(hits, "_READ_AT_ONCE", 2)
    assert list(reader.every(kind, search)) == whole.items and len(whole.items) > 2 and len(rankings) == 1
