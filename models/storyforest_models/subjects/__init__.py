"""What an article is about, from what a forest stores of it. See README.md beside this file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from storyforest_models.category_names import CATEGORIES
from storyforest_models.fast.lexicon import rows_in
from storyforest_models.svm import Matrix
from storyforest_models.weights import Arrays, read_weights, write_weights

MODEL = "subjects"
# IPTC's top-level Media Topics (CC BY 4.0), by their codes.
MEDIA_TOPICS = {
    "01000000": "arts, culture, entertainment and media",
    "02000000": "crime, law and justice",
    "03000000": "disaster, accident and emergency incident",
    "04000000": "economy, business and finance",
    "05000000": "education",
    "06000000": "environment",
    "07000000": "health",
    "08000000": "human interest",
    "09000000": "labour",
    "10000000": "lifestyle and leisure",
    "11000000": "politics and government",
    "12000000": "religion",
    "13000000": "science and technology",
    "14000000": "society",
    "15000000": "sport",
    "16000000": "conflict, war and peace",
    "17000000": "weather",
}
# A subject is narrow enough to lie within one category and one media topic, so one model gives both.
SUBJECTS = {
    subject: (category, MEDIA_TOPICS[f"{number:02}000000"])
    for subject, category, number in (
        ("arts", "entertainment", 1),
        ("crime", "legal", 2),
        ("violence", "attack", 2),
        ("accident", "accident", 3),
        ("earthquake", "earthquake", 3),
        ("fire", "fire", 3),
        ("flood", "flood", 3),
        ("poisoning", "poisoning", 3),
        ("disaster", "accident", 3),
        ("business", "business", 4),
        ("education", "other", 5),
        ("environment", "other", 6),
        ("health", "health", 7),
        ("celebrity", "entertainment", 8),
        ("people", "other", 8),
        ("labour", "business", 9),
        ("lifestyle", "other", 10),
        ("politics", "politics", 11),
        ("election", "election", 11),
        ("religion", "other", 12),
        ("science", "science", 13),
        ("society", "other", 14),
        ("sport", "sport", 15),
        ("war", "attack", 16),
        ("unrest", "protest", 16),
        ("weather", "weather", 17),
    )
}
# For the categories and then the media topics: their names, and which subjects each one holds.
SCHEMES = [
    (names, np.array([[pair[side] == name for name in names] for pair in SUBJECTS.values()], np.float64))
    for side, names in enumerate((CATEGORIES, tuple(MEDIA_TOPICS.values())))
]


@dataclass(frozen=True)
class Evidence:
    """What the model reads of one article."""

    dense: NDArray[Any]  # Its vector, and then its first category as a one among zeros.
    terms: NDArray[np.uint32]  # Hashes.
    weights: NDArray[Any]


@dataclass(frozen=True)
class SubjectModel:
    """Multinomial logistic regression. "term_weights" has a row for each of "terms", and a last of zeros."""

    arrays: Arrays
    encoder: str

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays, notes = read_weights(path)
        return cls(arrays | {"weights": arrays["weights"].astype(np.float32)}, notes["encoder"])

    def save(self, path: Path) -> None:
        arrays = self.arrays | {"weights": self.arrays["weights"].astype(np.float16)}
        write_weights(path, arrays, {"encoder": self.encoder})

    def chances(self, article: Evidence) -> Matrix:
        """The probability of each of `SUBJECTS`."""
        arrays = self.arrays
        by_terms = article.weights @ arrays["term_weights"][rows_in(arrays["terms"], article.terms)]
        logits = article.dense @ arrays["weights"] + by_terms * arrays["term_scale"] + arrays["bias"]
        odds = np.exp(logits - logits.max())
        return np.asarray(odds / odds.sum())

    def verdict(self, chances: Matrix) -> tuple[str, str]:
        """The category and the media topic. Either is empty if the model is unsure of it."""
        category, topic = (
            names[sums.argmax()] if (sums := chances @ holds).max() >= threshold else ""
            for (names, holds), threshold in zip(SCHEMES, self.arrays["thresholds"], strict=True)
        )
        return category, topic
