import pytest

from storyforest.shells.alerts import queue, watchers
from tests.receivers import receiving


@pytest.fixture
def receiver(monkeypatch):
    """A `Receiver`, and searches that look for work without delay."""
    monkeypatch.setattr(watchers, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(queue, "FIRST_PAUSE_SECONDS", 0.02)
    with receiving() as server:
        yield server
