"""The places that an article names, and the one where an event happened."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

from storyforest.analysis.gazetteer import Place, gazetteer
from storyforest.analysis.place_candidates import (
    FEATURES,
    Clues,
    candidates_of,
    listed_spelling,
    unlisted_name,
)
from storyforest.domain.records import IndexedArticle
from storyforest_models.places import MODEL, NAMED, SCENE, PlaceModel
from storyforest_models.weights import find_weights

# Articles that name no place do not vote, but a few among many are not taken to speak for all.
QUORUM = 1 / 3


def places_of(indexed: IndexedArticle) -> list[Place]:
    """The places that an article surely names, each followed by those that enclose it."""
    return list(_named(Clues.of(indexed)))


def place_keys(indexed: IndexedArticle) -> list[str]:
    """The places that an article is found and counted by."""
    return list(dict.fromkeys(place.key for place in places_of(indexed)))


def places_meant(value: str) -> list[str]:
    """The keys that a filter's value stands for: every place of that name, unless it says which.

    "Paris, Texas" says which, and so does a country's own name, though a state or a town has it too.
    """
    named = gazetteer().named
    name, *around = [listed_spelling(part) for part in value.split(",")]
    if whole := named.get(listed_spelling(value)):
        places = list(whole)
    else:
        places = [
            place
            for place in named.get(name, ())
            if all(not named.get(it, {}).keys().isdisjoint(place.lineage[1:]) for it in around)
        ]
    keys = list(dict.fromkeys(place.key for place in places))
    return [value] if value in keys else keys or [unlisted_name(listed_spelling(value))]


def scene_of(indexed_articles: Sequence[IndexedArticle]) -> Place | None:
    """Where the articles' news happened: the smallest place that the model is sure of."""
    votes = [vote for indexed in indexed_articles if (vote := _named(Clues.of(indexed)))]
    sums: defaultdict[Place, float] = defaultdict(float)
    for vote in votes:
        for place, chance in vote.items():
            sums[place] += chance
    needed = _model().threshold(SCENE) * max(len(votes), QUORUM * len(indexed_articles))
    return _narrowest({place: total for place, total in sums.items() if total >= needed})


def named_in(article: Clues, model: PlaceModel) -> dict[Place, float]:
    """The places that an article names, each with the chance that its news happened there."""
    places, features = candidates_of(article)
    chances: dict[Place, float] = {}
    for place, (named, scene) in zip(places, model(features).tolist() if places else (), strict=True):
        for each in place.lineage if named >= model.threshold(NAMED) else ():
            chances[each] = max(chances.get(each, 0), scene)
    return chances


@lru_cache(maxsize=16_384)  # A growing event is described at each commit, and the search index asks again.
def _named(article: Clues) -> dict[Place, float]:
    return named_in(article, _model())


def _narrowest(chances: dict[Place, float]) -> Place | None:
    """The likeliest country, then its likeliest region, and so on. A place with coordinates comes first."""
    chosen = None
    while inside := [place for place in chances if place.within is chosen]:
        chosen = max(inside, key=lambda place: (place.kind != "unlisted", chances[place]))
    return chosen


@cache
def _model() -> PlaceModel:
    return PlaceModel.load(find_weights(MODEL, None), FEATURES)
