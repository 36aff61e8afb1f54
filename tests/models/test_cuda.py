"""The models on a real GPU. Two tests fill the card, so run them on one that nothing else is using."""

from contextlib import closing, contextmanager, suppress

import numpy as np
import pytest
import torch

from storyforest.domain.errors import StoryForestError
from storyforest.engine.engine import Engine
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.stores import open_store
from tests.news import SAMPLE, TALKS, analyse, export, groups, read_jsonl, received

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")

ROWS = [*read_jsonl(SAMPLE), TALKS]
MIB = 2**20


@pytest.fixture(scope="module")
def cuda():
    return Pipeline(device="cuda", profile="deep")


@contextmanager
def card_full_but_for(spare_bytes):
    """Takes the card's memory with plain allocations, down to the gaps in what torch has reserved."""
    torch.cuda.empty_cache()
    spare, held, size = torch.empty(spare_bytes, dtype=torch.uint8, device="cuda"), [], 2**36
    while size >= 512:
        with suppress(torch.OutOfMemoryError):
            while True:
                held.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
        size //= 2
    del spare
    torch.cuda.empty_cache()
    try:
        yield
    finally:
        held.clear()
        torch.cuda.empty_cache()


def refusals():
    return torch.cuda.memory_stats()["num_ooms"]


def test_cuda_and_cpu_agree_on_vectors_and_spans(deep, cuda):
    texts = [f"{row.get('title', '')}\n{row.get('text', '')}" for row in ROWS]
    langs = ["zh" if any("\u4e00" <= character <= "\u9fff" for character in text) else "en" for text in texts]
    both = [each.analyser.reader.read(texts, langs) for each in (deep, cuda)]
    cosines = [a.vector.astype(float) @ b.vector.astype(float) for a, b in zip(*both, strict=True)]
    on_cpu, on_cuda = (
        {
            (row, span.start, span.end, span.type)
            for row, reading in enumerate(readings)
            for span in (*reading.triggers, *reading.entities)
        }
        for readings in both
    )
    print(f"Least cosine {np.min(cosines):.5f}; spans {len(on_cpu)}, {len(on_cuda)}, {len(on_cpu & on_cuda)}")
    assert np.min(cosines) > 0.999
    assert 2 * len(on_cpu & on_cuda) >= 0.99 * (len(on_cpu) + len(on_cuda)) > 0


def test_cuda_and_cpu_agree_on_events_summaries_and_facts(deep, cuda):
    def grown(pipeline):
        with closing(open_store(":memory:", "default")) as store:
            engine = Engine(store, pipeline.models)
            engine.apply(analyse(pipeline, ROWS))
            pipeline.enrich(engine)
            events = [event for tree in export(store)[1] for event in tree.events]
            quotes = {(quote.article, quote.text) for event in events for quote in event.summary}
            facts = {(it.subject, it.relation, it.object) for event in events for it in event.facts}
            return groups(store), groups(store, "story"), quotes, facts

    for on_cpu, on_cuda in zip(grown(deep), grown(cuda), strict=True):
        print(f"{len(on_cpu)} on the CPU, {len(on_cuda)} on CUDA, {len(on_cpu & on_cuda)} on both")
        assert 2 * len(on_cpu & on_cuda) >= 0.9 * (len(on_cpu) + len(on_cuda)) > 0


def test_a_nearly_full_card_analyses_every_article_in_smaller_batches(cuda):
    rows = [row | {"id": f"{row['id']} {copy}"} for copy in range(10) for row in ROWS]
    expected = analyse(cuda, rows)
    with card_full_but_for(64 * MIB):
        before = refusals()
        messages = analyse(cuda, rows)
        assert refusals() > before
    for message, wanted in zip(messages, expected, strict=True):
        ours, theirs = (np.frombuffer(it.body.analysis.vector, "<f2") for it in (message, wanted))
        assert ours.astype(float) @ theirs.astype(float) > 0.999


@pytest.mark.parametrize("spare_mib", [0, 2, 4, 8, 16])
def test_a_full_card_blames_no_article_and_works_again_once_there_is_room(cuda, spare_mib):
    batch, aside = [received(row) for row in ROWS], []
    cuda.analyse(batch)
    with card_full_but_for(spare_mib * MIB):
        try:
            assert len(cuda.analyse(batch, lambda *failure: aside.append(failure))) == len(batch)
            assert spare_mib
        except StoryForestError as error:
            print(f"With {spare_mib} MiB: {error}")
            assert "The GPU has run out of memory" in str(error)
    assert aside == [] and len(cuda.analyse(batch)) == len(batch)
