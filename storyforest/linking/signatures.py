"""Making signatures from articles, and adding and subtracting them. No cost depends on a group's size."""

from collections.abc import Sequence
from functools import lru_cache, reduce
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
from storyforest.linking.headlines import WORDING_KINDS, WORDING_SHIFT, wording_of
from storyforest_models.jit import compiled

# A trait is something that an article has or lacks: a place, a word pair of its headline, its language.
TRAIT_KINDS = (*FACT_KINDS, *WORDING_KINDS, "publisher", "chinese", "language")
PUBLISHER, CHINESE, LANGUAGE = range(len(TRAIT_KINDS))[-3:]
# Caps. A signature that passes one keeps its heavier half, which leaves room for newcomers to add up.
MAX_SUMMED_TERMS = 512
MAX_TRAITS = 1024

_ONCE = np.int32(1).tobytes()
_Table = tuple[NDArray[Any], NDArray[np.int32]]  # Sorted keys, and a row of amounts for each.


def of_article(article: WindowArticle) -> Signature:
    gist, time = article.gist, article.member.time
    named = _named_traits(article.member.masthead, article.lang)
    vector, weights, traits = _widen(gist.vector, gist.weights, gist.facts, wording_of(article.title), named)
    return Signature(
        size=1,
        start=time,
        end=time,
        time_sum=time,
        term_count=gist.size,
        vector=vector.tobytes(),
        terms=gist.terms,
        weights=weights.tobytes(),
        traits=traits.tobytes(),
        counts=_ONCE * len(traits),
    )


def of_articles(articles: Sequence[WindowArticle]) -> Signature:
    return reduce(add, map(of_article, articles))


