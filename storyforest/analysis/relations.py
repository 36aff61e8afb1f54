"""Facts: the relations that an English article's opening states between its entities."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from storyforest.analysis.aliases import fullest_form, usual_name
from storyforest.analysis.clean_text import cleaned
from storyforest.analysis.lead import Excerpt, body_of, joined
from storyforest.analysis.mentions import Mention, gather
from storyforest.analysis.relation_wordings import ALSO, OBJECT, SUBJECT, WORDINGS
from storyforest.analysis.terms import read_terms
from storyforest.domain.article import Article
from storyforest_models.gcgcn import Document, Entity, Place, Relation, Support, load_extractor
from storyforest_models.reader import TextReader
from storyforest_models.tagging.sentences import sentence_ends

OPENING_CHARACTERS = 1600
# The least confidence of a fact that is shown. A user's own labels have no wording to confirm them.
THRESHOLD, OWN_LABEL_THRESHOLD = 0.1, 0.5

_WIKIDATA_LABEL = re.compile(r"P\d+")
_RANKS = {label: rank for rank, label in enumerate(WORDINGS)}
_SHORT_NAMES = {"P131": "located in"}


@dataclass(frozen=True, slots=True)
class Fact:
    """`start` and `end` are the supporting sentence in the article's text; with a pronoun, two sentences."""

    subject: str
    subject_type: str
    relation: str
    object: str
    object_type: str
    confidence: float
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class _Opening:
    start: int  # In the article's text.
    document: Document
    entities: list[tuple[str, str]]  # The name and type of each. One with no name is in no fact.


class FactFinder:
    """Finds facts with GCGCN, and keeps those whose sentence confirms them. The enricher calls it."""

    def __init__(self, reader: TextReader, models_folder: Path | None = None) -> None:
        self._reader = reader
        self._extractor = load_extractor(reader, models_folder)

    def find(self, articles: Sequence[Article]) -> list[list[Fact]]:
        """Each article's facts, in the text's order: at most one for any two entities."""
        openings = self._read(articles)
        found = self._extractor.extract([each.document for each in openings], THRESHOLD)
        return list(map(self._choose, openings, found))

    def _choose(self, opening: _Opening, relations: list[Relation]) -> list[Fact]:
        stated = [each for relation in relations for each in self._stated(opening, relation)]
        facts: dict[frozenset[str], Fact] = {}
        for _, fact in sorted(stated, key=lambda each: (each[0], -each[1].confidence)):
            if fact.subject and fact.object and fact.subject.casefold() != fact.object.casefold():
                facts.setdefault(frozenset((fact.subject, fact.object)), fact)
        return sorted(facts.values(), key=lambda fact: fact.start)

    def _stated(self, opening: _Opening, relation: Relation) -> Iterator[tuple[int, Fact]]:
        """The facts that a sentence makes of the relation, each with its rank."""
        names = self._extractor.names
        ends = opening.entities[relation.subject], opening.entities[relation.object]
        is_own = not _WIKIDATA_LABEL.fullmatch(relation.label)
        for label, is_swapped in [(relation.label, False), *ALSO.get(relation.label, ())]:
            subject, target = ends[::-1] if is_swapped else ends
            wording = WORDINGS.get(label) if label in names else None
            for support in relation.supports:
                if is_own:
                    holds = relation.confidence >= OWN_LABEL_THRESHOLD
                else:
                    sentence = _marked(opening.document.text, support, is_swapped)
                    holds = wording is not None and wording.fits(subject, target, sentence)
                if holds:
                    name, confidence = _SHORT_NAMES.get(label, names[label]), round(relation.confidence, 3)
                    start, end = (opening.start + at for at in support.place)
                    yield _RANKS.get(label, -1), Fact(*subject, name, *target, confidence, start, end)

    def _read(self, articles: Sequence[Article]) -> list[_Opening]:
        excerpts = list(map(_opening_of, articles))
        windows = [
            [[Excerpt("text", each.start + a, each.text[a:b])] for a, b in self._reader.windows(each.text)]
            for each in excerpts
        ]
        texts = [joined(window) for some in windows for window in some]
        readings = iter(self._reader.read(texts, ["en"] * len(texts)))
        openings = []
        for article, excerpt, some in zip(articles, excerpts, windows, strict=True):
            read = list(zip(some, islice(readings, len(some)), strict=True))
            # The day only dates the times, and a fact gives them as written.
            openings.append(_with_entities(excerpt, gather(article, datetime.date.today(), read).entities))
        return openings


def _opening_of(article: Article) -> Excerpt:
    """Whole sentences of the text, and nothing unless it is English. A headline's capitals would mislead."""
    article = cleaned(article)
    body = body_of(article.title, article.text)
    text = body[: OPENING_CHARACTERS + 1]
    if len(text) > OPENING_CHARACTERS:
        text = text[: max(sentence_ends(text), default=OPENING_CHARACTERS)]
    is_english = read_terms(article.title, text, article.lang)[0] == "en"
    return Excerpt("text", len(article.text.rstrip()) - len(body), text if is_english else "")


def _with_entities(excerpt: Excerpt, mentions: list[Mention]) -> _Opening:
    named: defaultdict[tuple[str, str], list[Place]] = defaultdict(list)
    for mention in mentions:
        place = mention.start - excerpt.start, mention.end - excerpt.start
        named[fullest_form(mention), mention.type].append(place)
    entities = [Entity(kind, tuple(places)) for (_, kind), places in named.items()]
    document = Document(excerpt.text, sentence_ends(excerpt.text), entities)
    return _Opening(excerpt.start, document, [(usual_name(name, kind), kind) for name, kind in named])


def _marked(text: str, support: Support, is_swapped: bool) -> str:
    """The supporting words, with a mark in place of each of the two mentions."""
    marks = (OBJECT, SUBJECT) if is_swapped else (SUBJECT, OBJECT)
    (first, one), (second, other) = sorted(zip(support.mentions, marks, strict=True))
    start, end = support.place
    return f"{text[start : first[0]]}{one}{text[first[1] : second[0]]}{other}{text[second[1] : end]}"
