"""The spans that could be arguments, and their pairs with the triggers of the same sentence."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from storyforest_models.pos import TAGS
from storyforest_models.spans import ENTITY_TYPES, PARTICIPANT, Span
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.passage import Passage

KINDS = (*ENTITY_TYPES, PARTICIPANT)
# A pair is described by these many units, and by these many facts, each a number below FACT_VALUES.
UNITS, FACTS, FACT_VALUES = 7, 6, 24

_KIND_NUMBERS = {kind: number for number, kind in enumerate(KINDS)}
_LETTERS = np.array([{"NOUN": b"n", "PROPN": b"n", "NUM": b"d"}.get(tag, b" ") for tag in TAGS])
_NOUN_PHRASE = re.compile(rb"d*n+|d+")
_PAUSE = re.compile("[,;:，；：]")
_DISTANCES = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 36])


@dataclass(frozen=True)
class Pairs:
    """A row for each pair in a batch. `triggers` and `candidates` index the lists of the pair's passage."""

    passages: NDArray[np.int64]
    triggers: NDArray[np.int64]
    candidates: NDArray[np.int64]
    units: NDArray[np.int64]  # Counted through the whole batch, padding included.
    facts: NDArray[np.int64]


def noun_phrases(passage: Passage, taken: list[Span]) -> list[Span]:
    """Runs of English nouns with their numbers, outside the spans that are already taken."""
    letters = bytearray(_LETTERS[passage.pos].tobytes())
    starts, ends = passage.starts.tolist(), passage.ends.tolist()
    edges = np.array([(span.start, span.end) for span in taken], np.int64).reshape(-1, 2)
    for first, end in passage.starts.searchsorted(edges).tolist():
        letters[first:end] = b" " * (end - first)
    # A phrase may not run on from a headline into the text.
    openings = (np.flatnonzero(np.diff(passage.sentences)) + 1).tolist()
    return [
        Span(starts[match.start()], ends[match.end() - 1], PARTICIPANT)
        for first, end in zip([0, *openings], [*openings, len(letters)], strict=True)
        for match in _NOUN_PHRASE.finditer(letters, first, end)
    ]


def whole_words(passage: Passage, mentions: list[Span]) -> list[Span]:
    """Move the edges of Chinese mentions out to those of words, and join the pieces of one word."""
    edges = [0, *accumulate(len(word) for word, _ in passage.segments)]
    widened: list[Span] = []
    for span in mentions:
        start, end = edges[bisect_right(edges, span.start) - 1], edges[bisect_left(edges, span.end)]
        if widened and start < widened[-1].end:
            start = widened.pop().start
        widened.append(Span(start, end, span.type, span.score))
    return [span for span in widened if span.end - span.start > 1]


def pair_up(batch: Batch, triggers: list[list[Span]], candidates: list[list[Span]]) -> Pairs:
    """Pair each trigger with each candidate of its sentence, and describe the pairs.

    Each passage's spans must be in the text's order. The whole batch is treated as one long text.
    """
    trigger_rows, trigger_indices, trigger, trigger_end, trigger_sentences = _locate(batch, triggers)
    rows, indices, first, end, sentences = _locate(batch, candidates)
    kinds = np.array([_KIND_NUMBERS[span.type] for spans in candidates for span in spans], np.int64)
    pauses = np.concatenate(
        [
            row * batch.width
            + passage.starts.searchsorted([match.start() for match in _PAUSE.finditer(passage.text)])
            for row, passage in enumerate(batch.passages)
        ]
    )
    mine, other = np.nonzero(trigger_sentences[:, None] == sentences)
    apart = (end[other] <= trigger[mine]) | (first[other] >= trigger_end[mine])
    mine, other = mine[apart], other[apart]
    is_after = first[other] > trigger[mine]
    gap_start = np.where(is_after, trigger_end[mine], end[other])
    gap_end = np.where(is_after, first[other], trigger[mine])

    def count_between(places: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.asarray(places.searchsorted(gap_end) - places.searchsorted(gap_start)).clip(max=4)

    alike = np.sort(kinds * batch.mask.numel() + first)
    own_kind = kinds[other] * batch.mask.numel()
    alike_between = np.minimum(
        alike.searchsorted(own_kind + gap_end) - alike.searchsorted(own_kind + gap_start), 1
    )
    facts = [
        kinds[other],
        _DISTANCES.searchsorted(gap_end - gap_start, "right"),
        count_between(first),
        count_between(trigger),
        count_between(pauses),
        2 * kinds[other] + alike_between,
    ]
    units = [first[other] - 1, first[other], end[other] - 1, end[other]]
    units += [trigger[mine] - 1, trigger[mine], trigger_end[mine]]
    offsets = rows[other, None] * batch.width
    last_units = np.array([len(passage) - 1 for passage in batch.passages])[rows[other], None]
    return Pairs(
        trigger_rows[mine],
        trigger_indices[mine],
        indices[other],
        np.stack(units, 1).clip(offsets, offsets + last_units),
        2 * np.stack(facts, 1) + is_after[:, None],
    )


def _locate(batch: Batch, spans: list[list[Span]]) -> NDArray[np.int64]:
    """Five rows: each span's passage, index there, first unit, end unit and sentence."""
    columns = []
    for row, (passage, some) in enumerate(zip(batch.passages, spans, strict=True)):
        located = np.empty((5, len(some)), np.int64)
        located[0], located[1] = row, range(len(some))
        located[2] = passage.ends[:-1].searchsorted([span.start for span in some], "right")
        located[3] = passage.starts.searchsorted([span.end for span in some])
        located[4] = passage.sentences[located[2]] * len(spans) + row
        located[2:4] += row * batch.width
        columns.append(located)
    return np.concatenate(columns, axis=1)
