"""Entities, places and media topics through Python, the command and the API. The news is invented."""

import json
from contextlib import closing

import pytest
from msgspec.structs import replace

import storyforest
from storyforest.domain.errors import NotFound
from storyforest.engine.stores import open_store
from storyforest.store.contract import Commit
from storyforest.store.tables import Tables
from tests.commands import command

NEWS = [
    {"id": id, "title": title, "text": text, "published_at": f"2024-03-0{day}T10:00:00Z"}
    for id, day, title, text in (
        ("bill", 1, "Obama signs farm bill", "President Obama signed the farm bill on Friday."),
        ("speech", 3, "Speech on schools", "Barack Obama spoke about schools and teachers."),
        ("visit", 3, "奥巴马将出席峰会", "美国总统奥巴马将出席下周的峰会。"),
        ("garden", 4, "A garden opens", "Michelle Obama opened a vegetable garden."),
        ("fire", 5, "Fire in Osaka kills two", "A fire destroyed a warehouse in Osaka, firefighters said."),
        ("shooting", 6, "Man shot in Houston", "A man was shot dead in Houston on Monday, police said."),
    )
]


@pytest.fixture
def forest(tmp_path):
    with storyforest.open(tmp_path / "news.db", profile="fast") as forest:
        forest.add(NEWS)
        yield forest


def found(forest, **filters):
    return sorted(article.id for article in forest.articles(**filters))


def test_an_entity_has_its_names_and_timeline_and_is_completed_in_either_script(forest, tmp_path):
    obama = forest.entity("barack-obama")
    assert (obama.name, obama.type, obama.article_count) == ("Barack Obama", "person", 3)
    assert sorted(obama.names) == ["Barack Obama", "Obama", "奥巴马"]
    assert [(day.key, day.articles) for day in obama.timeline] == [("2024-03-01", 1), ("2024-03-03", 2)]
    assert forest.entity("President Obama") == obama
    assert [it.id for it in forest.entities("oba")] == ["barack-obama", "michelle-obama"]
    assert [it.id for it in forest.entities("奥巴", limit=1)] == ["barack-obama"]
    assert forest.entities("bama") == forest.entities("?") == []
    assert (
        found(forest, entity="barack-obama") == found(forest, entity="奥巴马") == ["bill", "speech", "visit"]
    )
    assert forest.counts(by="entity")[0].key == forest.entities()[0].id == "barack-obama"
    printed = json.loads(command("entities", "michelle", "--json", "--store", tmp_path / "news.db"))
    assert printed == [
        {"id": "michelle-obama", "name": "Michelle Obama", "type": "person", "article_count": 1}
    ]


def test_an_entity_goes_with_its_last_article(forest):
    assert forest.entity("michelle-obama").article_count == 1
    forest.add({"id": "garden", "withdrawn": True})
    assert forest.entities("michelle") == []
    with pytest.raises(NotFound, match="no entity"):
        forest.entity("michelle-obama")


def test_a_place_is_found_by_what_encloses_it_and_a_frame_has_its_coordinates(forest):
    assert found(forest, place="Japan") == found(forest, place="大阪") == ["fire"]
    assert found(forest, place="Texas") == ["shooting"]
    frame = forest.article("fire").frame
    assert (frame.place, frame.country, round(frame.latitude), round(frame.longitude)) == (
        "Osaka",
        "JP",
        35,
        136,
    )
    assert (frame.category, frame.media_topic) == ("fire", "disaster, accident and emergency incident")
    assert [it.media_topic for it in forest.stories(category="disaster")] == [frame.media_topic]
    for by in ("place", "category"):
        for count in forest.counts(by=by):
            assert len(found(forest, **{by: count.key})) >= count.articles


def test_reanalysis_gives_an_older_event_its_new_fields(forest, tmp_path):
    event = forest.event(forest.article("fire").event)
    with closing(open_store(str(tmp_path / "news.db"), "default")) as store:
        tables = Tables(store)
        stored = tables.events[event.id]
        tables.events.put(
            event.id, replace(stored, frame=replace(stored.frame, media_topic="", country=None))
        )
        store.commit(Commit(store.head(), tables.drain()))
    assert forest.event(event.id).frame.country is None
    command("reanalyse", "--store", tmp_path / "news.db")
    assert forest.event(event.id).frame == event.frame
