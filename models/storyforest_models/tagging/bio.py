"""Spans as tags. Tag 0 is outside; type k begins with tag 2k + 1 and goes on with tag 2k + 2."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from storyforest_models.spans import Span
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.passage import Passage


def count_tags(types: Sequence[str]) -> int:
    return 2 * len(types) + 1


def tags_of(passage: Passage, spans: Iterable[Span], types: Sequence[str]) -> NDArray[np.int64]:
    """The tag of each unit. Of spans that overlap, the longest is kept."""
    tags = np.zeros(len(passage), np.int64)
    for span in sorted(spans, key=lambda span: span.start - span.end):
        first, end = passage.units_of(span.start, span.end)
        if first < end and not tags[first:end].any():
            tags[first:end] = 2 * types.index(span.type) + 2
            tags[first] -= 1
    return tags


def spans_of(
    batch: Batch, tags: torch.Tensor, scores: torch.Tensor, types: Sequence[str]
) -> list[list[Span]]:
    """The spans that some tags mark.

    A span has the type and score of its first unit, and ends with its sentence at the latest.
    """
    found = []
    rows = zip(batch.passages, tags.cpu().numpy(), scores.float().cpu().numpy(), strict=True)
    for passage, row, row_scores in rows:
        units = np.flatnonzero(row[: len(passage)])
        columns = (row, row_scores, passage.starts, passage.ends, passage.sentences)
        spans: list[Span] = []
        expected = None
        for unit, tag, score, start, end, sentence in zip(
            units.tolist(), *(column[units].tolist() for column in columns), strict=True
        ):
            if tag % 2 == 0 and (unit, sentence) == expected:
                spans[-1] = Span(spans[-1].start, end, spans[-1].type, spans[-1].score)
            else:
                spans.append(Span(start, end, types[(tag - 1) // 2], round(score, 3)))
            expected = unit + 1, sentence
        found.append(spans)
    return found
