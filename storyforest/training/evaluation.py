"""Scoring the whole pipeline on a labelled stream."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any

from storyforest.domain.article import DEFAULT_FOREST, GOLD_LABELS
from storyforest.engine.ingestion import ingest_spool
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.spool import Spool
from storyforest.engine.stores import open_store
from storyforest.training.labelled import Labelled, b_cubed
from storyforest.views.reader import Reader
from storyforest.views.schemas import ArticleSummary


def evaluate_stream(
    stream: Sequence[Labelled], pipeline: Pipeline, batch_size: int, advance: Callable[[int], None]
) -> dict[str, Any]:
    """Ingest the articles, without their labels, into a temporary store."""
    with (
        closing(open_store(":memory:", DEFAULT_FOREST)) as store,
        closing(Spool(r.received for r in stream)) as spool,
    ):
        for counts in ingest_spool(pipeline, spool, lambda _: pipeline.engine(store), batch_size):
            advance(counts.new)
        return score_stream(stream, Reader(store).all_articles())


def score_stream(stream: Sequence[Labelled], articles: Iterable[ArticleSummary]) -> dict[str, Any]:
    """B-cubed for each level that has labels. The figures at the top are the events', if those have."""
    found = {article.id: article for article in articles}
    levels = {
        level: b_cubed(
            [getattr(row, level) for row in rows],
            [(row.block, getattr(found[row.received.id], level)) for row in rows],
        )
        for level in GOLD_LABELS
        if (rows := [row for row in stream if getattr(row, level)])
    }
    return {"articles": len(stream), **next(iter(levels.values())), **levels}
