"""What a test needs of the machine, as its fixtures tell, and what happens if that is missing."""

import os

import pytest

# A test that uses one of the fixtures gets the marker. `make quick` chooses by these markers.
FIXTURES_BY_MARKER = {
    "server": {"redis_installed", "kafka_installed", "browser"},
    "encoder": {"encoder"},
    "real_news": {"data"},
}


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(f"In CI nothing may be missing: {reason}", pytrace=False)
    pytest.skip(f"NOT TESTED: {reason}")


def markers_for(test):
    used = set(test.fixturenames)
    # A fixture that comes in both kinds of store asks for Redis only when it runs.
    parameters = test.callspec.params.values() if hasattr(test, "callspec") else ()
    if any(isinstance(value, str) and value == "redis" for value in parameters):
        used.add("redis_installed")
    return [marker for marker, fixtures in FIXTURES_BY_MARKER.items() if used & fixtures]
