"""After a drop or a purge, no text is left: not in the files, nor in any value once it is decoded."""

import json
import re
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest
import redis
import tantivy

import storyforest
from storyforest.domain.errors import NotFound, StaleWriter
from storyforest.domain.messages import MetaChanged
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.rejections import Kept, keep_rejections, kept_in
from storyforest.engine.stores import open_store, with_index
from storyforest.shells import removals
from storyforest.shells.alerts.saved_searches import NewSearch, SavedSearches
from storyforest.store.contract import ChangesExpired
from storyforest.store.forest_notes import prefix_of
from storyforest.store.integrity import check
from storyforest.store.tables import Tables
from storyforest.views.briefing.compilation import briefing_of
from storyforest.views.briefing.period import Period
from storyforest.views.changes import Following, read_changes
from storyforest.views.reader import Reader
from tests import services
from tests.commands import command, invoke
from tests.news import DAM, TALKS, VOTE, analyse, feed
from tests.serving import serving
from tests.stores import contents, opened

SOURCE = "Courier"


@pytest.fixture(params=["sqlite", "redis"])
def home(request, tmp_path):
    """A store's location, and the folder of its files. Redis has a snapshot too, and compresses nothing."""
    if request.param == "sqlite":
        (folder := tmp_path / "store").mkdir()
        yield str(folder / "news.db"), folder
    else:
        request.getfixturevalue("redis_installed")
        with services.redis_process(None, "--save", "3600 1", "--rdbcompression", "no") as server:
            yield server.address, server.folder


@pytest.fixture
def desk(home, tmp_path, fast, fast_sample):
    """The forest `default` with the sample and its index, beside another. It stays open, as in a server."""
    with closing(with_index(open_store(home[0], "default"), tmp_path / "index")) as store:
        feed(fast.engine(store), fast_sample, 20)
        fast.engine(store.of("other")).apply(analyse(fast, [TALKS | {"source": SOURCE}]))
        for forest in (store, store.of("other")):
            assert Reader(forest).stories("the OR talks")
        if "://" in home[0]:
            with redis.Redis.from_url(home[0]) as client:
                client.save()
        yield store


def written(messages):
    return " ".join(f"{it.body.article.title} {it.body.article.text}" for it in messages)


def marks_of(gone, kept):
    """The headlines that go, and the long words that no other article, nor the store's layout, has."""
    words = set(re.findall(r"[a-z]{8,}", written(gone).lower()))
    rest = f"{written(kept)} {TALKS}".lower()
    layout = " ".join(path.read_text() for path in Path(storyforest.__file__).parent.glob("[ds][ot]*/*.py"))
    return {it.body.article.title.lower() for it in gone} | {
        it for it in words if it[:6] not in rest + layout
    }


def left_in(data, marks):
    data = data.lower()
    return {mark for mark in marks if mark.encode() in data}


def in_files(folder):
    return b" ".join(
        path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".log"
    )


def decoded(store):
    """Every forest's records, index rows and log, and the notes."""
    parts = list(store.notes("").values())
    for forest in map(store.of, store.forests()):
        for table in Tables(forest).every_table():
            parts += [repr(record).encode() for record in table.all_stored()]
        _, rows, log, *_ = contents(forest)
        parts += [repr(rows).encode(), *(change.body for change in log)]
    return b" ".join(parts)


def in_indexes(folder):
    """All the words that their files hold, even those of documents that are only marked as deleted."""
    searchers = [tantivy.Index.open(str(path.parent)).searcher() for path in folder.rglob("meta.json")]
    fields = ("title_forms", "text_forms", "keywords_forms", "meta")
    return " ".join(
        term for it in searchers for name in fields for term, _ in it.terms_with_prefix(name, "")
    ).encode()


def traces(store, home, tmp_path, marks, backup):
    invoke("backup", tmp_path / backup, "--store", home[0])
    with opened(tmp_path / backup) as saved:
        places = {
            "files": in_files(home[1]),
            "values": decoded(store),
            "index": in_indexes(tmp_path / "index"),
            "backup": (tmp_path / backup).read_bytes() + decoded(saved),
        }
    return {place: found for place, data in places.items() if (found := left_in(data, marks))}


def parted(messages):
    gone = [it for it in messages if it.body.article.source == "courier.example"]
    return gone, [it for it in messages if it not in gone]


def test_a_purge_shows_what_would_go_and_then_leaves_no_text(desk, home, tmp_path, fast, fast_sample):
    gone, kept = parted(fast_sample)
    title = gone[0].body.article.title
    fast.engine(desk).change_meta([MetaChanged.of("default", gone[0].id, {"quote": title})])
    rejected = [(SOURCE.lower(), title), ("", f"{SOURCE}: {title}"), ("gazette", "{"), ("", "[")]
    now = datetime.now(UTC)
    keep_rejections(
        desk, [(Kept("default", now, "body", "bad", publisher=by), it.encode()) for by, it in rejected]
    )
    marks, before, other = marks_of(gone, kept), contents(desk), contents(desk.of("other"))
    arguments = [
        "purge",
        "--source",
        "www.courier.example",
        "--store",
        home[0],
        "--index",
        tmp_path / "index",
    ]

    plan = json.loads(command(*arguments, "--json"))
    assert (plan["articles"], plan["rejections"], plan["also_in"]) == (len(gone), 2, ["other"])
    assert contents(desk) == before and len(traces(desk, home, tmp_path, marks, "before.db")) == 4

    counts = [
        (it["events"], it["stories"]) for it in json.loads(command("forests", "--store", home[0], "--json"))
    ]
    done = invoke(*arguments, "--yes")
    assert f"articles: {len(gone)}" in done.stdout and "warning" not in done.stderr
    assert not traces(desk, home, tmp_path, marks, "after.db")
    assert {it.id for it in Reader(desk).all_articles()} == {it.id for it in kept} and len(kept_in(desk)) == 2
    assert contents(desk.of("other")) == other and not list(check(desk))
    after = json.loads(command("forests", "--store", home[0], "--json"))[0]
    assert counts[0] == (after["events"] + plan["events"], after["stories"] + plan["stories"])

    assert fast.engine(desk).apply(gone).new == 0 and after["blocked"] == [plan["publisher"]]
    assert "articles: 0" in command(*arguments, "--yes")
    command(*arguments, "--unblock")
    assert fast.engine(desk).apply(gone).new == len(gone)


