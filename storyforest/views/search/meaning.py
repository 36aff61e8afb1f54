"""Search by meaning: the cosine between a text's vector and the articles', each centred in its language."""

import threading
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.article import Article, ReceivedArticle
from storyforest.domain.gist import VECTOR_LENGTH
from storyforest.engine.models import check_forest
from storyforest.engine.pipeline import Pipeline
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views.search.backlog import Position

if TYPE_CHECKING:
    from tantivy import Searcher

Vector = NDArray[np.float32]

LEAST_COSINE = 0.3
_BLOCK = 512  # Vectors. So many stay in the processor's cache while they are turned to floats.


def vector_of(text: str, store: Store, pipeline: Pipeline) -> Vector:
    """The vector of a search's text, read as a headline.

    The pipeline must be that of the forest's profile.
    """
    check_forest(Tables(store), pipeline.models)
    asked = ReceivedArticle(article=Article(id="about", title=text), received_at=datetime.now(UTC))
    (message,) = pipeline.analyse([asked])
    analysis = message.body.analysis
    assert analysis
    centred = np.frombuffer(analysis.vector, "<f2") - pipeline.models.background.centre(analysis.lang)
    return np.asarray(centred / max(float(np.linalg.norm(centred)), 1e-9), np.float32)


class Vectors:
    """The index's vectors in memory, from the first search by meaning on. Later ones read only the new."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start("")

    def near(self, searcher: "Searcher", position: Position, vector: Vector) -> dict[int, float]:
        """The cosine of each article that is near the vector, by its number.

        Some may have been removed since.
        """
        with self._lock:
            self._read_new(searcher, position)
            if not self._numbers:
                return {}
            matrix = np.frombuffer(self._bytes, np.int8).reshape(len(self._numbers), -1)
            blocks = [matrix[start : start + _BLOCK] @ vector for start in range(0, len(matrix), _BLOCK)]
            del matrix  # A bytearray cannot grow while it is viewed.
            cosines = np.concatenate(blocks) / VECTOR_LENGTH
            rows = (cosines >= LEAST_COSINE).nonzero()[0].tolist()
            return dict(zip(map(self._numbers.__getitem__, rows), cosines[rows].tolist(), strict=True))

    def _start(self, build: str) -> None:
        self._build, self._generation = build, 0
        self._bytes = bytearray()
        self._numbers: list[int] = []
        self._rows: dict[int, int] = {}

    def _read_new(self, searcher: "Searcher", position: Position) -> None:
        from tantivy import FieldType, Query

        from storyforest.views.search.documents import SCHEMA

        if position.build != self._build or len(self._numbers) > 2 * searcher.num_docs:
            self._start(position.build)
        if position.generation <= self._generation:
            return
        new = Query.range_query(SCHEMA, "generation", FieldType.Integer, self._generation + 1)
        addresses = [address for _, address in searcher.search(new, searcher.num_docs).hits]
        for address, number in zip(addresses, searcher.fast_field_values("turn", addresses), strict=True):
            (vector,) = searcher.doc(address)["vector"]
            assert isinstance(number, int)
            if (row := self._rows.setdefault(number, len(self._numbers))) == len(self._numbers):
                self._numbers.append(number)
            self._bytes[row * len(vector) : (row + 1) * len(vector)] = vector
        self._generation = position.generation
