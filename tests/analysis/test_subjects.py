"""Entities' identities, places and categories, as they are read from a stored entry. The news is invented."""

import random
import re

import numpy as np
import pytest
from msgspec.structs import replace

from storyforest.analysis.aliases import forms_in
from storyforest.analysis.categories import categories_meant, categories_of, category_keys
from storyforest.analysis.entity_names import ORGANISATIONS, PEOPLE
from storyforest.analysis.gazetteer import gazetteer
from storyforest.analysis.identities import entities_meant, entity_keys, identify
from storyforest.analysis.places import place_keys, places_meant, scene_of
from storyforest.analysis.spellings import spelling
from storyforest.domain.analysis import Account
from storyforest.engine.pipeline import Pipeline
from storyforest.training.indexed_articles import indexed_articles_of
from storyforest.training.place_names import REGIONS
from storyforest_models.category_names import CATEGORIES
from storyforest_models.subjects import MEDIA_TOPICS, SUBJECTS, Evidence
from storyforest_models.subjects.recipe import fit_subjects
from storyforest_models.thresholds import FLOOR, threshold_for
from tests.news import received

FAST = Pipeline(profile="fast")


def indexed(title, text="", pipeline=FAST, **changes):
    return replace(
        indexed_articles_of([received({"id": "a", "title": title, "text": text})], pipeline)[0], **changes
    )


def ids(*actors, category="politics"):
    account = Account(category, None, [], None, None, {})
    return entity_keys(indexed("News", actors=list(actors), account=account))


@pytest.mark.parametrize(
    "names",
    [
        (
            "Obama",
            "President Obama",
            "Barack Obama",
            "Obama's",
            "奥巴马",
            "歐巴馬",
            "美国总统奥巴马",
            "barack-obama",
        ),
        ("Ines Maro", "Mayor Inés Maro", "INES MARO", "ines-maro"),
        ("Kestrel Motors", "Kestrel Motors Inc.", "the Kestrel Motors Co"),
        ("云岚电池有限公司", "云岚电池股份有限公司"),
    ],
)
def test_the_forms_of_one_name_have_one_identity(names):
    assert len({identify(name).id for name in names}) == 1


def test_namesakes_stay_apart_and_a_name_that_fits_many_has_no_identity():
    assert ids("john smith", "mary smith") == ["john-smith", "mary-smith"]
    assert ids("smith", "mr okafor", "okafor", "finance ministry", "李某", "外交部", "japan") == []
    assert ids("smith", category="business") == []
    assert ids("voltara", category="business") == ids("voltara inc") == ["voltara"]
    assert ids("malia obama", "obama") == ["malia-obama"]
    assert "donald-trump" not in ids("trump corp", "donald trump jr.", "mrs trump")


def test_a_listed_name_is_found_in_a_headline_unless_it_is_a_plain_word():
    assert entity_keys(indexed("奥巴马会见普京", actors=[])) == ["barack-obama", "vladimir-putin"]
    assert entity_keys(indexed("Apple Prices Trump Fears", actors=[], places=[])) == []


def test_no_listed_name_belongs_to_two_and_every_region_is_found_in_geonames():
    for names in forms_in(f"{PEOPLE},{ORGANISATIONS}"):
        assert {identify(name).name for name in names} == {names[0]}
    for country, table in REGIONS.items():
        for name, *_ in forms_in(table):
            assert any(
                (it.kind, it.country) == ("region", country) for it in gazetteer().named[spelling(name)]
            )


def test_any_names_give_keys_that_fit_in_a_url_and_lead_back_to_themselves():
    rng = random.Random(0)
    parts = [
        "the",
        "of",
        "Mr",
        "Inc",
        "Co",
        "Smith",
        "Maro",
        "Paris",
        "Texas",
        "'s",
        "/",
        "?",
        "#",
        "%",
        ".",
        "-",
        "·",
        "王",
        "总统",
        "公司",
        "市",
        "长沙",
        "é",
        "ß",
        "İ",
        "7",
    ]
    plain = indexed("News")
    for _ in range(1000):
        names = [rng.choice(" -").join(rng.choices(parts, k=rng.randrange(5))) for _ in range(3)]
        folded = [name.casefold() for name in names]
        odd = replace(plain, title=names[0], actors=folded, places=folded)
        for id in entity_keys(odd):
            assert re.fullmatch(r"[\w-]+", id)
            assert id in entities_meant(id)
        for key in place_keys(odd):
            assert key in places_meant(key)


