"""With a handful of articles there is no context to lean on, and it is what every new user tries first."""

from storyforest.engine.engine import Engine
from tests.news import DAM, DAM_AGAIN, VOTE, analyse, feed, groups

# Invented news, all of one morning.
FIRE = DAM | {
    "id": "fire",
    "title": "Warehouse fire forces hundreds from homes in Port Ellery",
    "text": "A fire at a paint warehouse forced 600 people from their homes in Port Ellery early on Tuesday. "
    "Fire chief Owen Tarn said one worker was missing.",
}
QUAKE = DAM | {
    "id": "quake",
    "title": "青川县发生5.6级地震 3人受伤",
    "text": "据地震台网测定，3月5日8时15分青川县发生5.6级地震，震源深度10千米，已造成3人受伤。",
}
QUAKE_AGAIN = DAM | {
    "id": "quake-again",
    "title": "青川５．６級地震致３人受傷",
    "text": "青川縣３月５日早上發生５．６級地震，震源深度１０公里，當地政府表示有３人受傷。",
}


def test_two_disasters_alone_in_a_forest_stay_apart(store, pipeline):
    feed(Engine(store, pipeline.models), analyse(pipeline, [DAM, FIRE]))
    assert len(groups(store, "story")) == 2


def test_reports_find_each_other_among_a_few_in_both_languages(store, pipeline):
    feed(
        Engine(store, pipeline.models), analyse(pipeline, [DAM, VOTE, QUAKE, FIRE, QUAKE_AGAIN, DAM_AGAIN]), 1
    )
    expected = [{"dam", "dam-again"}, {"quake", "quake-again"}, {"vote"}, {"fire"}]
    assert groups(store) == groups(store, "story") == set(map(frozenset, expected))
