import os
from contextlib import ExitStack, closing
from itertools import count

import pytest

from storyforest.engine.pipeline import Pipeline
from storyforest.engine.stores import open_store
from storyforest_models import ModelError
from tests import services
from tests.data import DATA
from tests.news import SAMPLE, analyse, read_jsonl

_forests = count()


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(f"In CI nothing may be missing: {reason}", pytrace=False)
    pytest.skip(f"NOT TESTED: {reason}")


def _serve(server):
    try:
        with server() as address:
            yield address
    except services.Unavailable as error:
        unavailable(error)


@pytest.fixture(scope="session")
def redis_url():
    yield from _serve(services.redis_server)


@pytest.fixture(scope="session")
def kafka():
    yield from _serve(services.kafka_broker)


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        unavailable("the labelled news is absent; STORYFOREST_DATA names its folder")
    return DATA


@pytest.fixture(scope="session")
def pipeline():
    pipeline = Pipeline(device="cpu")
    try:
        pipeline.analyser.analyse([])
    except ModelError as error:
        if "cannot be downloaded" not in str(error):
            raise
        unavailable(error)
    return pipeline


@pytest.fixture(scope="session")
def deep(pipeline):
    """The deep profile, on the encoder that is loaded already."""
    deep = Pipeline(device="cpu", profile="deep")
    vars(deep)["analyser"] = pipeline.analyser
    return deep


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
    with pytest.MonkeyPatch.context() as patch:
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        patch.setenv("HF_HOME", os.environ.get("HF_HOME") or f"{cache}/huggingface")
        patch.setenv(
            "PLAYWRIGHT_BROWSERS_PATH", os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or f"{cache}/ms-playwright"
        )
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STORYFOREST_")]:
        monkeypatch.delenv(name)
