"""Taking many articles through analysis and into their forests, in one process."""

from collections import deque
from collections.abc import Callable, Iterator

from storyforest.engine.engine import Counts, Engine
from storyforest.engine.lanes import LANES, RunningBatch, SetAside, refuse
from storyforest.engine.pipeline import BATCH_SIZE, Pipeline
from storyforest.engine.spool import Spool


def ingest_spool(
    pipeline: Pipeline,
    spool: Spool,
    engine_for: Callable[[str], Engine],
    batch_size: int = BATCH_SIZE,
    set_aside: SetAside = refuse,
) -> Iterator[Counts]:
    """Commit the articles batch by batch, and yield what became of each batch.

    The next batches are analysed while one is placed. `ingest`, `follow` and `Forest.add` call it.
    """
    yield Counts(known=spool.repeats)
    for forest in spool.forests():
        engine = engine_for(forest)
        forests_pipeline = pipeline.for_profile(engine.models.profile)
        running: deque[RunningBatch] = deque()
        for batch in spool.batches(forest, batch_size):
            unknown = engine.unknown(batch)
            yield Counts(known=len(batch) - len(unknown))
            running.append(forests_pipeline.start_analysis(unknown))
            if len(running) > LANES:
                yield engine.apply(running.popleft().wait(set_aside))
        for last in running:
            yield engine.apply(last.wait(set_aside))
