"""Counting the background from documents."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storyforest_models.background import OTHER_LANGUAGE, THEMES, Background, hash_terms
from storyforest_models.tagging import LANGUAGES
from storyforest_models.weights import Arrays

# A term of fewer groups is one story's own, and must look as new in training as it will in use.
MIN_GROUPS = 3
# The mean of fewer documents says more of their subjects than of their language.
MIN_DOCUMENTS = 200


@dataclass(frozen=True)
class Document:
    group: str  # Its story or event. A group counts once, however often it was reported.
    lang: str
    terms: Collection[str]
    lower_case: Collection[str]
    names: Collection[str]
    vector: NDArray[np.float16]


def fit_background(documents: Sequence[Document], encoder: str) -> Background:
    by_language: defaultdict[str, list[Document]] = defaultdict(list)
    for document in documents:
        by_language[document.lang].append(document)
    by_language[OTHER_LANGUAGE] = list(documents)
    lower_case = Counter(term for document in documents for term in document.lower_case)
    names = Counter(term for document in documents for term in document.names)
    # Here and below, the empty term keeps a table from being empty.
    ordinary = ["", *(term for term, count in lower_case.items() if count >= max(2, names[term]))]
    arrays: Arrays = {"ordinary": np.unique(hash_terms(ordinary))}
    for lang, some in by_language.items():
        if len(some) < MIN_DOCUMENTS and lang not in (*LANGUAGES, OTHER_LANGUAGE):
            continue
        shares = {"": 0.0} | _shares(some)
        terms, rows = np.unique(hash_terms(list(shares)), return_index=True)
        arrays[f"{lang}.terms"] = terms
        arrays[f"{lang}.shares"] = np.array(list(shares.values()), np.float16)[rows]
        arrays[f"{lang}.centre"] = np.array([document.vector for document in some], np.float32).mean(0)
    centre = Background(arrays, encoder).centre
    centred = np.array([document.vector - centre(document.lang) for document in documents], np.float64)
    arrays["themes"] = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, :THEMES]
    return Background(arrays, encoder)


def _shares(documents: Sequence[Document]) -> dict[str, float]:
    groups: defaultdict[str, list[Document]] = defaultdict(list)
    for document in documents:
        groups[document.group].append(document)
    shares: defaultdict[str, float] = defaultdict(float)
    spread: Counter[str] = Counter()
    for group in groups.values():
        counts = Counter(term for document in group for term in document.terms)
        spread.update(counts.keys())
        for term, count in counts.items():
            shares[term] += count / len(group) / len(groups)
    return {term: share for term, share in shares.items() if spread[term] >= MIN_GROUPS}
