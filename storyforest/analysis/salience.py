"""Which of an article's terms say most about it. A whole batch is weighed at once."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from storyforest.analysis.terms import CAPITALISED, IN_LEAD, IN_TITLE, LOWER_CASE, NAME, NUMBER, Term
from storyforest.domain.analysis import MAX_TERMS
from storyforest.domain.ragged import owners_of, sizes_of
from storyforest_models.background import Background, hash_terms, rarity_of

KEYWORD_CANDIDATES = 32


class RankedTerms(NamedTuple):
    """The fields of `Analysis` that have these names."""

    terms: list[str]
    weights: list[float]
    flags: list[int]
    keywords: list[str]


def rank_terms(
    found: Sequence[dict[str, Term]], langs: Sequence[str], background: Background
) -> list[RankedTerms]:
    """Each article's most salient terms, the best first. `found` and `langs` are from `read_terms`."""
    keys, terms = list(chain.from_iterable(found)), list(chain.from_iterable(map(dict.values, found)))
    hashes = hash_terms(keys)
    flags = np.array([term.flags for term in terms], np.int64)
    # A capital in a headline or at a sentence's start makes no name of an ordinary word.
    likely_name = flags & (CAPITALISED | LOWER_CASE) == CAPITALISED
    likely_name[likely_name] = ~background.is_ordinary(hashes[likely_name])
    is_name = ((flags & NAME > 0) | likely_name) & (flags & LOWER_CASE == 0)
    flags = flags & (IN_TITLE | IN_LEAD | NUMBER) | NAME * is_name
    counts = np.array([term.count or 1 for term in terms], np.int64)
    weights = 1 + np.log(counts) + 1.0 * (flags & IN_TITLE > 0) + 0.5 * (flags & IN_LEAD > 0)
    rarity = rarity_of(background.shares(hashes, langs, owners_of(sizes_of(found))))
    ranks, rounded = -weights * rarity * np.where(is_name, 1.25, 1), weights.round(2)
    ranked = []
    for start, end in pairwise(accumulate(map(len, found), initial=0)):
        best = start + ranks[start:end].argsort(kind="stable")[:MAX_TERMS]
        rows = best.tolist()
        labels = [terms[row].label for row in rows[:KEYWORD_CANDIDATES]]
        ranked.append(
            RankedTerms([keys[row] for row in rows], rounded[best].tolist(), flags[best].tolist(), labels)
        )
    return ranked
