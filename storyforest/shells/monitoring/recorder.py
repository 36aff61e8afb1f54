"""One process's figures, kept both as Prometheus metrics and for its next report."""

import math
import os
import socket
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from datetime import UTC, datetime
from importlib.metadata import version
from threading import RLock
from typing import get_args

from msgspec.structs import replace
from prometheus_client import generate_latest

from storyforest.domain.messages import EXCERPT_LENGTH
from storyforest.shells.monitoring.logs import log
from storyforest.shells.monitoring.metrics import Cause, ForestSeries, Metrics
from storyforest.shells.monitoring.reasons import add_reasons, kind_of
from storyforest.shells.monitoring.reports import (
    DELAY_RATIO,
    MAX_REJECTIONS,
    Process,
    Rejection,
    Report,
    Role,
    Stage,
    Work,
)

_OUTAGES = ("kafka", "store", "full")


class Recorder:
    """What the workers and the server tell of their batches, rejections and problems.

    Threads may share it.
    """

    def __init__(self, role: Role) -> None:
        self.metrics = Metrics(role)
        name = f"{socket.gethostname()}:{os.getpid()}"
        self._process = Process(name, role, version("storyforest"), datetime.now(UTC))
        self._pending = Report(datetime.now(UTC), self._process)
        self._changed: set[str] = set()  # Forests, since the last report.
        self._problems: dict[object, tuple[Cause, str]] = {}
        self._lock = RLock()
        self.describe()
        self.set_problem("starting", None)

    def describe(self, device: str = "", model: str = "") -> None:
        process = self._process
        process.device, process.model = device, model
        self.metrics.info.info(
            {"role": process.role, "version": process.version, "device": device, "model": model}
        )

    def set_forests(self, forests: Iterable[str]) -> None:
        with self._lock:
            before, now = set(self._process.forests), set(forests)
            self._process.forests = sorted(now)
            self._changed |= now - before
        self.metrics.forests.set(len(now))
        for forest in before - now:
            self.metrics.single_share.remove(forest)
            self.metrics.largest.remove(forest)

    @property
    def problem(self) -> str | None:
        """Why the process is not ready."""
        return self._process.problem

    def is_waiting_for(self, cause: Cause) -> bool:
        with self._lock:
            return cause in dict(self._problems.values())

    def set_problem(self, cause: Cause, problem: str | None) -> None:
        """Say why the process is not ready. None clears that cause."""
        self._set_problem(cause, (cause, problem) if problem else None)

    @contextmanager
    def trouble(self) -> Iterator[Callable[[Cause, str], None]]:
        """Like `set_problem`, for a problem that lasts until the block ends, whatever other threads find."""
        key = object()
        try:
            yield lambda cause, problem: self._set_problem(key, (cause, problem))
        finally:
            self._set_problem(key, None)

    def batch(self, stage: Stage, taken: int, given: int, seconds: float, backlog: int = 0) -> None:
        """Count a finished batch: the messages that it took in, and those that it passed on or stored.

        `backlog` is how many waited when it began, which a short rush may hide from the measured lag.
        """
        self.metrics.taken.labels(stage).inc(taken)
        self.metrics.given.labels(stage).inc(given)
        self.metrics.batch_size.labels(stage).observe(taken)
        self.metrics.batch_seconds.labels(stage).observe(seconds)
        with self._lock:
            work = self._pending.work
            work[stage] = work.get(stage, Work()) + Work(taken, given, batches=1, backlog=backlog)

    def rejected(self, stage: Stage, reasons: Sequence[str], forest: str = "") -> None:
        """Count one rejected message, with a reason for each of its articles that is at fault."""
        self.metrics.rejected.labels(stage).inc()
        kinds = Counter(kind_of(_shortened(reason)) for reason in reasons)
        with self._lock:
            self._pending.work.setdefault(stage, Work()).rejected += len(reasons)
            self._pending.reasons[forest] = add_reasons(self._pending.reasons.get(forest, {}), kinds)

    def show_rejection(self, stage: Stage, place: str, reason: str, excerpt: str) -> None:
        """List an article on /ops. It is for workers: what a server rejects is listed from the store."""
        texts = map(_shortened, (place, reason, excerpt))
        with self._lock:
            self._pending.rejections.append(Rejection(datetime.now(UTC), stage, *texts))
            del self._pending.rejections[:-MAX_REJECTIONS]

    def committed(self, forest: str, received: Iterable[datetime] = ()) -> None:
        """The forest has changed, and articles that were received at these times can be queried."""
        now = datetime.now(UTC)
        with self._lock:
            self._changed.add(forest)
            for moment in received:
                seconds = max((now - moment).total_seconds(), 0.001)
                self.metrics.delay.observe(seconds)
                power = round(math.log(seconds, DELAY_RATIO))
                self._pending.delays[power] = self._pending.delays.get(power, 0) + 1
                self._pending.placed[forest] = self._pending.placed.get(forest, 0) + 1

    def exposition(self, forests: Collection[str] | None = None) -> bytes:
        """The body of /metrics: all of it, or only the series that are about these forests."""
        registry = self.metrics.registry
        return generate_latest(registry if forests is None else ForestSeries(registry, forests))

    def _peek(self) -> Report:
        with self._lock:
            return replace(deepcopy(self._pending), time=datetime.now(UTC))

    def _take(self) -> Report:
        """What has happened since the last call."""
        with self._lock:
            report = self._peek()
            self._pending = Report(report.time, self._process)
        return report

    def _set_problem(self, key: object, problem: tuple[Cause, str] | None) -> None:
        with self._lock:
            before = dict(self._problems.values())
            self._problems.pop(key, None)
            if problem:
                self._problems[key] = problem
            now = dict(self._problems.values())
            self._process.problem = " ".join(now.values()) or None
            self.metrics.ready.labels(self._process.role).set(not now)
            for cause in get_args(Cause):
                self.metrics.waiting.labels(cause).set(cause in now)
            for cause in _OUTAGES:
                if cause in now.keys() - before.keys():
                    log.warning("Waiting: %s", now[cause])
                elif cause in before.keys() - now.keys():
                    log.info("No longer waiting for %s.", "Kafka" if cause == "kafka" else "the store")


def _shortened(text: str) -> str:
    return text[:EXCERPT_LENGTH].encode(errors="replace").decode()
