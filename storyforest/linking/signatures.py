"""Making signatures from articles, and adding and subtracting them. No cost depends on a group's size."""

from collections.abc import Sequence
from functools import reduce
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.analysis import MAX_TERMS
from storyforest.domain.gist import (
    CHANNELS,
    FACET_SHIFT,
    FACT_KINDS,
    FULL_WEIGHT,
    TEXT,
    Gist,
    make_gists,
)
from storyforest.domain.ragged import LOW_HALF, Ints, owners_of, sizes_of
from storyforest.domain.records import WindowArticle
from storyforest.domain.signature import Signature
from storyforest.linking.headlines import WORDING_KINDS, WORDING_SHIFT
from storyforest.linking.jit import compiled

# A trait is something that an article has or lacks: a place, a word pair of its headline, its language.
TRAIT_KINDS = (*FACT_KINDS, *WORDING_KINDS, "publisher", "chinese", "language")
PUBLISHER, CHINESE, LANGUAGE = range(len(TRAIT_KINDS))[-3:]
# Caps. A signature that passes one keeps its heavier half, which leaves room for newcomers to add up.
MAX_SUMMED_TERMS = 512
MAX_TRAITS = 1024


def of_article(article: WindowArticle) -> Signature:
    gist, time = article.gist, article.member.time
    facts = np.frombuffer(gist.facts, "<u4").astype(np.int64)
    wording = np.frombuffer(article.wording, "<u4").astype(np.int64)
    named = {
        PUBLISHER: article.member.masthead,
        CHINESE: "zh" * (article.lang == "zh"),
        LANGUAGE: article.lang,
    }
    others = [trait_of(kind, name) for kind, name in named.items() if name]
    traits = np.concatenate(
        [
            facts >> FACET_SHIFT << 32 | facts,
            len(FACT_KINDS) + (wording >> WORDING_SHIFT) << 32 | wording,
            others,
        ]
    )
    return Signature(
        size=1,
        start=time,
        end=time,
        time_sum=time,
        term_count=gist.size,
        vector=np.frombuffer(gist.vector, np.int8).astype(np.int32).tobytes(),
        terms=gist.terms,
        weights=np.frombuffer(gist.weights, np.uint8).astype(np.int32).tobytes(),
        traits=traits.tobytes(),
        counts=np.int32(1).tobytes() * len(traits),
    )


def of_articles(articles: Sequence[WindowArticle]) -> Signature:
    return reduce(add, map(of_article, articles))


def add(one: Signature, other: Signature, sign: int = 1) -> Signature:
    """The sum of two signatures.

    A `sign` of -1 subtracts, and the caller must then set the start and the end.
    """
    terms, weights = _add_rows(_terms(one), weights_of(one), _terms(other), weights_of(other), sign)
    if len(terms) > MAX_SUMMED_TERMS:
        kept = _heaviest(weights[:, TEXT], MAX_SUMMED_TERMS // 2)
        terms, weights = terms[kept], weights[kept]
    traits, counts = _add_rows(_traits(one), _counts(one), _traits(other), _counts(other), sign)
    if len(traits) > MAX_TRAITS:
        kept = _heaviest(counts[:, 0] + one.size * (traits >> 32 >= CHINESE), MAX_TRAITS // 2)
        traits, counts = traits[kept], counts[kept]
    return Signature(
        size=one.size + sign * other.size,
        start=min(one.start, other.start),
        end=max(one.end, other.end),
        time_sum=one.time_sum + sign * other.time_sum,
        term_count=one.term_count + sign * other.term_count,
        vector=(vector_of(one) + sign * vector_of(other)).tobytes(),
        terms=terms.astype("<u4").tobytes(),
        weights=weights.tobytes(),
        traits=traits.tobytes(),
        counts=counts.tobytes(),
    )


def gists_of(signatures: Sequence[Signature]) -> list[Gist]:
    """Each group's mean, with the facts that a quarter of it have. Stories and titles compare these."""
    if not signatures:
        return []
    terms, facts = list(map(_terms, signatures)), list(map(_usual_facts, signatures))
    return make_gists(
        owners_of(sizes_of(terms)) << 32 | np.concatenate(terms),
        np.concatenate([weights_of(each) / (FULL_WEIGHT * each.size) for each in signatures]),
        np.array(list(map(vector_of, signatures)), np.int64),
        owners_of(sizes_of(facts)) << 32 | np.concatenate(facts),
        MAX_TERMS,
    )


def main_language(signature: Signature) -> int:
    """The trait of the language that most of its articles are in."""
    traits = _traits(signature)
    first = traits.searchsorted(LANGUAGE << 32)
    return int(traits[first + _counts(signature)[first:].argmax()])


def trait_of(kind: int, value: str) -> int:
    """The key of a trait. `kind` is an index into TRAIT_KINDS."""
    return kind << 32 | crc32(value.encode())


def vector_of(signature: Signature) -> NDArray[np.int32]:
    return np.frombuffer(signature.vector, np.int32)


def weights_of(signature: Signature) -> NDArray[np.int32]:
    return np.frombuffer(signature.weights, np.int32).reshape(-1, len(CHANNELS))


def _terms(signature: Signature) -> Ints:
    terms = np.frombuffer(signature.terms, "<u4").astype(np.int64)
    terms.flags.writeable = False  # As the traits are, so that one compiled `_add_rows` serves both.
    return terms


def _traits(signature: Signature) -> Ints:
    return np.frombuffer(signature.traits, np.int64)


def _counts(signature: Signature) -> NDArray[np.int32]:
    return np.frombuffer(signature.counts, np.int32)[:, None]


def _usual_facts(signature: Signature) -> Ints:
    traits = _traits(signature)
    is_usual = 4 * _counts(signature)[:, 0] >= signature.size
    return np.asarray(traits[is_usual & (traits >> 32 < len(FACT_KINDS))] & LOW_HALF)


def _heaviest(weights: NDArray[Any], count: int) -> Ints:
    return np.sort((-weights).argsort(kind="stable")[:count])


@compiled
def _add_rows(
    keys: Ints, rows: NDArray[np.int32], other_keys: Ints, other_rows: NDArray[np.int32], sign: int
) -> tuple[Ints, NDArray[np.int32]]:
    """Add two tables that are sorted by key. A row whose first column falls to zero is dropped."""
    out_keys = np.empty(len(keys) + len(other_keys), np.int64)
    out_rows = np.empty((len(out_keys), rows.shape[1]), np.int32)
    i = j = size = 0
    while i < len(keys) or j < len(other_keys):
        in_one = j == len(other_keys) or (i < len(keys) and keys[i] <= other_keys[j])
        in_other = i == len(keys) or (j < len(other_keys) and other_keys[j] <= keys[i])
        out_keys[size] = keys[i] if in_one else other_keys[j]
        for column in range(rows.shape[1]):
            total = (rows[i, column] if in_one else 0) + (sign * other_rows[j, column] if in_other else 0)
            out_rows[size, column] = max(total, 0)
        size += out_rows[size, 0] > 0
        i += in_one
        j += in_other
    return out_keys[:size], out_rows[:size]
