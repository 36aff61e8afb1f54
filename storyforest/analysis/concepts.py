"""An article as the concept graph reads it, and the graph's concepts as people read them."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from storyforest.analysis.clean_text import cleaned
from storyforest.analysis.lead import body_of
from storyforest.analysis.terms import FUNCTION_TAGS, NAME_TAGS, normalise, stem
from storyforest.analysis.wordlists import CALENDAR_WORDS, NUMBER_WORDS, STOP_WORDS
from storyforest.domain.article import Article
from storyforest_models.background import Background, hash_terms
from storyforest_models.cig.graph import Graph, Text
from storyforest_models.lazy import lazy_imports, lazy_pattern
from storyforest_models.tagging.sentences import sentence_ends

with lazy_imports():
    import rjieba

MAX_CHARACTERS = 3000
MAX_SENTENCES, MAX_WORDS, MAX_SENTENCE_WORDS = 24, 256, 64
MAX_QUOTE = 300
MIN_KEPT = 0.2  # The share of a sentence's words that its article must be known by.

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_TOKEN = lazy_pattern(rf"([{_HAN}]+)|(\d+(?:[.,:]\d+)*)|[^\W\d_{_HAN}][^\W_{_HAN}]+")
_ADDRESS = lazy_pattern(r"(?:https?://|www\.)[!-~]+")
_DATES = hash_terms([stem(word) for word in CALENDAR_WORDS])


class _Word(NamedTuple):
    term: str
    label: str
    is_name: bool = False
    is_number: bool = False
    is_chinese: bool = False


@dataclass(frozen=True)
class Reading:
    """An article's words and sentences, ready for the concept graph."""

    text: Text
    sentences: list[str]
    labels: list[str]  # Each word as it is written.


@dataclass(frozen=True)
class Concept:
    """Keywords that go together, and what each of two articles says of them."""

    score: float  # From 0 to 1: how much of the keywords' weight both articles have.
    shared: list[str]
    only_a: list[str]
    only_b: list[str]
    a_says: str | None
    b_says: str | None


def read_article(article: Article, lang: str, background: Background, kept: Container[int]) -> Reading | None:
    """Cut an article into words and sentences. None if it has no words.

    `kept` has the terms of its gist. A sentence with few of them is boilerplate, and is left out.
    """
    sentences: list[str] = []
    words: list[_Word] = []
    places: list[int] = []
    for sentence in _sentences(article):
        own = list(_words(_ADDRESS.sub(" ", normalise(sentence))))[:MAX_SENTENCE_WORDS]
        known = sum(term in kept for term in hash_terms([word.term for word in own]).tolist())
        if own and (not sentences or known >= MIN_KEPT * len(own)):
            words += own
            places += [len(sentences)] * len(own)
            sentences.append(" ".join(sentence.split())[:MAX_QUOTE])
        if len(sentences) == MAX_SENTENCES or len(words) >= MAX_WORDS:
            break
    if not words:
        return None
    terms, labels, *flags = zip(*words, strict=True)
    hashes, (is_name, is_number, is_chinese) = hash_terms(terms), np.array(flags)
    grams = list(_grams(words, places))
    text = Text(
        words=hashes,
        sentences=np.array(places),
        rarity=background.rarity(hashes, lang).astype(np.float32),
        is_name=is_name & (is_chinese | ~background.is_ordinary(hashes)),
        is_number=is_number,
        is_date=np.isin(hashes, _DATES),
        grams=hash_terms([gram for gram, _ in grams]),
        gram_words=np.array([row for _, row in grams], np.intp),
    )
    return Reading(text, sentences, list(labels))


def concepts_of(graph: Graph, one: Reading, other: Reading) -> list[Concept]:
    """The graph's concepts in words, the weightiest first. The vertex for leftover sentences is left out."""
    readings = one, other
    # The last mention gives the label, since a headline's letter case is not a word's own.
    mine, theirs = (dict(zip(each.text.words.tolist(), each.labels, strict=True)) for each in readings)
    labels = theirs | mine
    rarity = dict(zip(graph.words.tolist(), graph.word_features[:, 0].tolist(), strict=True))
    found = []
    for keywords in graph.keywords:
        if terms := sorted(keywords.tolist(), key=lambda term: -rarity[term]):
            shared = [term for term in terms if term in mine and term in theirs]
            weight = sum(rarity[term] for term in terms)
            concept = Concept(
                round(sum(rarity[term] for term in shared) / weight, 3),
                [labels[term] for term in shared],
                [labels[term] for term in terms if term not in theirs],
                [labels[term] for term in terms if term not in mine],
                *(_quote(reading, terms) for reading in readings),
            )
            found.append((weight, concept))
    return [concept for _, concept in sorted(found, key=lambda pair: -pair[0])]


def _quote(reading: Reading, terms: list[int]) -> str | None:
    """The sentence with most of these terms."""
    text = reading.text
    hits = np.bincount(text.sentences, np.isin(text.words, terms) * text.rarity)
    return reading.sentences[hits.argmax()] if hits.any() else None


def _sentences(article: Article) -> Iterator[str]:
    article = cleaned(article)
    yield article.title[:MAX_CHARACTERS]
    body = body_of(article.title, article.text)[:MAX_CHARACTERS]
    for start, end in pairwise([0, *sentence_ends(body), len(body)]):
        yield body[start:end]


def _words(sentence: str) -> Iterator[_Word]:
    for token in _TOKEN.finditer(sentence):
        if token[1]:
            for word, tag in rjieba.tag(token[1]):
                if not tag.startswith(FUNCTION_TAGS):
                    yield _Word(word, word, tag.startswith(NAME_TAGS), is_chinese=True)
        elif token[2]:
            yield _Word(token[2].replace(",", ""), token[2], is_number=True)
        elif len(token[0]) <= 40 and (spelt := _spelt(token[0])):
            yield spelt


@lru_cache(maxsize=50_000)
def _spelt(written: str) -> _Word | None:
    word = written.casefold()
    if word in STOP_WORDS and written not in ("US", "WHO"):
        return None
    if word in NUMBER_WORDS:
        return _Word(NUMBER_WORDS[word], written, is_number=True)
    return _Word(stem(word), written, written[0].isupper() and word not in CALENDAR_WORDS)


def _grams(words: list[_Word], places: list[int]) -> Iterator[tuple[str, int]]:
    """Characters match Chinese however it is segmented or abbreviated."""
    for row, word in enumerate(words):
        follows = row + 1 < len(words) and places[row + 1] == places[row]
        following = words[row + 1].term if follows else ""
        if word.is_chinese:
            for gram in (*word.term, *map("".join, pairwise(word.term + following[:1]))):
                yield gram, row
        elif following:
            yield f"{word.term} {following}", row
