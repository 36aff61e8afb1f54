"""Waiting for Kafka or the store."""

import random
from collections.abc import Callable, Iterator
from itertools import count
from time import sleep
from typing import TypeVar

from storyforest.shells.kafka.settings import KafkaAway
from storyforest.shells.monitoring import Monitor
from storyforest.shells.monitoring.metrics import Cause
from storyforest.store.contract import StoreAway, StoreFull
from storyforest_workers.step import NotOwner

T = TypeVar("T")

MAX_PAUSE_SECONDS = 5
_CAUSES: dict[type[Exception], Cause] = {KafkaAway: "kafka", StoreAway: "store", StoreFull: "full"}


def patiently(work: Callable[[], T], monitor: Monitor, wanted: Callable[[], bool] = lambda: True) -> T | None:
    """Try until it succeeds, and be not ready meanwhile. Gives None once it is no longer wanted."""
    pauses = _pauses()
    with monitor.trouble() as trouble:
        while wanted():
            try:
                return work()
            except (KafkaAway, StoreAway, StoreFull) as error:
                trouble(_CAUSES[type(error)], str(error))
            except NotOwner:
                pass
            sleep(next(pauses))
    return None


def _pauses() -> Iterator[float]:
    for tries in count():
        yield min(0.1 * 2 ** min(tries, 10), MAX_PAUSE_SECONDS) * random.uniform(0.5, 1)
