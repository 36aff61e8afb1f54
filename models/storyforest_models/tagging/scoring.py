"""Running a head over many windows, and scoring what it finds."""

from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from typing import TypeVar

import torch

from storyforest_models.spans import Span
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.corpus import Document, Window

Result = TypeVar("Result")

_BATCH_SIZE = 32


def run_over(windows: Sequence[Window], head: Callable[[Batch], Iterable[Result]]) -> list[Result]:
    results: list[Result] = []
    with torch.inference_mode():
        for start in range(0, len(windows), _BATCH_SIZE):
            batch = Batch([window.passage for window in windows[start : start + _BATCH_SIZE]])
            with batch.precision():
                results += head(batch)
    return results


def score_spans(
    documents: Sequence[Document], windows: Sequence[Window], found: Sequence[Sequence[Span]]
) -> dict[str, float]:
    """Exact spans, against the documents' own: one that a window cuts in two counts as missed."""
    gold = {
        (row, span.start, span.end, span.type) for row, each in enumerate(documents) for span in each.spans
    }
    predicted = {
        (window.document, window.start + span.start, window.start + span.end, span.type)
        for window, spans in zip(windows, found, strict=True)
        for span in spans
    }
    untyped = score_sets({span[:3] for span in gold}, {span[:3] for span in predicted})
    return score_sets(gold, predicted) | {f"untyped_{name}": value for name, value in untyped.items()}


def score_sets(gold: Set[Hashable], predicted: Set[Hashable]) -> dict[str, float]:
    right = len(gold & predicted)
    return {
        "f1": 2 * right / max(1, len(gold) + len(predicted)),
        "precision": right / max(1, len(predicted)),
        "recall": right / max(1, len(gold)),
    }