def add(one: Signature, other: Signature, sign: int = 1) -> Signature:
    """The sum of two signatures.

    A `sign` of -1 subtracts, and the caller must then set the start and the end.
    """
    vector, (terms, weights), (traits, counts) = _add(_arrays_of(one), _arrays_of(other), sign)
    if len(terms) > MAX_SUMMED_TERMS:
        kept = _heaviest(weights[:, TEXT], MAX_SUMMED_TERMS // 2)
        terms, weights = terms[kept], weights[kept]
    if len(traits) > MAX_TRAITS:
        kept = _heaviest(counts[:, 0] + one.size * (traits >> 32 >= CHINESE), MAX_TRAITS // 2)
        traits, counts = traits[kept], counts[kept]
    return Signature(
        size=one.size + sign * other.size,
        start=min(one.start, other.start),
        end=max(one.end, other.end),
        time_sum=one.time_sum + sign * other.time_sum,
        term_count=one.term_count + sign * other.term_count,
        vector=vector.tobytes(),
        terms=terms.tobytes(),
        weights=weights.tobytes(),
        traits=traits.tobytes(),
        counts=counts.tobytes(),
    )


def gists_of(signatures: Sequence[Signature]) -> list[Gist]:
    """Each group's mean, with the facts that a quarter of it have. Stories and titles compare these."""
    if not signatures:
        return []
    terms, facts = [np.frombuffer(it.terms, "<u4") for it in signatures], list(map(_usual_facts, signatures))
    return make_gists(
        owners_of(sizes_of(terms)) << 32 | np.concatenate(terms),
        np.concatenate([weights_of(each) / (FULL_WEIGHT * each.size) for each in signatures]),
        np.array(list(map(vector_of, signatures)), np.int64),
        owners_of(sizes_of(facts)) << 32 | np.concatenate(facts),
        MAX_TERMS,
    )


def main_language(signature: Signature) -> int:
    """The trait of the language that most of its articles are in."""
    return _main_language(signature.traits, signature.counts)


def trait_of(kind: int, value: str) -> int:
    """The key of a trait. `kind` is an index into TRAIT_KINDS."""
    return kind << 32 | crc32(value.encode())


def vector_of(signature: Signature) -> NDArray[np.int32]:
    return np.frombuffer(signature.vector, np.int32)


def weights_of(signature: Signature) -> NDArray[np.int32]:
    return np.frombuffer(signature.weights, np.int32).reshape(-1, len(CHANNELS))


def _arrays_of(signature: Signature) -> tuple[bytes, ...]:
    return signature.vector, signature.terms, signature.weights, signature.traits, signature.counts


@lru_cache(maxsize=4096)
def _named_traits(publisher: str, lang: str) -> bytes:
    named = {PUBLISHER: publisher, CHINESE: "zh" * (lang == "zh"), LANGUAGE: lang}
    return np.array([trait_of(kind, name) for kind, name in named.items() if name], np.int64).tobytes()


def _usual_facts(signature: Signature) -> Ints:
    traits = np.frombuffer(signature.traits, np.int64)
    is_usual = 4 * np.frombuffer(signature.counts, np.int32) >= signature.size
    return np.asarray(traits[is_usual & (traits >> 32 < len(FACT_KINDS))] & LOW_HALF)


def _heaviest(weights: NDArray[Any], count: int) -> Ints:
    return np.sort((-weights).argsort(kind="stable")[:count])


@compiled
def _widen(
    vector: bytes, weights: bytes, facts: bytes, wording: bytes, named: bytes
) -> tuple[NDArray[np.int32], NDArray[np.int32], Ints]:
    """An article's vector and weights in a type that can be summed, and its traits."""
    traits, size = np.empty((len(facts) + len(wording)) // 4 + len(named) // 8, np.int64), 0
    for fact in np.frombuffer(facts, np.uint32):
        traits[size], size = np.int64(fact) >> FACET_SHIFT << 32 | np.int64(fact), size + 1
    for unit in np.frombuffer(wording, np.uint32):
        kind = len(FACT_KINDS) + (np.int64(unit) >> WORDING_SHIFT)
        traits[size], size = kind << 32 | np.int64(unit), size + 1
    for trait in np.frombuffer(named, np.int64):
        traits[size], size = trait, size + 1
    components, amounts = np.frombuffer(vector, np.int8), np.frombuffer(weights, np.uint8)
    return components.astype(np.int32), amounts.astype(np.int32), traits


@compiled
def _main_language(traits: bytes, counts: bytes) -> int:
    keys, amounts = np.frombuffer(traits, np.int64), np.frombuffer(counts, np.int32)
    best = row = len(keys) - 1  # Languages are the last kind.
    while row >= 0 and keys[row] >> 32 == LANGUAGE:
        best, row = row if amounts[row] >= amounts[best] else best, row - 1
    return int(keys[best])


@compiled
def _add(
    one: tuple[bytes, ...], other: tuple[bytes, ...], sign: int
) -> tuple[NDArray[np.int32], _Table, _Table]:
    """From two signatures' `_arrays_of`: the vector, the terms with their weights, the traits with counts."""
    vector = np.frombuffer(one[0], np.int32).copy()
    for axis, component in enumerate(np.frombuffer(other[0], np.int32)):
        vector[axis] += sign * component
    terms, other_terms = np.frombuffer(one[1], np.uint32), np.frombuffer(other[1], np.uint32)
    traits, other_traits = np.frombuffer(one[3], np.int64), np.frombuffer(other[3], np.int64)
    return (
        vector,
        _add_rows(terms, one[2], other_terms, other[2], len(CHANNELS), sign),
        _add_rows(traits, one[4], other_traits, other[4], 1, sign),
    )


@compiled
def _add_rows(
    keys: NDArray[Any], rows: bytes, other_keys: NDArray[Any], other_rows: bytes, width: int, sign: int
) -> _Table:
    """Add two tables that are sorted by key. A row whose first column falls to zero is dropped."""
    cells, other_cells = np.frombuffer(rows, np.int32), np.frombuffer(other_rows, np.int32)
    out_keys = np.empty(len(keys) + len(other_keys), keys.dtype)
    out_rows = np.empty((len(out_keys), width), np.int32)
    i = j = size = 0
    while i < len(keys) or j < len(other_keys):
        in_one = j == len(other_keys) or (i < len(keys) and keys[i] <= other_keys[j])
        in_other = i == len(keys) or (j < len(other_keys) and other_keys[j] <= keys[i])
        out_keys[size] = keys[i] if in_one else other_keys[j]
        for column in range(width):
            total = cells[i * width + column] if in_one else 0
            total += sign * other_cells[j * width + column] if in_other else 0
            out_rows[size, column] = max(total, 0)
        size += out_rows[size, 0] > 0
        i += in_one
        j += in_other
    return out_keys[:size], out_rows[:size]
