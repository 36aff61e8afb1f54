import pytest

from storyforest.engine.pipeline import Pipeline
from tests.news import SAMPLE, analyse, read_jsonl


@pytest.fixture(scope="session")
def fast():
    return Pipeline(profile="fast")


@pytest.fixture(scope="session")
def fast_sample(fast):
    return analyse(fast, read_jsonl(SAMPLE))
