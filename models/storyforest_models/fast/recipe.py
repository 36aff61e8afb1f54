"""Distilling the lexicon from what the standard reader makes of some leads. It needs no labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression, Ridge

from storyforest_models import ModelError
from storyforest_models.fast.lexicon import Lexicon, Words, rows_in
from storyforest_models.fast.reader import NAME_TYPES, UNKNOWN
from storyforest_models.reader import Reading

MAX_WORDS = 30_000
MIN_GROUPS = 3  # A word of fewer stories must look as new in training as it will in use.
MEANING_AXES, VECTOR_AXES = 64, 128
DIRECTIONS = 8191
RIDGE = 1.0
CATEGORY_COST = 30.0
MIN_TRIGGER_SHARE = 0.45
MIN_NAME_SHARE = 0.5


def fit_lexicon(leads: Sequence[str], groups: Sequence[str], readings: Sequence[Reading]) -> Lexicon:
    """`groups` name the leads' stories. A group counts once, however often it was reported."""
    words = Words.of(leads)
    numbers = np.unique(groups, return_inverse=True)[1]
    hashes, holders = np.unique(
        np.unique(numbers[words.owners] << 32 | words.hashes).astype(np.uint32), return_counts=True
    )
    kept = np.sort((-holders).argsort(kind="stable")[: min(MAX_WORDS, (holders >= MIN_GROUPS).sum())])
    categories = [reading.category for reading in readings]
    if len(kept) < MEANING_AXES or len(set(categories)) < 3:
        raise ModelError("A lexicon needs more articles, of more kinds.")
    table, rarity = (
        hashes[kept],
        np.log1p((numbers.max() + 1) / np.append(holders[kept], 1)).astype(np.float32),
    )
    rows = rows_in(table, words.hashes)
    firsts, weights = words.weighed(rarity[rows])
    bags = csr_matrix((weights, (words.owners[firsts], rows[firsts])), (len(leads), len(table) + 1))[:, :-1]

    vectors = np.array([reading.vector for reading in readings], np.float64)
    is_ascii = np.array([lead[:20].isascii() for lead in leads])
    for script in filter(np.any, (is_ascii, ~is_ascii)):  # So that no axis is spent on the language.
        vectors[script] -= vectors[script].mean(0)
    shares = 1 / np.sqrt(np.bincount(numbers))[numbers]
    axes = np.linalg.eigh(vectors.T * shares @ vectors).eigenvectors[:, ::-1][:, :MEANING_AXES]
    meaning = Ridge(RIDGE, fit_intercept=False, solver="sparse_cg").fit(bags, vectors @ axes, shares)
    category = LogisticRegression(C=CATEGORY_COST, max_iter=300).fit(bags, categories, shares)
    meanings = np.vstack(
        [
            np.vstack([category.coef_, _to_scale(meaning.coef_, category.coef_)]).T,
            np.zeros(len(category.coef_) + MEANING_AXES),
        ]
    )
    scales = np.abs(meanings).max(1) / 127 + 1e-6

    trigger_types, tags = _count_tags(words, rows, readings, len(table))
    arrays = {
        "words": table,
        "rarity": rarity,
        "meanings": (meanings / scales[:, None]).round().astype(np.int8),
        "scales": scales.astype(np.float16),
        "bias": category.intercept_.astype(np.float32),
        "signs": np.random.default_rng(0).integers(0, 256, (DIRECTIONS, VECTOR_AXES // 8), np.uint8),
    }
    return Lexicon(arrays | tags, list(map(str, category.classes_)), trigger_types)


def _to_scale(meanings: NDArray[np.float64], logits: NDArray[np.float64]) -> NDArray[np.float64]:
    """Only a meaning's direction counts, and it shares a word's eight bits with the logits."""
    return np.asarray(meanings * 2 * logits.std() / meanings.std())


def _count_tags(
    words: Words, rows: NDArray[np.int64], readings: Sequence[Reading], size: int
) -> tuple[list[str], dict[str, NDArray[np.generic]]]:
    """What each word is when it is a trigger or a name often enough."""
    as_trigger: defaultdict[int, Counter[str]] = defaultdict(Counter)
    as_name: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for word, start, owner, row in zip(words.written, words.starts, words.owners, rows.tolist(), strict=True):
        reading, end = readings[owner], start + len(word)
        if row < size and end <= reading.characters:
            as_trigger[row][
                next((it.type for it in reading.triggers if (it.start, it.end) == (start, end)), "")
            ] += 1
            if word[0].isupper():
                as_name[row][
                    next((it.type for it in reading.entities if it.start <= start < it.end), "")
                ] += 1
    types = ["", *sorted({kind for counts in as_trigger.values() for kind in counts if kind})]
    triggers, odds, names = (
        np.zeros(size + 1, np.uint16),
        np.zeros(size + 1, np.float16),
        np.zeros(size + 1, np.uint8),
    )
    names[size] = UNKNOWN
    for row, counts in as_trigger.items():
        kind, odds[row] = _usual(counts, MIN_TRIGGER_SHARE)
        triggers[row] = types.index(kind)
    for row, counts in as_name.items():
        kind, _ = _usual(counts, MIN_NAME_SHARE)
        names[row] = NAME_TYPES.index(kind) if kind in NAME_TYPES else 0
    return types, {"triggers": triggers, "odds": odds, "names": names}


def _usual(counts: Counter[str], least: float) -> tuple[str, float]:
    """The commonest tag, if the share of any tag is enough; and that share."""
    share = (counts.total() - counts[""]) / (counts.total() + 0.5)
    return max(filter(None, counts), key=counts.__getitem__) if share >= least else "", share
