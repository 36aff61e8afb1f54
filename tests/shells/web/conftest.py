from contextlib import closing
from itertools import count

import httpx
import pytest

from storyforest.engine.engine import Engine
from storyforest.engine.enricher import due_stories
from storyforest.engine.stores import open_store
from tests.news import feed
from tests.serving import serving, wait_for

_forests = count()


@pytest.fixture(scope="session", params=["sqlite", "redis"])
def served(request, pipeline, sample, tmp_path_factory):
    """The store and the address of a server that does the processing. Its own forest holds the sample."""
    path = str(tmp_path_factory.mktemp("served") / "news.db")
    location = path if request.param == "sqlite" else request.getfixturevalue("redis_url")
    with closing(open_store(location, "served")) as store:
        feed(engine := Engine(store, pipeline.models), sample)
        pipeline.enrich(engine)
        with serving(location, forest="served", pipeline=pipeline) as address:
            yield store, address


@pytest.fixture
def reading(served):
    """A client of the sample."""
    with httpx.Client(base_url=served[1], timeout=60, verify=False) as client:  # No certificates to load.
        yield client


@pytest.fixture
def writing(served):
    """A client of an empty forest, which is its `store`."""
    forest = f"served {next(_forests)}"

    def in_forest(request):
        if "forest" not in request.url.params:
            request.url = request.url.copy_add_param("forest", forest)

    with httpx.Client(
        base_url=served[1], timeout=60, verify=False, event_hooks={"request": [in_forest]}
    ) as client:
        client.store = served[0].of(forest)
        client.settle = lambda: wait_for(lambda: not any(due_stories(client.store)))  # Summaries come later.
        yield client
