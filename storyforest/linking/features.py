"""What the same-event SVM sees of a group and each of its candidates.

To add a feature, name it in FEATURE_GROUPS, set it in one of the `_describe` functions, and train the model
again.
"""

from collections.abc import Sequence
from math import exp, log, log1p, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import CHANNELS, FACT_KINDS
from storyforest.domain.ragged import Ints
from storyforest.domain.records import DAY
from storyforest.domain.signature import Signature
from storyforest.linking.claim_features import claims_on
from storyforest.linking.directions import Directions, lengths_of, theme_of, white_cosines_of
from storyforest.linking.dot_products import (
    AMOUNT_A,
    AMOUNT_B,
    END,
    PARTS,
    PRODUCT,
    SIZE,
    SQUARE_A,
    SQUARE_B,
    START,
    TERM_COUNT,
    TERMS_END,
    TIME_SUM,
    TRAITS_END,
    VECTOR,
    PackedSignatures,
    is_smaller,
    matches_of,
    pack,
    sum_products,
)
from storyforest.linking.models import Models
from storyforest.linking.signatures import TRAIT_KINDS
from storyforest_models.background import THEMES
from storyforest_models.jit import compiled
from storyforest_models.svm import Matrix

# Some features are taken for each of several parts of a signature.
COMPARED = ("vector", *CHANNELS, "headline_units", "headline_pairs")
FOUND = ("text", "title", "lead", "names", "numbers")
AVERAGED = ("vector", "text", "title", "names", "rare_names")
COHESIVE = ("vector", "text", "title")
AGREEING = tuple(kind for kind in TRAIT_KINDS if kind != "publisher")
CONFLICTING = (*FACT_KINDS, "headline_numbers")
CLAIMED = (*FOUND, "rare_names", "name_starts", "places", "headline_units", "headline_pairs")
COUNTED = ("places", "actors", "headline_units")

LARGE = 128  # Few labelled events are larger, so the model is not shown sizes that it has not learned.

FEATURE_GROUPS: dict[str, dict[str, Sequence[str]]] = {
    "likeness": {"cosine": COMPARED, "smaller_found": FOUND, "larger_found": FOUND, "mean": AVERAGED},
    "cohesion": {"smaller_cohesion": COHESIVE, "larger_cohesion": COHESIVE},
    "traits": {"agreement": AGREEING, "conflict": CONFLICTING, "fewest": COUNTED},
    "sizes": dict.fromkeys(["smaller_size", "larger_size", "shorter", "longer", "is_event", "is_split"], ()),
    "time": dict.fromkeys(["gap", "closeness", "hours_closeness", "mean_gap", "start_gap", "span"], ()),
    "rivals": {"over_rival": COMPARED}
    | dict.fromkeys(["over_best", "over_near", "over_unlike", "over_usual"], ())
    | dict.fromkeys(["rival_kinship", "rival_size", "rival_closeness", "rivals"], ()),
    "claims": {"claim": CLAIMED},
    "whitening": dict.fromkeys(["white_cosine", "white_over_rival", "white_local_cosine"], ()),
    "publisher": {"same_publisher": ()},
    "topic": {"same_topic": ()},
    "themes": {"theme": [str(number) for number in range(THEMES)]},
}
_FIELDS = {name: parts for group in FEATURE_GROUPS.values() for name, parts in group.items()}
FEATURES = tuple(f"{name} {part}".strip() for name, parts in _FIELDS.items() for part in parts or [""])

_ROW = np.dtype([(name, "f8", (len(parts),) if parts else ()) for name, parts in _FIELDS.items()])
_COMPARED, _FOUND, _AVERAGED, _COHESIVE, _AGREEING, _CONFLICTING, _CLAIMED, _COUNTED = (
    np.array([PARTS.index(part) for part in parts])
    for parts in (COMPARED, FOUND, AVERAGED, COHESIVE, AGREEING, CONFLICTING, CLAIMED, COUNTED)
)
_PUBLISHER = PARTS.index("publisher")
_TINY = 1e-9


