"""The category and the media topic of an article or an event, where the model is sure of them."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.gist import FULL_WEIGHT, LEAD, VECTOR_LENGTH, Gist
from storyforest.domain.records import IndexedArticle
from storyforest_models import fast
from storyforest_models.category_names import CATEGORIES
from storyforest_models.subjects import MEDIA_TOPICS, MODEL, Evidence, SubjectModel
from storyforest_models.weights import find_weights

# The scale of each part of the evidence says how freely the model may lean on it.
TERMS_SCALE, CATEGORY_SCALE = 0.7, 0.2

_MARKS = dict(zip(CATEGORIES, np.eye(len(CATEGORIES), dtype=np.float32) * CATEGORY_SCALE, strict=True))
_TOPIC_NAMES = {
    name: topic
    for code, topic in MEDIA_TOPICS.items()
    for name in (code, f"medtop:{code}", topic.split()[0].rstrip(","))
    if name not in CATEGORIES
}


def categories_of(indexed_articles: Sequence[IndexedArticle], encoder: str) -> tuple[str, str]:
    """The category and the media topic of articles taken together. `encoder` made their vectors.

    Where users have trained their own categories, or use their own encoder, the articles' own vote stands.
    """
    indexed_articles = [
        indexed for indexed in indexed_articles if indexed.account.category
    ]  # The others' languages have no frames.
    if not indexed_articles:
        return "", ""
    ((voted, _),) = Counter(indexed.account.category for indexed in indexed_articles).most_common(1)
    if not (model := _models().get(encoder)):
        return voted, ""
    chances = [_chances(indexed.gist, indexed.account.category, encoder) for indexed in indexed_articles]
    category, topic = model.verdict(np.add.reduce(chances) / len(chances))
    return category if voted in CATEGORIES else voted, topic


def category_keys(indexed: IndexedArticle, encoder: str) -> list[str]:
    """What an article is found and counted by."""
    return [key for key in dict.fromkeys(categories_of([indexed], encoder)) if key]


def categories_meant(value: str) -> list[str]:
    """A filter's value is a category, or a media topic's name, first word or code."""
    name = " ".join(value.casefold().split())
    return list(dict.fromkeys([_TOPIC_NAMES.get(name, name), name, value]))


def evidence_of(indexed: IndexedArticle) -> Evidence:
    """What the subject model reads of an article."""
    return _evidence(indexed.gist, indexed.account.category)


@lru_cache(maxsize=4096)  # A growing event is described at each commit, from mostly the same articles.
def _chances(gist: Gist, category: str, encoder: str) -> NDArray[Any]:
    return _models()[encoder].chances(_evidence(gist, category))


def _evidence(gist: Gist, category: str) -> Evidence:
    vector = np.frombuffer(gist.vector, np.int8) * np.float32(1 / VECTOR_LENGTH)
    weights = np.frombuffer(gist.channel(LEAD), np.uint8)
    (held,) = weights.nonzero()
    dense = np.concatenate([vector, _MARKS.get(category, _MARKS["other"])])
    return Evidence(dense, gist.hashes[held], weights[held] * np.float32(TERMS_SCALE / FULL_WEIGHT))


@cache
def _models() -> dict[str, SubjectModel]:
    models = [SubjectModel.load(find_weights(name, None)) for name in (MODEL, f"{fast.FOLDER}/{MODEL}")]
    return {model.encoder: model for model in models}
