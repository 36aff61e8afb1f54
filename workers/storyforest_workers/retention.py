"""Retention, in slices between batches."""

import time
from collections.abc import Iterator

from storyforest.engine import retention
from storyforest.shells.monitoring.logs import log
from storyforest_workers.ownership import Forests

_SLICE_SECONDS = 0.5


class Expiry:
    """Removes old articles, a slice at each call.

    Each forest is due when it is first owned, and again every few hours.
    """

    def __init__(self, forests: Forests, days: int) -> None:
        self._forests = forests
        self._days = days
        self._due: dict[str, float] = {}
        self._running: dict[str, Iterator[int]] = {}

    def __call__(self) -> None:
        started = time.monotonic()
        owned = self._forests.owned
        self._running = {forest: steps for forest, steps in self._running.items() if forest in owned}
        for forest in [forest for forest in owned if self._due.get(forest, started) <= started]:
            with self._forests.writing(forest) as engine:
                # After an error it is not put back, and so starts again.
                steps = self._running.pop(forest, None) or retention.expire(engine, self._days, relaying=True)
                for removed in steps:
                    if removed:
                        log.info("Retention has removed %d articles from %r.", removed, forest)
                    if time.monotonic() - started > _SLICE_SECONDS:
                        self._running[forest] = steps
                        return
            self._due[forest] = started + retention.EVERY_SECONDS
