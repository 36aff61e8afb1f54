"""The places that an article may mean, and the features by which `places` judges each."""

import math
import re
import string
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from storyforest.analysis.gazetteer import Place, Standing, gazetteer
from storyforest.analysis.spellings import (
    beginnings,
    commonness,
    find_listed,
    is_chinese,
    ordinary_share,
    spelling,
    tokens_of,
)
from storyforest.domain.records import IndexedArticle
from storyforest_models.svm import Matrix

FEATURES = (
    # The place.
    *("country", "region", "county", "town", "unlisted", "population", "home"),
    # Its name.
    *("own", "alternate", "adjective", "ordinary", "short", "long", "chinese", "place_word", "first_choice"),
    "ambiguous",
    *("frequent", "strange_word"),
    # Where the name was found.
    *("tagged", "tagged_first", "in_tagged", "actor", "in_actor", "keyword", "in_account"),
    *("in_title", "title_first", "title_start", "after_in", "after_to", "before_comma", "beside_capital"),
    *("title_case", "before_role", "leading_keyword", "sources"),
    # The kind of news.
    *("calamity", "show_business", "business", "politics"),
    # The article's other places.
    *("parent_named", "country_named", "encloses", "compatriots", "foreigners", "alone", "rival_fits"),
    *("part_of_another", "ends_span", "starts_span"),
    *(
        "other_in_title",
        "foreigner_in_title",
        "foreigner_first",
        "foreigner_after_in",
        "siblings",
        "sources_behind",
    ),
)
MAX_NAMESAKES = 2  # Besides those in a region or a country that the article names.

_COLUMNS = {name: column for column, name in enumerate(FEATURES)}
_IN = frozenset(("in", "at", "near", "across", "outside", "在", "于", "抵", "访"))
_TO = frozenset(("to", "from", "with", "against", "and", "on", "for", "by", "对", "向", "与", "和", "驻"))
_ROLE = re.compile(
    r"前?(?:总统|总理|首相|[国政]|.?长|驻|公民|媒|官员|队|[男女]|警方)|(?:President|Prime|Foreign|Airlines?|Navy)"
)
_SOURCES = frozenset(("tagged", "in_tagged", "actor", "in_actor", "keyword", "in_account", "in_title"))
_KINDS_OF_NEWS = dict.fromkeys(
    ("attack", "earthquake", "fire", "flood", "weather", "accident"), "calamity"
) | {
    "entertainment": "show_business",
    "business": "business",
    "politics": "politics",
}
_ENDING = re.compile(r" (?:s|省|市|州|邦|province|state|region|city|prefecture)$")
_PLACE_WORD = re.compile(
    r"(?:[县区镇村乡市州省岛海洋山]|\b(?:county|district|province|region|state|island|sea|ocean|valley)s?)$"
)
_FOREIGN_SIGNS = {
    "in_title": "foreigner_in_title",
    "title_first": "foreigner_first",
    "after_in": "foreigner_after_in",
}

_UNLISTED: WeakValueDictionary[str, Place] = WeakValueDictionary()

Signs = dict[str, float]


class Clues(NamedTuple):
    """All that is read of an article, in a form that a cache can hold."""

    title: str
    places: tuple[str, ...]
    actors: tuple[str, ...]
    keywords: tuple[str, ...]
    argued_place: str | None
    category: str
    lang: str

    @classmethod
    def of(cls, indexed: IndexedArticle) -> "Clues":
        names = tuple(indexed.places), tuple(indexed.actors), tuple(indexed.keywords.values())
        return cls(indexed.title, *names, indexed.account.place, indexed.account.category, indexed.lang)


def candidates_of(article: Clues) -> tuple[list[Place], Matrix]:
    """The places that an article may mean, and a row of `FEATURES` for each."""
    names = _names_in(article)
    places = gazetteer()
    named = {name: places.named[name] for name in names if name in places.listed}
    # What each name would be by itself is the evidence for the others.
    likeliest = {name: next(iter(own)) for name, own in named.items()}
    found: dict[Place, Signs] = {}
    for name, signs in names.items():
        others = {place for other, place in likeliest.items() if other != name}
        options: dict[Place, Standing] = named.get(name) or {_unlisted(name): "own"}
        fitting = [place for place in options if place.within and not others.isdisjoint(place.lineage[1:])]
        fitting.sort(key=lambda place: place.within not in others)
        is_part = any(name in other for other in names if other != name)
        for place in dict.fromkeys([*list(options)[:MAX_NAMESAKES], *fitting[:MAX_NAMESAKES]]):
            own = found.setdefault(place, {})
            more = {
                options[place]: 1.0,
                "first_choice": place is likeliest.get(name),
                "ambiguous": len(options) > 1,
                "rival_fits": bool(fitting) and place is not fitting[0],
                "part_of_another": is_part,
            }
            own |= signs | _name_signs(name) | _present(more | _company(place, others - {place}))
    for own in found.values():
        own["sources"] = len(own.keys() & _SOURCES) / 3
    rivals = [(place, found[place]) for place in dict.fromkeys(likeliest.values())]
    rows = np.zeros((len(found), len(FEATURES)))
    for row, (place, own) in zip(rows, found.items(), strict=True):
        own |= {place.kind: 1, "population": math.log10(1 + place.population) / 4}
        own |= _rivalry(place, own, rivals)
        if kind_of_news := _KINDS_OF_NEWS.get(article.category):
            own[kind_of_news] = 1
        own["home"] = place.country == ("CN" if article.lang == "zh" else "US")
        row[[_COLUMNS[sign] for sign in own]] = list(own.values())
    return list(found), rows


