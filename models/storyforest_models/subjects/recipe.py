"""Fitting the subject model. `storyforest.training.frames` gives it the articles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from storyforest_models.category.recipe import read_table
from storyforest_models.fast.lexicon import rows_in
from storyforest_models.subjects import SCHEMES, SUBJECTS, Evidence, SubjectModel
from storyforest_models.thresholds import threshold_for

COST = 10.0
MAX_TERMS = 10_000
MIN_ARTICLES = 3  # That have a term.
PRECISION = 0.88


def invented_headlines() -> list[tuple[str, str]]:
    """Each after its subject. Those of the category model serve where a category is one subject."""
    renamed = {"legal": "crime", "protest": "unrest"}
    older = [
        (renamed.get(category, category), text) for category, text in read_table("invented-headlines.tsv")
    ]
    own = read_table(Path(__file__).with_name("invented-headlines.tsv"))
    return [(subject, text) for subject, text in [*older, *own] if subject in SUBJECTS]


def fit_subjects(
    articles: Sequence[Evidence], subjects: Sequence[str], weights: Sequence[float], encoder: str
) -> SubjectModel:
    """Every subject needs an example. The model is never unsure until `calibrated` has seen it."""
    counts = Counter(term for article in articles for term in article.terms.tolist())
    terms = np.array(
        sorted(it for it, count in counts.most_common(MAX_TERMS) if count >= MIN_ARTICLES), np.uint32
    )
    columns = rows_in(terms, np.concatenate([article.terms for article in articles]))
    rows = np.repeat(range(len(articles)), [len(article.terms) for article in articles])
    values = np.concatenate([article.weights for article in articles])
    bags = sparse.csr_matrix((values, (rows, columns)), (len(articles), len(terms) + 1))[:, :-1]
    dense = np.array([article.dense for article in articles])
    fitted = LogisticRegression(C=COST, max_iter=200, tol=3e-4).fit(
        sparse.hstack([dense, bags], "csr", np.float32),
        list(map(list(SUBJECTS).index, subjects)),
        np.array(weights),
    )
    own, by_term = np.split(fitted.coef_.T, [dense.shape[1]])
    scale = np.abs(by_term).max() / 127
    arrays = {
        "weights": own,
        "bias": fitted.intercept_,
        "terms": terms,
        "term_weights": np.pad(by_term / scale, ((0, 1), (0, 0))).round().astype(np.int8),
        "term_scale": np.array([scale]),
        "thresholds": np.zeros(len(SCHEMES)),
    }
    return SubjectModel(arrays, encoder)


def calibrated(
    model: SubjectModel, trial: SubjectModel, articles: Sequence[Evidence], subjects: Sequence[str]
) -> SubjectModel:
    """With the thresholds at which `trial`, which has not seen these articles, is right often enough."""
    chances = np.array([trial.chances(article) for article in articles])
    gold = list(map(list(SUBJECTS).index, subjects))
    thresholds = [
        threshold_for((sums := chances @ holds).max(1), sums.argmax(1) == holds[gold].argmax(1), PRECISION)
        for _, holds in SCHEMES
    ]
    return replace(model, arrays=model.arrays | {"thresholds": np.array(thresholds)})
