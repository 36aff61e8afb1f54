"""Analysis of a batch of articles. It reads no store, so any number of workers can do it."""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from storyforest.analysis.lead import lead_of
from storyforest.analysis.terms import CAPITALISED, IN_LEAD, IN_TITLE, LOWER_CASE, NAME, NUMBER, read_terms
from storyforest.intake.article import Article
from storyforest_models.background import Background, hash_terms
from storyforest_models.encoder import Encoder

MAX_TERMS = 128
KEYWORD_CANDIDATES = 32


class Analysis(BaseModel):
    """What the cluster step needs to know of an article. The lists run in step, most salient term first."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    lang: str
    terms: list[str] = Field(max_length=MAX_TERMS)
    weights: list[Annotated[float, Field(gt=0, lt=100)]] = Field(description="By count and position.")
    flags: list[Annotated[int, Field(ge=0, lt=16)]] = Field(description="1 title, 2 lead, 4 name, 8 number.")
    keywords: list[str] = Field(description="The first terms, as they are written.")
    vector: bytes = Field(description="Little-endian float16.")
    encoder: str = Field(description="The fingerprint of the encoder's weights.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not len(self.keywords) <= len(self.terms) == len(self.weights) == len(self.flags):
            raise ValueError("the lists differ in length")
        if not np.isfinite(np.frombuffer(self.vector, "<f2")).all():
            raise ValueError("the vector is not finite")
        return self


class Analyser:
    def __init__(self, encoder: Encoder, background: Background) -> None:
        self._encoder = encoder
        self._background = background

    def analyse(self, articles: Sequence[Article]) -> list[Analysis]:
        vectors = self._encoder.encode([lead_of(article.title, article.text) for article in articles])
        return [
            self._analyse(article, vector.astype("<f2").tobytes())
            for article, vector in zip(articles, vectors, strict=True)
        ]

    def _analyse(self, article: Article, vector: bytes) -> Analysis:
        lang, found = read_terms(article.title, article.text)
        keys, terms = list(found), list(found.values())
        hashes = hash_terms(keys)
        flags = np.array([term.flags for term in terms], np.int64)
        # A capital in a headline or at a sentence's start makes no name of an ordinary word.
        likely_name = (flags & CAPITALISED > 0) & ~self._background.is_ordinary(hashes)
        is_name = ((flags & NAME > 0) | likely_name) & (flags & LOWER_CASE == 0)
        flags = flags & (IN_TITLE | IN_LEAD | NUMBER) | NAME * is_name
        counts = np.array([term.count for term in terms]).clip(min=1)
        weights = 1 + np.log(counts) + 1.0 * (flags & IN_TITLE > 0) + 0.5 * (flags & IN_LEAD > 0)
        salience = weights * self._background.rarity(hashes, lang) * np.where(is_name, 1.25, 1)
        best = np.argsort(-salience, kind="stable")[:MAX_TERMS]
        return Analysis(
            lang=lang,
            terms=[keys[index] for index in best],
            weights=weights[best].round(2).tolist(),
            flags=flags[best].tolist(),
            keywords=[terms[index].label for index in best[:KEYWORD_CANDIDATES]],
            vector=vector,
            encoder=self._encoder.fingerprint,
        )