def features_of(
    group: Signature,
    candidates: Sequence[Signature],
    same_topic: Sequence[bool],
    models: Models,
    is_split: bool = False,
) -> Matrix:
    """A row of FEATURES for each candidate.

    `is_split` says that the group is part of an event that may split.
    """
    groups = [group, *candidates]
    features = np.zeros((len(candidates), len(FEATURES)))
    directions = models.event_whitening.directions([it.vector for it in groups])
    _describe(features.view(_ROW).ravel(), pack(groups), directions, bytes(same_topic), is_split)
    return features


@compiled
def _describe(
    rows: NDArray[Any], packed: PackedSignatures, directions: Directions, same_topic: bytes, is_split: bool
) -> None:
    numbers = packed.numbers
    term_matches = matches_of(packed.terms, numbers, TERMS_END)
    trait_matches = matches_of(packed.traits, numbers, TRAITS_END)
    sums = sum_products(packed, directions.vectors, term_matches, trait_matches)
    claims = claims_on(packed, term_matches, trait_matches)
    _describe_pairs(rows, sums, numbers)
    _describe_rivals(rows, white_cosines_of(directions, lengths_of(directions)), numbers)

    usual_publisher = 0.0
    for number in range(len(rows)):
        usual_publisher += sums[number, _PUBLISHER, PRODUCT] > 0
    for number in range(len(rows)):
        row = rows[number]
        row.is_event, row.is_split, row.same_topic = numbers[0, SIZE] > 1, is_split, same_topic[number]
        # Against the other candidates, so that it says nothing in a feed that has only one publisher.
        row.same_publisher = (sums[number, _PUBLISHER, PRODUCT] > 0) - usual_publisher / len(rows)
        for at, part in enumerate(_CLAIMED):
            row.claim[at] = sqrt(claims[number, part])
        for theme in range(THEMES):
            row.theme[theme] = theme_of(directions, number + 1, theme)


@compiled
def _describe_pairs(rows: NDArray[Any], all_sums: Matrix, numbers: Ints) -> None:
    """Set the features of each pair on its own.

    Square roots spread out the measures that are mostly small.
    """
    fewest = np.zeros(len(PARTS))
    for number in range(len(rows)):
        row, sums = rows[number], all_sums[number]
        smaller = 0 if is_smaller(numbers, number + 1) else number + 1
        a, b = numbers[smaller], numbers[number + 1 - smaller]
        size_a, size_b = a[SIZE], b[SIZE]

        for at, part in enumerate(_COMPARED):
            cosine = sums[part, PRODUCT] / sqrt(sums[part, SQUARE_A] * sums[part, SQUARE_B] + _TINY)
            row.cosine[at] = cosine if part == VECTOR else sqrt(cosine)
        for at, part in enumerate(_FOUND):
            row.smaller_found[at] = sums[part, AMOUNT_A] / (sums[part, SQUARE_A] + _TINY)
            row.larger_found[at] = sums[part, AMOUNT_B] / (sums[part, SQUARE_B] + _TINY)
        # The mean similarity of an article of one group to an article of the other.
        for at, part in enumerate(_AVERAGED):
            row.mean[at] = sqrt(max(sums[part, PRODUCT], 0.0) / (size_a * size_b))
        # The same within each group. It stays 0 for a group of one.
        for at, part in enumerate(_COHESIVE):
            if size_a > 1:
                row.smaller_cohesion[at] = sqrt(max(sums[part, SQUARE_A] / size_a - 1, 0.0) / (size_a - 1))
            if size_b > 1:
                row.larger_cohesion[at] = sqrt(max(sums[part, SQUARE_B] / size_b - 1, 0.0) / (size_b - 1))

        # Two groups conflict in a kind of trait if both have some, and they share none.
        for at, part in enumerate(_AGREEING):
            fewest[part] = min(sums[part, AMOUNT_A] / size_a, sums[part, AMOUNT_B] / size_b)
            row.agreement[at] = sqrt(sums[part, PRODUCT] / (size_a * size_b * fewest[part] + _TINY))
        for at, part in enumerate(_CONFLICTING):
            row.conflict[at] = 0.0 if sums[part, PRODUCT] else min(fewest[part], 1.0)
        for at, part in enumerate(_COUNTED):
            row.fewest[at] = log1p(fewest[part])

        row.smaller_size, row.larger_size = log(min(size_a, LARGE)), log(min(size_b, LARGE))
        row.shorter = log1p(min(a[TERM_COUNT] / size_a, b[TERM_COUNT] / size_b))
        row.longer = log1p(max(a[TERM_COUNT] / size_a, b[TERM_COUNT] / size_b))

        gap = max(max(a[START] - b[END], b[START] - a[END]), 0) / DAY
        row.gap, row.closeness, row.hours_closeness = log1p(gap), exp(-gap), exp(-4 * gap)
        row.mean_gap = log1p(abs(a[TIME_SUM] / size_a - b[TIME_SUM] / size_b) / DAY)
        row.start_gap = log1p(abs(a[START] - b[START]) / DAY)
        row.span = log1p((b[END] - b[START]) / DAY)


