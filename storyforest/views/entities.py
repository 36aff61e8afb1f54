"""The people and organisations that a forest's articles name. It imports Tantivy."""

from collections import Counter
from collections.abc import Iterable

from storyforest.analysis.identities import Entity, entities_meant, entities_of, id_of, listed_like
from storyforest.analysis.spellings import is_chinese, spelling
from storyforest.domain.errors import NotFound
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.filters import Completion, Counting, Filters
from storyforest.views.search.articles import counts_of
from storyforest.views.search.matches import MAX_BUCKETS, Matches
from storyforest.views.search.queries import among

# An entity's names are read from so many of its latest articles.
NAMING_ARTICLES, NAMING_ARTICLES_IN_A_LIST = 200, 5


def find_entities(store: Store, completion: Completion) -> list[schemas.EntitySummary]:
    """The entities with a name in which a word starts with `q`, the most often named first."""
    everything = Matches(store, "article", Filters())
    if completion.q:
        start = id_of(spelling(completion.q))
        sought = start if is_chinese(start) else f"-{start}"
        ids = {id for id in everything.known("entity") if sought in f"-{id}"} | listed_like(completion.q)
        ids = ids.union(entities_meant(completion.q)) if start else set()
        tally = everything.tally("entity", MAX_BUCKETS, among("entity", sorted(ids))) if ids else {}
        tally = {id: articles for id, articles in tally.items() if id in ids}
    else:
        tally = everything.tally("entity", MAX_BUCKETS)
    found = []
    for id in sorted(tally, key=lambda id: (-tally[id], id))[: completion.limit]:
        if named := _mentions(store, _naming(store, id), id, NAMING_ARTICLES_IN_A_LIST):
            found.append(_summary(named, tally[id]))
    return found


def entities_named(store: Store, names: Iterable[str]) -> dict[str, schemas.EntitySummary]:
    found = {}
    for name in set(names):
        for id in entities_meant(name):
            matches = _naming(store, id)
            if named := _mentions(store, matches, id, NAMING_ARTICLES_IN_A_LIST):
                found[name] = _summary(named, matches.some(1)[0])
                break
    return found


def entity_in(store: Store, name: str) -> schemas.Entity:
    """One entity, by its id or any of its names. Raises NotFound."""
    for id in entities_meant(name):
        matches = _naming(store, id)
        if named := _mentions(store, matches, id, NAMING_ARTICLES):
            summary = _summary(named, matches.some(1)[0])
            return schemas.Entity(
                **dict(summary),
                names=[written for written, _ in Counter(written for _, written in named).most_common()],
                event_count=len(matches.tally("event", MAX_BUCKETS)),
                story_count=len(matches.tally("story", MAX_BUCKETS)),
                timeline=counts_of(matches, Counting(by="day")),
            )
    raise NotFound(f"The forest {store.forest!r} has no entity {name!r}.")


def _naming(store: Store, id: str) -> Matches:
    """Unlike the filter `entity`, this takes no article for the name's words alone."""
    matches = Matches(store, "article", Filters())
    matches.narrow(among("entity", [id]))
    return matches


def _mentions(store: Store, matches: Matches, id: str, articles: int) -> list[tuple[Entity, str]]:
    indexed_articles = Tables(store).indexed_articles.find(
        matches.ids([address for _, address in matches.latest(articles)])
    )
    return [
        pair
        for indexed in filter(None, indexed_articles)
        for pair in entities_of(indexed)
        if pair[0].id == id
    ]


def _summary(mentions: list[tuple[Entity, str]], articles: int) -> schemas.EntitySummary:
    entities = [entity for entity, _ in mentions]
    ((name, _),) = Counter(entity.name for entity in entities).most_common(1)
    type = next((entity.type for entity in entities if entity.type), None)
    return schemas.EntitySummary(id=entities[0].id, name=name, type=type, article_count=articles)
