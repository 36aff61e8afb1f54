"""What an article is filtered and counted by, and what a user's value for each filter means."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from math import isfinite

from storyforest.analysis.categories import categories_meant, category_keys
from storyforest.analysis.identities import entities_meant, entity_keys
from storyforest.analysis.places import place_keys, places_meant
from storyforest.domain.article import Article
from storyforest.domain.own_fields import text_of
from storyforest.domain.publisher_names import origin_of
from storyforest.domain.records import IndexedArticle
from storyforest.store.tables import Tables

# Fields of the index that hold whole values. A publisher is found by `publisher`, and counted by `source`.
FACETS = ("source", "publisher", "lang", "category", "entity", "place")
# The taggers miss many names. So these filters also hold if the name's words are in one of these fields.
NAMED_IN = {"entity": ("actors", "title", "keywords"), "place": ("places", "title", "keywords")}


def facets_of(article: Article, indexed: IndexedArticle, encoder: str) -> dict[str, list[str]]:
    publisher = indexed.member.publisher
    # "Breitbart News" at breitbart.com is the publisher "Breitbart", and is found by either name.
    written = {origin_of(article.source)[0].key} - {origin_of(article.source, article.url)[0].key}
    return {
        "source": [publisher] if publisher else [],
        "publisher": sorted({publisher, *written} - {""}),
        "lang": [indexed.lang],
        "category": category_keys(indexed, encoder),
        "entity": entity_keys(indexed),
        "place": place_keys(indexed),
    }


def names_of(indexed: IndexedArticle) -> dict[str, list[str]]:
    account = indexed.account
    return {
        "actors": [*indexed.actors, *account.participants],
        "places": [*indexed.places, account.place or ""],
    }


def values_meant(name: str, value: str, tables: Tables) -> tuple[str, list[str]]:
    """The field that a filter reads, and the values there that meet it."""
    match name:
        case "source":
            return "publisher", [tables.rules.key_meant(value)]
        case "lang":
            return name, [re.split("[-_]", value.lower())[0]]
    meant = {"category": categories_meant, "entity": entities_meant, "place": places_meant}
    return name, meant[name](value)


def pairs_meant(asked: Iterable[str], known: Callable[[str], list[str]]) -> Iterable[list[str]]:
    """For each own field that a filter names, the NAME=VALUE that meet it.

    `known` gives the pairs of the index that start with a prefix, from which a range chooses.
    """
    meant: defaultdict[str, list[str]] = defaultdict(list)
    for pair in asked:
        name, _, value = pair.partition("=")
        meant[name].append(pair)
        if (number := _number(value)) is not None and isfinite(number) and "." in value:
            meant[name].append(f"{name}={text_of(number)}")
        start, dots, end = value.partition("..")
        least, most = _number(start or "-inf"), _number(end or "inf")
        if dots and least is not None and most is not None:
            numbers = ((it, _number(it.partition("=")[2])) for it in known(f"{name}="))
            meant[name] += [it for it, number in numbers if number is not None and least <= number <= most]
    return meant.values()


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
