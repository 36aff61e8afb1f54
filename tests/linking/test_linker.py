"""Growing, merging and splitting, with the SVM's answers given by hand."""

import pytest
from msgspec import msgpack

from storyforest.domain.messages import Corrected
from storyforest.linking import candidates
from storyforest.linking import events as event_records
from tests.invariants import check_forest


def test_an_article_joins_the_event_that_is_accepted_or_starts_one(newsroom):
    newsroom.add(newsroom.write("a", 2) + newsroom.write("b") + newsroom.write("a"))
    assert newsroom.events() == {"event-1": "aaa", "event-2": "b"}


@pytest.mark.parametrize("size", [2, 100])
def test_an_event_that_grows_merges_with_a_neighbour_and_the_older_id_survives(newsroom, size):
    newsroom.add(newsroom.write("a", 3) + newsroom.write("b", size))
    newsroom.same = {"ab"}
    newsroom.add(newsroom.write("b", 8))
    assert newsroom.events() == {"event-1": "aaa" + "b" * (size + 8)}
    assert newsroom.reader.event("event-2").id == "event-1"
    check_forest(newsroom.store)


@pytest.mark.parametrize("size", [8, 256])
def test_an_event_that_has_doubled_splits_and_the_larger_part_keeps_the_id(newsroom, size):
    newsroom.same = {"ab"}
    small, large = size * 3 // 8, size * 5 // 8
    (first, *_) = newsroom.add(newsroom.write("a", small) + newsroom.write("b", large - 1))
    newsroom.add([first | {"id": "a-reprint"}])
    assert len(newsroom.events()) == 1
    newsroom.same = set()
    newsroom.add(newsroom.write("b"))
    assert newsroom.events() == {"event-1": "b" * large, "event-2": "a" * (small + 1)}
    check_forest(newsroom.store)


def test_a_small_event_is_looked_at_again_when_it_loses_an_article(newsroom):
    newsroom.same = {"ab"}
    _, bridge, *_ = newsroom.add(newsroom.write("a", 2) + newsroom.write("b", 2))
    newsroom.same = set()
    newsroom.add([{"id": bridge["id"], "withdrawn": True}])
    assert newsroom.events() == {"event-1": "bb", "event-2": "a"}


def test_an_event_that_an_editor_has_merged_never_splits(newsroom):
    newsroom.add(newsroom.write("a", 3) + newsroom.write("b", 4))
    merge = {"action": "merge_events", "event": "event-1", "other": "event-2"}
    newsroom.engine.correct(Corrected(forest="default", id="c", body=merge))
    newsroom.add(newsroom.write("b", 30))
    assert newsroom.events() == {"event-1": "aaa" + "b" * 34}


def test_a_large_event_is_found_by_every_publisher_and_headline_until_that_article_goes(newsroom):
    rows = newsroom.add(
        newsroom.write("a", 100) + newsroom.write("a", title="Quokka sighted", source="Bugle")
    )
    newsroom.add(newsroom.write("a", 20))
    reader = newsroom.reader
    (story,) = reader.stories("quokka", source="Bugle")
    assert (story.source_count, sum(story.volume), reader.event("event-1").source_count) == (121, 121, 121)
    newsroom.add([{"id": rows[-1]["id"], "withdrawn": True}])
    assert not reader.stories("quokka") and not reader.stories(source="Bugle")
    assert reader.stories()[0].source_count == len(newsroom.events()["event-1"]) == 120


def test_adding_an_article_reads_and_writes_no_more_in_a_large_event(newsroom, monkeypatch):
    def cost():
        """In bytes written and rows read, for three articles that come one by one."""
        store, written, read = newsroom.store, [], []
        with monkeypatch.context() as patch:
            commit, get, members = store.commit, store.get, store.members
            patch.setattr(store, "commit", lambda it: written.append(msgpack.encode(it)) or commit(it))
            patch.setattr(store, "get", lambda kind, keys: read.extend(keys) or get(kind, keys))
            patch.setattr(store, "members", lambda *where: read.extend(rows := members(*where)) or rows)
            for row in newsroom.write("a", 3):
                newsroom.add([row])
        return sum(map(len, written)), len(read)

    newsroom.add(newsroom.write("a", 600))
    written, read = cost()
    newsroom.add(newsroom.write("a", 1800))
    written_later, read_later = cost()
    assert written_later < 1.25 * written and read_later < 1.2 * read


def test_a_full_index_keeps_the_events_nearest_in_time(newsroom, monkeypatch):
    for module in (candidates, event_records):
        monkeypatch.setattr(module, "SEARCHED_EVENTS", 3)
    for day, letter in enumerate("abcdefghij", 1):
        newsroom.add(newsroom.write(letter, published_at=f"2025-12-{day:02}"))
    newsroom.add(newsroom.write("i", published_at="2025-12-10"))
    newsroom.add(newsroom.write("b", published_at="2025-12-02"))
    assert sorted(it for it in newsroom.events().values() if len(it) > 1) == ["bb", "ii"]


def test_each_way_into_an_event_has_its_sentence(newsroom):
    first, second, other = newsroom.add(newsroom.write("a", 2) + newsroom.write("b"))
    newsroom.same = {"ab"}
    newsroom.add([first | {"id": "a-reprint"}, *newsroom.write("a")])
    ids = first["id"], second["id"], other["id"], "a-reprint"
    reasons = [newsroom.reader.article(id).reason for id in ids]
    assert [reason.action for reason in reasons] == ["start", "join", "regroup", "reprint"]
    assert "90% likely" in reasons[1].sentence and reasons[1].shared_keywords[0] in reasons[1].sentence
    assert first["title"] in reasons[3].sentence


def test_the_fast_profile_compares_a_report_only_with_its_own_language(newsroom):
    spanish = {"title": "El ayuntamiento cierra dos bibliotecas en verano", "lang": "es"}
    newsroom.add(newsroom.write("a") + newsroom.write("a", **spanish))
    newsroom.add(newsroom.write("a", **spanish | {"title": "Cerrarán las dos bibliotecas del ayuntamiento"}))
    assert newsroom.events() == {"event-1": "a", "event-2": "aa"}