def test_every_place_is_meant_by_its_own_key():
    keys = sorted({place.key for places in gazetteer().named.values() for place in places})
    for key in random.Random(0).sample(keys, 3000):
        assert key in places_meant(key)


@pytest.mark.parametrize(
    ("title", "text", "keys"),
    [
        ("Fire in Osaka kills two", "A fire in Osaka killed two people.", ["Osaka, Japan", "Japan"]),
        ("大阪发生火灾 两人死亡", "日本大阪市一栋大楼发生火灾。", ["Osaka, Japan", "Japan"]),
        (
            "Man shot in Paris, Texas",
            "A man was shot in Paris, Texas, on Monday, police said.",
            ["Paris, Texas, United States", "Texas, United States", "United States"],
        ),
        ("Profits Soar To New Heights At Chip Maker", "", []),
    ],
)
def test_a_place_is_resolved_with_all_that_encloses_it(title, text, keys):
    article = indexed(title, text)
    assert sorted(place_keys(article)) == sorted(keys)
    scene = scene_of([article])
    assert [place.key for place in (scene.lineage if scene else ())] == keys


def test_a_filter_means_every_place_of_a_name_unless_it_says_which():
    assert places_meant("日本") == places_meant("japan") == ["Japan"]
    assert {"Paris, France", "Paris, Texas, United States"} <= set(places_meant("Paris"))
    assert places_meant("paris, TX") == ["Paris, Texas, United States"]
    assert places_meant("Georgia") == ["Georgia"]


def test_one_report_among_many_does_not_place_their_event():
    placed, unplaced = indexed("Fire in Osaka kills two"), indexed("Two die in warehouse blaze")
    assert scene_of([placed, unplaced]).name == "Osaka"
    assert scene_of([placed, *[unplaced] * 7]) is None


def test_categories_are_shown_when_sure_and_users_own_are_kept(pipeline):
    encoder = pipeline.models.background.encoder
    car = indexed("Driverless car completes its first trip across the city", pipeline=pipeline)
    quake = indexed("Strong earthquake shakes the coast, toppling houses", pipeline=pipeline)
    vote = indexed("Voters go to the polls in general election", pipeline=pipeline)
    probe = indexed("Space probe sends back its first images of Saturn's moon", pipeline=pipeline)
    assert categories_of([car], encoder)[0] in ("science", "")
    assert categories_of([probe], encoder) == ("science", "science and technology")
    assert category_keys(quake, encoder) == ["earthquake", MEDIA_TOPICS["03000000"]]
    assert categories_of([car, quake, vote], encoder) == ("", "")
    assert categories_of([quake], "another encoder") == (quake.account.category, "")
    own = replace(car, account=Account("Motoring", None, [], None, None, {}))
    assert categories_of([own], encoder)[0] == "Motoring" and "Motoring" in categories_meant("Motoring")


def test_each_category_and_media_topic_has_a_subject_and_can_be_asked_for():
    categories, topics = map(set, zip(*SUBJECTS.values(), strict=True))
    assert (categories, topics, len(topics)) == (set(CATEGORIES), set(MEDIA_TOPICS.values()), 17)
    for value in ("Conflict, War and Peace", "conflict", "medtop:16000000"):
        assert "conflict, war and peace" in categories_meant(value)
    assert categories_meant("politics") == ["politics"]


def test_the_recipe_learns_subjects_from_terms_and_a_threshold_keeps_its_precision():
    examples = [
        Evidence(np.zeros(2), np.array([term], np.uint32), np.ones(1)) for term in range(len(SUBJECTS))
    ]
    model = fit_subjects(examples * 3, [*SUBJECTS] * 3, [1.0] * 3 * len(SUBJECTS), "encoder")
    assert [model.verdict(model.chances(it)) for it in examples] == list(SUBJECTS.values())
    confidence = np.array([0.9, 0.8, 0.7, 0.6])
    assert threshold_for(confidence, np.array([1, 1, 0, 0]), 0.9) == 0.8
    assert threshold_for(confidence / 2, np.ones(4), 0.9) == FLOOR