def test_a_drop_shows_what_would_go_and_then_leaves_no_text(desk, home, tmp_path, fast, fast_sample):
    owner = fast.engine(desk)
    owner.claim()
    desk.put_note(prefix_of(desk, "search") + "mine", fast_sample[0].body.article.title.encode())
    before, other = contents(desk), contents(desk.of("other"))
    stories = {story.id for story in Reader(desk).stories()}
    arguments = ["drop", "--store", home[0], "--index", tmp_path / "index"]
    invoke(*arguments, "--yes", status=2, env={"STORYFOREST_FOREST": "default"})
    invoke(*arguments, "--yes", "--forest", "misspelt", status=1)
    plan = invoke(*arguments, "--forest", "default", env={"STORYFOREST_YES": "1"})
    assert f"articles: {len(fast_sample)}" in plan.stdout and contents(desk) == before

    command(*arguments, "--forest", "default", "--yes")
    assert not traces(desk, home, tmp_path, marks_of(fast_sample, []), "after.db")
    assert contents(desk.of("other")) == other and Reader(desk.of("other")).stories("talks")
    assert not Reader(desk).stories("dam") and desk.forests() == ["other"] and not desk.warnings()

    with pytest.raises(StaleWriter):
        owner.apply(fast_sample[:1])
    owner.claim()  # As its worker does.
    assert owner.apply(fast_sample[:1]).new == 1 and not list(check(desk))
    (story,) = Reader(desk).stories()
    assert story.id not in stories


def test_no_cursor_or_id_of_a_dropped_forest_fits_the_next_of_its_name(store, fast, fast_sample):
    feed(fast.engine(store), fast_sample[:4])
    cursor, ids = (
        store.head().seq,
        {it.id for tree in Reader(store).all_trees() for it in (tree, *tree.events)},
    )
    briefed = briefing_of(Reader(store), Period()).next_cursor
    for _ in range(2):
        removals.drop(store, yes=True)
    assert not store.forests() and not store.log(Tables(store).state.relayed, 1)
    feed(fast.engine(store), fast_sample[:12], 2)
    with pytest.raises(ChangesExpired):
        read_changes(store, Following(), cursor, 100)
    with pytest.raises(ChangesExpired):
        briefing_of(Reader(store), Period(cursor=briefed))
    updates = read_changes(store, Following(), 0, 1000).items
    assert len({id for it in updates for id in it.articles}) == 12 and not list(check(store))
    assert ids.isdisjoint(id for it in updates for id in (it.story, it.event))


def test_a_forest_that_has_only_saved_searches_can_be_dropped(store):
    SavedSearches(store).save(NewSearch(name="dams", q="dam"))
    assert removals.drop(store, yes=False).saved_searches == 1
    assert removals.drop(store, yes=True).done and not SavedSearches(store).all()


def test_a_purge_leaves_no_quote_in_the_summaries_that_stay(store, pipeline, sample):
    feed(engine := pipeline.engine(store), sample)
    pipeline.enrich(engine)
    gone, kept = parted(sample)
    events = [it for tree in Reader(store).all_trees() for it in tree.events if it.source_count > 1]
    quotes = {it.text.lower() for event in events for it in event.summary if it.source == "courier.example"}
    removals.purge(store, SOURCE, True, lambda: engine)
    assert quotes and not left_in(decoded(store), marks_of(gone, kept) | quotes) and not list(check(store))


def test_a_running_server_carries_on_when_its_forest_is_dropped(tmp_path):
    path = tmp_path / "news.db"
    with (
        serving(path, pipeline=Pipeline(profile="fast")) as address,
        httpx.Client(base_url=address, timeout=60, verify=False) as client,
        storyforest.open(path) as forest,
    ):
        client.post("/v1/articles", json=DAM | {"source": "Gazette"})
        assert client.post("/v1/match", json=DAM | {"id": "x"}).json()["event"] == "event-1"
        assert client.get("/v1/articles?q=dam").json()["items"] and not forest.drop().done
        with pytest.raises(NotFound, match="no publisher 'Gazete'"):
            forest.purge("Gazete", yes=True)
        assert forest.drop(yes=True).articles == 1 and forest.forests() == []
        assert client.get("/v1/articles?q=dam").json()["items"] == []
        assert client.post("/v1/articles", json=VOTE).json()["items"][0]["event"] == "event-2"
        assert client.post("/v1/match", json=DAM).json()["event"] is None
        assert [it["id"] for it in client.get("/v1/articles").json()["items"]] == ["vote"]


def test_a_redis_that_forbids_rewriting_its_files_is_named(redis_installed):
    with (
        services.redis_process(None, "--rename-command", "BGREWRITEAOF", "") as server,
        opened(server.address) as store,
    ):
        (left,) = store.scrub()
    assert "append-only file still holds the text" in left