@compiled
def _describe_rivals(rows: NDArray[Any], white: Matrix, numbers: Ints) -> None:
    """A candidate's rivals are the other candidates. They show what a mere look-alike scores just now.

    A rival that is much like the candidate may be a piece of the same event, so their kinship counts too.
    """
    # `white` has the whitened cosines: the group's first, and then the candidates'.
    count = len(white)
    centre = np.zeros(count)
    for one in range(count):
        for other in range(count):
            centre[one] += white[one, other] / (count + 1)
    square = 0.0
    for one in range(count):
        square += centre[one] / (count + 1)

    overall, near = np.zeros(len(rows)), np.zeros(len(rows))
    for number in range(len(rows)):
        overall[number] = (rows[number].cosine[0] + rows[number].cosine[1]) / 2  # Of vector and text.
        near[number] = overall[number] * exp(-rows[number].gap)
    for number in range(len(rows)):
        row = rows[number]
        best = best_near = best_unlike = best_white = total = 0.0
        best_cosines = np.zeros(len(_COMPARED))
        for rival in range(len(rows)):
            if rival == number:
                continue
            for at in range(len(_COMPARED)):
                best_cosines[at] = max(best_cosines[at], rows[rival].cosine[at])
            if overall[rival] > best:
                best = overall[rival]
                row.rival_kinship = white[number + 1, rival + 1]
                row.rival_size = log(min(numbers[rival + 1, SIZE], LARGE))
                row.rival_closeness = exp(-rows[rival].gap)
            best_near = max(best_near, near[rival])
            best_unlike = max(best_unlike, overall[rival] * (1 - white[number + 1, rival + 1]))
            best_white = max(best_white, white[0, rival + 1])
            total += overall[rival]
        for at in range(len(_COMPARED)):
            row.over_rival[at] = row.cosine[at] - best_cosines[at]
        row.over_best, row.over_near = overall[number] - best, near[number] - best_near
        row.over_unlike = overall[number] - best_unlike
        row.over_usual = overall[number] - total / max(len(rows) - 1, 1)
        row.rivals = log(len(rows))

        row.white_cosine, row.white_over_rival = white[0, number + 1], white[0, number + 1] - best_white
        # The same about the centre of these groups and the origin, without which two would be opposite.
        lengths = (1 - 2 * centre[0] + square) * (1 - 2 * centre[number + 1] + square)
        product = white[0, number + 1] - centre[0] - centre[number + 1] + square
        row.white_local_cosine = product / sqrt(lengths + _TINY)
