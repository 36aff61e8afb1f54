"""What the index holds of an article. It stores no text: results are read from the store."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Any

from tantivy import Document, Schema, SchemaBuilder

from storyforest.domain.membership import Constraint
from storyforest.domain.own_fields import pairs_of
from storyforest.domain.records import DAY, Enrichment, age
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views.query.words import form_of, readable, stem_of, written_words
from storyforest.views.search.facets import FACETS, facets_of, names_of

HOUR = 3600
# The fields that `q` reads. Each holds stems in order, and has another with its forms, for prefixes.
SEARCHED = ("title", "text", "keywords", "event_name", "story_name")
_NUMBER_BITS = 24


def _schema() -> Schema:
    builder = SchemaBuilder()
    builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    for name in (*SEARCHED, "facts", "actors", "places"):
        builder.add_text_field(name, tokenizer_name="whitespace")
    for name in SEARCHED:
        builder.add_text_field(forms_field(name), tokenizer_name="whitespace", index_option="basic")
    for name in FACETS:
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("meta", tokenizer_name="raw", index_option="basic")  # NAME=VALUE
    for name in ("turn", "event", "story"):  # "turn" holds `Member.number`.
        builder.add_integer_field(name, indexed=True, fast=True)
    # `arrival` is its first version's turn, and `generation` the update of the index that wrote the document.
    for name in ("time", "hour", "day", "recency", "arrival", "generation"):
        builder.add_integer_field(name, fast=True)
    builder.add_bytes_field("vector", stored=True)
    builder.add_boolean_field("is_article", indexed=True)
    builder.add_bytes_field("position", stored=True)  # Of the one document that is no article.
    return builder.build()


def forms_field(name: str) -> str:
    return f"{name}_forms"


SCHEMA = _schema()


def documents_of(store: Store, ids: Sequence[str], encoder: str, generation: int) -> dict[str, Document]:
    """The index's document for each of these articles that the forest has.

    It raises MissingRecord if a commit comes between its reads.
    """
    tables = Tables(store)
    placed = {row.member.id: row.event for row in tables.memberships.find(ids) if row}
    events = tables.events.many(placed.values())
    tables.constraints.find([id for event in events for id in (event.id, event.story)])  # One read for all.
    tables.enrichments.find(list(placed.values()))
    documents = {}
    for id, event, indexed, stored in zip(
        placed, events, tables.indexed_articles.many(placed), tables.articles.many(placed), strict=True
    ):
        article, member = stored.received.article, indexed.member
        facts = (tables.enrichments.get(event.id) or Enrichment(event.id, event.story)).facts
        texts = names_of(indexed) | {
            "title": [article.title],
            "text": [article.text],
            "keywords": list(indexed.keywords.values()),
            "event_name": [(tables.constraints.get(event.id) or Constraint()).title],
            "story_name": [(tables.constraints.get(event.story) or Constraint()).title],
            "facts": [
                f"{it.subject}, {it.relation}, {it.object}" for it in facts if it.sentence.article == id
            ],
        }
        fields = _words(texts, indexed.lang) | facets_of(article, indexed, encoder)
        fields["meta"] = pairs_of(stored.own_fields(article))
        fields |= {"id": id, "turn": member.number, "event": age(event.id), "story": age(event.story)}
        fields |= {"time": member.time, "hour": member.time // HOUR, "day": member.time // DAY}
        fields["arrival"] = stored.first_number or member.number
        fields["recency"] = member.time << _NUMBER_BITS | member.number % (
            1 << _NUMBER_BITS
        )  # It has no ties.
        fields |= {"generation": generation, "vector": indexed.gist.vector, "is_article": True}
        documents[id] = Document.from_dict(fields, SCHEMA)
    return documents


def _words(texts: dict[str, list[str]], lang: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, values in texts.items():
        if cut := [written_words(readable(value)) for value in values if value]:
            fields[name] = [" ".join(map(stem_of, words, repeat(lang))) for words in cut]
            if name in SEARCHED:
                fields[forms_field(name)] = _forms(chain.from_iterable(cut))
    return fields


def _forms(words: Iterable[str]) -> str:
    return " ".join(map(form_of, set(words)))
