import csv
from datetime import timedelta
from itertools import permutations
from random import Random

import pytest

import storyforest
from storyforest.domain.errors import BadArticle
from storyforest.domain.messages import MetaChanged
from storyforest.store.integrity import check
from storyforest.views.filters import BadQuery
from storyforest.views.reader import Reader
from tests.engine.test_following import Mirror
from tests.news import DAM, NOW, TALKS, VOTE, analyse

ROWS = [
    DAM | {"client": "acme", "reach": "1200", "scores": {"tone": -0.5}},
    VOTE | {"client": ["acme", "zenith"], "reach": 50.0, "note": "=SUM(A1)", "a,b;c": True},
    TALKS,
]


@pytest.fixture
def forest():
    with storyforest.open(":memory:", profile="fast") as opened:
        yield opened


@pytest.fixture
def tagged(forest, fast):
    fast.engine(forest._store).apply(analyse(fast, ROWS))
    return forest


def ids(forest, **meta):
    return {article.id for article in forest.articles(meta=meta)}


def counts(forest, name, **search):
    return [(it.key, it.articles) for it in forest.counts(by=f"meta.{name}", **search)]


def change(id, seconds=0, **fields):
    body = {"metadata": fields, "sent_at": NOW + timedelta(seconds=seconds)}
    return MetaChanged(forest="default", id=id, body=body)


def test_own_fields_filter_and_are_counted(tagged):
    assert ids(tagged, client="acme") == ids(tagged, client=["zenith", "acme"]) == {"dam", "vote"}
    assert (
        ids(tagged, client="acme", reach=50)
        == ids(tagged, reach="50.0")
        == ids(tagged, reach="..50")
        == {"vote"}
    )
    assert ids(tagged, reach="1000..") == ids(tagged, scores={"tone": "-1..0"}) == {"dam"}
    assert not ids(tagged, client="acm") | ids(tagged, absent="..") | ids(tagged, client="1..2")
    assert counts(tagged, "client") == [("acme", 2), ("zenith", 1)]
    assert counts(tagged, "client", query="dam") == [("acme", 1)] and not counts(tagged, "absent")
    for search in (
        {"meta": "client"},
        {"meta": {"": 1}},
        {"meta": {"a": [{}]}},
        {"by": "meta."},
        {"by": "x"},
    ):
        with pytest.raises(BadQuery):
            tagged.counts(**search)


def test_a_change_is_searched_and_counted_at_once_and_bad_ones_cost_no_other(tagged):
    assert counts(tagged, "client")
    bad = {"vote": {"x": "y" * 201}, "absent": {"a": 1}, "": {"a": 1}, 7: {"a=b": 1}, 8: {"a": float("nan")}}
    done = tagged.set_meta({"dam": {"client": None, "reach": 7}, "talks": {"client": "zenith"}} | bad)
    assert done.updated == 2 and done.failed.keys() == set(map(str, bad))
    assert tagged.article("dam").metadata == {"reach": 7, "scores": {"tone": -0.5}}
    assert counts(tagged, "client") == [("zenith", 2), ("acme", 1)]


def test_they_are_columns_that_no_spreadsheet_runs(tagged):
    text = "".join(tagged.export("articles", "csv")).removeprefix("\ufeff")
    rows = {row["id"]: row for row in csv.DictReader(text.splitlines())}
    own = {
        name: [rows[id][name] for id in ("dam", "vote")] for name in rows["dam"] if name.startswith("meta.")
    }
    assert own == {
        "meta.a,b c": ["", "true"],
        "meta.client": ["acme", "acme, zenith"],
        "meta.note": ["", "'=SUM(A1)"],
        "meta.reach": ["1200", "50.0"],
        "meta.scores.tone": ["-0.5", ""],
    }


def test_a_change_outlives_replays_and_later_versions_but_not_a_withdrawal(store, fast):
    engine, reader = fast.engine(store), Reader(store)
    engine.apply(first := analyse(fast, ROWS[:1]))
    placed = store.get("entry", ["dam"])
    assert engine.change_meta([change("dam", client="zenith")]) == ["updated"]
    assert engine.apply(first).known == 1 and store.get("entry", ["dam"]) == placed
    engine.apply(analyse(fast, [ROWS[0] | {"reach": 5, "title": "Harrow dam fails"}], NOW + timedelta(1)))
    assert [reader.article("dam").metadata[name] for name in ("client", "reach")] == ["zenith", 5]
    (refusal,) = engine.change_meta([change("dam", **{f"f{number}": 1 for number in range(100)})])
    assert isinstance(refusal, BadArticle) and not list(check(store))
    engine.apply(analyse(fast, [{"id": "dam", "withdrawn": True}], NOW + timedelta(2)))
    engine.apply(analyse(fast, [ROWS[0] | {"updated_at": NOW + timedelta(3)}], NOW + timedelta(3)))
    assert reader.article("dam").metadata["client"] == "acme"


def test_changes_come_to_the_same_in_any_order(store, fast):
    changes = [(1, {"a": 1, "b": 1}), (2, {"a": None}), (3, {"b": 2}), (3, {"b": 3})]
    for number, order in enumerate(permutations(changes)):
        engine = fast.engine(store)
        engine.apply(analyse(fast, [TALKS | {"id": f"a{number}"}]))
        engine.change_meta([change(f"a{number}", at, **fields) for at, fields in (*order, order[0])])
        assert Reader(store).article(f"a{number}").metadata == {"b": 3}


def test_a_filtered_feed_follows_the_changes(store, fast, news):
    engine, chance = fast.engine(store), Random(3)
    engine.apply(news[:15])
    live, slow = (Mirror(store, meta={"client": "acme"}) for _ in range(2))
    for turn in range(12):
        some = chance.sample(news[: 15 + turn], 3)
        engine.change_meta(
            [change(it.id, turn, client=chance.choice(["acme", "zenith", None])) for it in some]
        )
        engine.apply([news[15 + turn]])
        live.catch_up()
        live.assert_equals_the_store()
    slow.catch_up()
    slow.assert_equals_the_store()
    assert slow.stories
