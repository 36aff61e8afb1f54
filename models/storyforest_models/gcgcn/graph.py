"""A document as a graph: its entities, joined by the sentences that they share and by pronouns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.entities.finder import NUMBER
from storyforest_models.gcgcn import Document, Place
from storyforest_models.spans import ENTITY_TYPES, ORGANISATION, OTHER, PERSON, PLACE

TYPES = (*ENTITY_TYPES, NUMBER)
# The work on a document is capped: what lies beyond these is not read. DocRED's largest fits.
MAX_CHARACTERS, MAX_WORDS, MAX_ENTITIES, MAX_LINKS = 4000, 640, 48, 512
# How a link joins two entities. A pronoun stands for a name in the sentence before, or for its pronoun.
SHARED, PRONOUN, CHAINED = range(3)

_WORD = re.compile(r"\w+|\S")
_REFERENTS = {
    **dict.fromkeys(("he", "him", "his", "she", "her"), (PERSON,)),
    **dict.fromkeys(("it", "its"), (PLACE, ORGANISATION, OTHER)),
    **dict.fromkeys(("they", "them", "their"), (PERSON, ORGANISATION, OTHER)),
}
_ENCODED_AT_ONCE = 256

Words = tuple[int, int]  # The first word, and one past the last.


class Link(NamedTuple):
    """One sentence's tie between two entities."""

    entities: tuple[int, int]
    anchors: tuple[Words, Words]  # The mention, or the pronoun, of each.
    words: Words  # The sentence; with a pronoun, the one before it too.
    kind: int


@dataclass(frozen=True)
class Graph:
    """Its nodes are the document's entities that have a mention in the words read, in order of appearance."""

    places: list[Place]  # Of each word.
    words: list[str]  # In lower case.
    entities: list[int]  # Each node's index in the document.
    types: list[str]
    mentions: list[list[Words]]  # Of each node, in order.
    sentences: NDArray[np.int64]  # Of each word.
    links: list[Link]


def build_graph(document: Document) -> Graph:
    found = list(_WORD.finditer(document.text[:MAX_CHARACTERS]))[:MAX_WORDS]
    places, words = [word.span() for word in found], [word[0].lower() for word in found]
    starts, ends = np.array(places, np.int64).reshape(-1, 2).T
    located = {}
    for number, entity in enumerate(document.entities):
        spans = {
            (int(ends.searchsorted(a, "right")), int(starts.searchsorted(b))) for a, b in entity.mentions
        }
        if inside := sorted(span for span in spans if span[0] < span[1]):
            located[number] = inside
    entities = sorted(located, key=lambda number: located[number][0])[:MAX_ENTITIES]
    given = [document.entities[number].type for number in entities]
    types = [kind if kind in TYPES else OTHER for kind in given]
    mentions = [located[number] for number in entities]
    sentences = np.searchsorted(document.sentence_ends, starts, "right")
    links = _find_links(words, sentences, types, mentions)[:MAX_LINKS]
    return Graph(places, words, entities, types, mentions, sentences, links)


def encode_words(
    documents: Sequence[Document], graphs: Sequence[Graph], encoder: TransformerEncoder
) -> list[torch.Tensor]:
    """For each graph, a row a word: the mean state of the tokens that the word overlaps."""
    texts = [each.text[: graph.places[-1][1]] for each, graph in zip(documents, graphs, strict=True)]
    by_length = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    pooled = {}
    for start in range(0, len(texts), _ENCODED_AT_ONCE):
        rows = by_length[start : start + _ENCODED_AT_ONCE]
        for number, states, offsets in encoder.encode_whole([texts[row] for row in rows]):
            starts, ends = np.array(graphs[rows[number]].places).T
            overlaps = (offsets[:, 0] < ends[:, None]) & (starts[:, None] < offsets[:, 1])
            shares = torch.tensor(overlaps / overlaps.sum(1, keepdims=True).clip(min=1), dtype=torch.float32)
            # Sparse, because the dense product is slow and would leave a compiled kernel for every shape.
            pooled[rows[number]] = (shares.to_sparse().to(states.device) @ states.float()).to(states.dtype)
    return [pooled[row] for row in range(len(texts))]


def _find_links(
    words: list[str], sentences: NDArray[np.int64], types: list[str], mentions: list[list[Words]]
) -> list[Link]:
    bounds = [0, *(np.flatnonzero(np.diff(sentences)) + 1).tolist(), len(words)]
    links = []
    before: dict[int, int] = {}  # The nodes that a pronoun may stand for, and the kind of link that it makes.
    previous = 0
    for first, end in pairwise(bounds):
        named = {
            node: inside
            for node, spans in enumerate(mentions)
            if (inside := [span for span in spans if first <= span[0] < end])
        }
        for u, v in combinations(named, 2):
            links.append(Link((u, v), _closest(named[u], named[v]), (first, end), SHARED))
        meant: dict[int, Words] = {}
        for word in range(first, end):
            fitting = _REFERENTS.get(words[word], ())
            # A pronoun points back unless a fitting name comes before it, or holds it, in its own sentence.
            if fitting and not any(types[v] in fitting and at[0][0] <= word for v, at in named.items()):
                meant = {
                    u: (word, word + 1) for u in before if types[u] in fitting and u not in named
                } | meant
        for u, pronoun in meant.items():
            links += [Link((u, v), _closest([pronoun], named[v]), (previous, end), before[u]) for v in named]
        before, previous = dict.fromkeys(meant, CHAINED) | dict.fromkeys(named, PRONOUN), first
    return links


def _closest(ones: list[Words], others: list[Words]) -> tuple[Words, Words]:
    return min(((one, other) for one in ones for other in others), key=lambda at: abs(at[0][0] - at[1][0]))
