import json
from base64 import b64decode
from pathlib import Path

import pytest
import redis

from storyforest.engine import backups
from storyforest.engine.models import load_models
from storyforest.engine.pipeline import Pipeline
from storyforest.store import redis_upgrade
from tests import services
from tests.conftest import unavailable
from tests.news import SAMPLE, analyse, read_jsonl
from tests.store.test_formats import kept


@pytest.fixture(scope="session")
def fast():
    """The models of the fast profile."""
    return load_models(None, "fast")


@pytest.fixture(scope="session")
def news():
    """Some of the invented sample, analysed in the fast profile."""
    return analyse(Pipeline(profile="fast"), read_jsonl(SAMPLE)[:30])


@pytest.fixture
def own_redis():
    """A server that the test may fill or reconfigure: its address, and a client."""
    try:
        with services.redis_server() as url, redis.Redis.from_url(url) as client:
            yield url, client
    except services.Unavailable as error:
        unavailable(error)


@pytest.fixture(params=["sqlite", "redis"])
def empty(request, tmp_path):
    """The location of a store that holds no other test's forests."""
    return str(tmp_path / "own.db") if request.param == "sqlite" else request.getfixturevalue("own_redis")[0]


@pytest.fixture
def old(empty, monkeypatch):
    """The location of the kept store of format 1."""
    monkeypatch.setattr(redis_upgrade, "LEASE_SECONDS", 0.5)
    if "://" in empty:
        with redis.Redis.from_url(empty) as client, client.pipeline() as together:
            for key, value in json.loads(kept(1, "redis.json")).items():
                together.restore(key, 0, b64decode(value))
            together.execute()
    else:
        Path(empty).write_bytes(kept(1, "sqlite"))
    return empty


@pytest.fixture
def unchecked(monkeypatch):
    """Lets scribbles pass for a sound forest."""
    monkeypatch.setattr(backups, "check", lambda store: (problem for problem in ()))
