"""Trying again, with growing pauses, while Kafka or the store is away."""

from collections.abc import Callable
from typing import TypeVar

from tenacity import retry, retry_if_exception_type, wait_exponential, wait_random_exponential

from storyforest.shells.kafka.settings import KafkaAway
from storyforest.shells.monitoring import Monitor
from storyforest.shells.monitoring.metrics import Cause
from storyforest.store.contract import StoreAway, StoreFull
from storyforest_workers.step import NotOwner

T = TypeVar("T")

MAX_PAUSE_SECONDS = 5
_CAUSES: dict[type[Exception], Cause] = {KafkaAway: "kafka", StoreAway: "store", StoreFull: "full"}
# A pause doubles from 0.1 s to the limit, and half of it is random, so that workers do not return together.
_HALF_PAUSE = {"multiplier": 0.05, "max": MAX_PAUSE_SECONDS / 2}
_PAUSE = wait_exponential(**_HALF_PAUSE) + wait_random_exponential(**_HALF_PAUSE)


def with_retries(
    work: Callable[[], T], monitor: Monitor, wanted: Callable[[], bool] = lambda: True
) -> T | None:
    """Call `work` until it succeeds, and report the worker as not ready meanwhile.

    It returns None as soon as `wanted` is false.
    """
    with monitor.trouble() as trouble:

        @retry(retry=retry_if_exception_type((*_CAUSES, NotOwner)), wait=_PAUSE)
        def attempt() -> T | None:
            try:
                return work() if wanted() else None
            except tuple(_CAUSES) as error:
                trouble(_CAUSES[type(error)], str(error))
                raise

        return attempt()
