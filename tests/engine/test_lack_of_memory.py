"""Lack of memory, or a dead GPU, blames no article. tests/models/test_cuda.py fills a real card."""

import errno

import pytest
import torch

from storyforest.domain.errors import StoryForestError
from storyforest.engine.engine import Engine
from storyforest.engine.enricher import Enricher, due_stories
from tests.news import DAM, DAM_AGAIN, VOTE, received

BATCH = [received(row) for row in (DAM, DAM_AGAIN, VOTE)]
LACKS = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB."),
    RuntimeError("CUDA error: out of memory"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    MemoryError(),
    OSError(errno.ENOMEM, "Cannot allocate memory"),
]
DEAD_GPU = RuntimeError("CUDA error: unspecified launch failure\nCUDA kernel errors might be reported later.")


@pytest.fixture
def analyse_with(fast, monkeypatch):
    """Analyses BATCH with `trouble` called before each reading. Gives the ids passed on and set aside."""
    read = fast.analyser.reader.read

    def analyse(trouble):
        def troubled(texts, langs):
            if texts:
                trouble(texts)
            return read(texts, langs)

        monkeypatch.setattr(fast.analyser.reader, "read", troubled)
        passed = fast.analyse(BATCH, lambda failed, _: analyse.aside.append(failed.id))
        return [message.id for message in passed], analyse.aside

    analyse.aside = []
    return analyse


def failing(error, when):
    def trouble(texts):
        if when(texts):
            raise error

    return trouble


@pytest.mark.parametrize("error", LACKS)
def test_room_for_a_few_words_alone_blames_no_article(analyse_with, error):
    with pytest.raises(StoryForestError, match="run out of memory"):
        analyse_with(failing(error, lambda texts: len(texts[0]) > 100))
    assert analyse_with.aside == []


def test_nor_does_an_allocation_that_torch_really_refuses(analyse_with):
    with pytest.raises(StoryForestError, match="machine has run out of memory"):
        analyse_with(lambda texts: "Orlu" in texts[-1] and torch.empty(2**60, dtype=torch.uint8))
    assert analyse_with.aside == []


def test_nor_a_lack_of_memory_in_unknown_words(analyse_with):
    with pytest.raises(RuntimeError, match="status 7"):
        analyse_with(failing(RuntimeError("status 7"), lambda texts: len(texts[0]) > 100))
    assert analyse_with.aside == []


def test_room_for_one_article_at_a_time_is_enough(analyse_with):
    assert analyse_with(failing(LACKS[0], lambda texts: len(texts) > 1)) == (["dam", "dam-again", "vote"], [])


def test_a_fault_that_passes_costs_no_article(analyse_with):
    faults = [RuntimeError("status 7")]

    def trouble(texts):
        if "Orlu" in texts[0] and faults:
            raise faults.pop()

    assert analyse_with(trouble) == (["dam", "dam-again", "vote"], [])


def test_an_article_that_always_fails_is_still_set_aside(analyse_with):
    trouble = failing(IndexError(), lambda texts: any("Rescuers" in text for text in texts))
    assert analyse_with(trouble) == (["dam", "vote"], ["dam-again"])


def test_summaries_are_not_passed_over_for_lack_of_memory(store, pipeline, monkeypatch):
    Engine(store, pipeline.models).apply(pipeline.analyse(BATCH))
    monkeypatch.setattr(Enricher, "_make", lambda *_: failing(LACKS[0], bool)(True))
    with pytest.raises(StoryForestError, match="GPU has run out of memory"):
        pipeline.enricher.make(store, next(due_stories(store)))


def test_a_dead_gpu_is_one_line(analyse_with):
    with pytest.raises(StoryForestError, match=r"GPU has failed \(CUDA error: unspecified launch failure\)"):
        analyse_with(failing(DEAD_GPU, bool))
    assert analyse_with.aside == []


@pytest.mark.parametrize(
    ("error", "words"), [(DEAD_GPU, "GPU has failed"), (RuntimeError("status 7"), "status 7")]
)
def test_and_no_story_is_passed_over_while_nothing_can_be_read(store, pipeline, monkeypatch, error, words):
    pipeline.engine(store).apply(pipeline.analyse(BATCH))
    monkeypatch.setattr(Enricher, "_make", lambda *_: failing(error, bool)(True))
    monkeypatch.setattr(pipeline.analyser.reader, "read", lambda texts, _: failing(error, bool)(texts))
    with pytest.raises((StoryForestError, RuntimeError), match=words):
        pipeline.enricher.make(store, next(due_stories(store)))