@lru_cache(maxsize=50_000)
def listed_spelling(name: str) -> str:
    """As the gazetteer has it, if it does: "the Henan province" is "henan"."""
    spelt, listed = spelling(name), gazetteer().listed
    if " " not in spelt or spelt in listed:
        return spelt
    bare = spelt.removeprefix("the ")
    return short if bare not in listed and (short := _ENDING.sub("", bare)) in listed else bare


def unlisted_name(spelt: str) -> str:
    return spelt.replace(" ", "") if is_chinese(spelt) else string.capwords(spelt)


def _names_in(article: Clues) -> dict[str, Signs]:
    """The taggers miss many places, so the title, the other names and the keywords are searched too."""
    names: defaultdict[str, Signs] = defaultdict(dict)
    listed = gazetteer().listed
    for spans, kind in ((article.places, "tagged"), (article.actors, "actor")):
        for rank, span in enumerate(spans):
            whole, parts = _read_span(span)
            if whole in listed or (kind == "tagged" and len(whole) > 2 and not parts):
                names[whole] |= {kind: 1, "tagged_first": 1} if (kind, rank) == ("tagged", 0) else {kind: 1}
            for part in parts:
                names[part][f"in_{kind}"] = 1
                if whole.startswith(part) or whole.endswith(part):
                    names[part]["starts_span" if whole.startswith(part) else "ends_span"] = 1
    for rank, label in enumerate(article.keywords):
        if not label.islower() and ((whole := listed_spelling(label)) in listed or whole in names):
            names[whole] |= {"keyword": 1, "leading_keyword": 1} if rank < 5 else {"keyword": 1}
    if article.argued_place and (whole := listed_spelling(article.argued_place)) in names:
        names[whole]["in_account"] = 1
    _read_title(article.title, names)
    return names


@lru_cache(maxsize=50_000)
def _read_span(span: str) -> tuple[str, list[str]]:
    """Its spelling and, if that is not listed, the listed names in it. Short words are no state's letters."""
    places, whole = gazetteer(), listed_spelling(span)
    if whole in places.listed or " " not in whole:
        return whole, []
    parts = find_listed(tuple(whole.split()), places.listed, places.begun)
    return whole, [name for _, _, name in parts if len(name) > 3 or name in ("us", "uk") or is_chinese(name)]


def _read_title(title: str, names: defaultdict[str, Signs]) -> None:
    places, tokens = gazetteer(), tokens_of(title)
    found = [it for it in find_listed(tokens, places.listed, places.begun) if not tokens[it[0]].islower()]
    if unlisted := {name for name in names if name not in places.listed}:
        found = sorted([*found, *find_listed(tokens, unlisted, beginnings(unlisted))])
    is_title_case = bool(found) and sum(token[0].isupper() for token in tokens) > 0.6 * len(tokens)
    for rank, (start, end, name) in enumerate(found):
        if len(name) < 3 and (title.isupper() or not tokens[start].isupper()) and name not in ("us", "uk"):
            continue  # "In" and "Or" are no states.
        before, after = tokens[start - 1] if start else "", tokens[end] if end < len(tokens) else ""
        signs = {
            "in_title": True,
            "title_first": rank == 0,
            "title_start": start == 0,
            "after_in": before.lower() in _IN,
            "after_to": before.lower() in _TO,
            "before_comma": f"{tokens[end - 1]}," in title,
            "beside_capital": not is_title_case and (before[:1].isupper() or after[:1].isupper()),
            "before_role": _ROLE.match("".join(tokens[end : end + 3])),
            "title_case": is_title_case,
        }
        names[name] |= {sign: 1.0 for sign, holds in signs.items() if holds}


@lru_cache(maxsize=20_000)
def _name_signs(name: str) -> Signs:
    chinese = is_chinese(name)
    signs: Signs = {
        "ordinary": 0 if chinese else ordinary_share(name),
        "frequent": commonness(name),
        "strange_word": not chinese and " " not in name and commonness(name) < 0.1,
        "short": len(name) < (4 if chinese else 5),
        "long": name.count(" ") > (3 if chinese else 1),
        "chinese": chinese,
        "place_word": bool(_PLACE_WORD.search(name)),
    }
    return _present(signs)


def _present(signs: Signs) -> Signs:
    """A place may be found under several names, and a sign that one of them shows must stand."""
    return {sign: value for sign, value in signs.items() if value}


def _unlisted(name: str) -> Place:
    """One object for each name while anything holds it, since places are compared by identity."""
    return _UNLISTED.setdefault(name, Place(unlisted_name(name), "unlisted"))


def _rivalry(place: Place, own: Signs, rivals: list[tuple[Place, Signs]]) -> Signs:
    """What speaks for the article's other places. A tiny town's name is too often a plain word to count."""
    signs: Signs = {}
    for other, theirs in rivals:
        if other is place or other is place.within or other.within is place or other.population < 100_000:
            continue
        signs["sources_behind"] = max(signs.get("sources_behind", 0), theirs["sources"] - own["sources"])
        if other.within is place.within and place.within:
            signs["siblings"] = min(signs.get("siblings", 0) + 0.5, 1.5)
        if "in_title" in theirs:
            signs["other_in_title"] = 1
        if other.country != place.country:
            for sign, mine in _FOREIGN_SIGNS.items():
                if sign in theirs:
                    signs[mine] = 1
    return signs


def _company(place: Place, others: set[Place]) -> Signs:
    if not others:
        return {"alone": 1}
    countries, outermost = [other.country for other in others], place.lineage[-1]
    return {
        "parent_named": place.within in others,
        "country_named": outermost in others,
        "encloses": any(other.within is place or other.lineage[-1] is place for other in others),
        "compatriots": min(countries.count(place.country), 3) / 2,
        "foreigners": min(len(set(countries) - {place.country}), 4) / 2,
    }
