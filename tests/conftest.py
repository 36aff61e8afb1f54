import gc
import os
from contextlib import ExitStack, closing
from itertools import count
from unittest.mock import patch

import pytest
import redis

from storyforest.engine import backups
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.stores import open_store
from storyforest.store import redis_upgrade
from storyforest_models import ModelError, reader
from storyforest_models.encoder import DEFAULT_ENCODER, load_encoder
from tests import services
from tests.data import DATA
from tests.news import SAMPLE, analyse, read_jsonl
from tests.requirements import markers_for, unavailable
from tests.stores import fill_with_kept

_forests = count()

gc.set_threshold(50_000)  # As the commands do. Otherwise the collector keeps rescanning torch's objects.


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Mark the tests, and deal them to xdist's workers by the file, the long files first."""
    with_kafka = {test.path for test in items if "kafka" in test.fixturenames}
    for test in items:
        for marker in markers_for(test):
            test.add_marker(marker)
        # The files that share a broker go to one worker, so that it is started once.
        group = "kafka" if test.path in with_kafka else f"{test.path.parent.name}.{test.path.stem}"
        test.add_marker(pytest.mark.xdist_group(group))
    yield
    long = with_kafka | {test.path for test in items if test.get_closest_marker("long")}
    items.sort(key=lambda test: test.path not in long)


@pytest.fixture(scope="session")
def redis_installed():
    """For a test that starts a Redis of its own."""
    _require(services.redis_program)


@pytest.fixture(scope="session")
def kafka_installed():
    """For a test that starts a broker of its own."""
    _require(services.java_for_kafka)


def _require(find):
    try:
        find()
    except services.Unavailable as error:
        unavailable(error)


@pytest.fixture(scope="session")
def redis_url(redis_installed):
    with services.redis_server() as address:
        yield address


@pytest.fixture
def own_redis(redis_installed):
    """A server that the test may fill or reconfigure: its address, and a client."""
    with services.redis_server() as url, redis.Redis.from_url(url) as client:
        yield url, client


@pytest.fixture(scope="session")
def kafka(kafka_installed):
    with services.kafka_broker() as address:
        yield address


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        unavailable("the labelled news is absent; STORYFOREST_DATA names its folder")
    return DATA


@pytest.fixture(scope="session")
def encoder():
    """The default encoder. It takes seconds to load, so every later pipeline of this process shares it."""
    try:
        loaded = load_encoder(DEFAULT_ENCODER, "cpu")
    except ModelError as error:
        if "cannot be downloaded" not in str(error):
            raise
        unavailable(error)
    from storyforest_models.reader.neural import NeuralReader  # It imports torch.

    load_anew, shipped = reader.load_reader, NeuralReader(loaded)

    def load_reader(name, device, folder=None, tagger=None):
        if name != DEFAULT_ENCODER or device == "cuda":
            return load_anew(name, device, folder, tagger)
        return NeuralReader(loaded, folder, tagger) if folder or tagger else shipped

    with patch.object(reader, "load_reader", load_reader):
        yield loaded


@pytest.fixture(scope="session")
def pipeline(encoder):
    return Pipeline(device="cpu")


@pytest.fixture(scope="session")
def deep(encoder):
    return Pipeline(device="cpu", profile="deep")


@pytest.fixture(scope="session")
def sample(pipeline):
    """The invented sample, analysed, in order of time."""
    return analyse(pipeline, read_jsonl(SAMPLE))


@pytest.fixture(scope="session")
def fast():
    return Pipeline(profile="fast")


@pytest.fixture(scope="session")
def fast_sample(fast):
    return analyse(fast, read_jsonl(SAMPLE))


@pytest.fixture(scope="session")
def news(fast):
    """The first 30 articles of the sample, analysed in the fast profile."""
    return analyse(fast, read_jsonl(SAMPLE)[:30])


@pytest.fixture(params=["sqlite", "redis"])
def empty(request, tmp_path):
    """The location of a store that holds no other test's forests."""
    return str(tmp_path / "own.db") if request.param == "sqlite" else request.getfixturevalue("own_redis")[0]


@pytest.fixture
def old(empty, monkeypatch):
    """The location of the kept store of format 1."""
    monkeypatch.setattr(redis_upgrade, "LEASE_SECONDS", 0.5)
    fill_with_kept(empty, 1)
    return empty


@pytest.fixture
def unchecked(monkeypatch):
    """Lets a backup or a copy take scribbles for a sound forest."""
    monkeypatch.setattr(backups, "check", lambda store: (problem for problem in ()))


@pytest.fixture(params=["sqlite", "redis"])
def location(request, tmp_path):
    return str(tmp_path / "news.db") if request.param == "sqlite" else request.getfixturevalue("redis_url")


@pytest.fixture
def connect(location):
    """Opens connections to one forest that no other test uses, in each kind of store."""
    forest = f"forest {next(_forests)}"
    with ExitStack() as stack:
        yield lambda name=forest: stack.enter_context(closing(open_store(location, name)))


@pytest.fixture
def store():
    with closing(open_store(":memory:", "default")) as opened:
        yield opened


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory):
    """The search indexes of Redis stores go there. The encoder stays where it is."""
    with pytest.MonkeyPatch.context() as variables:
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        variables.setenv("HF_HOME", os.environ.get("HF_HOME") or f"{cache}/huggingface")
        variables.setenv(
            "PLAYWRIGHT_BROWSERS_PATH", os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or f"{cache}/ms-playwright"
        )
        variables.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STORYFOREST_")]:
        monkeypatch.delenv(name)
