import pytest
import redis

from tests import services
from tests.conftest import unavailable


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
