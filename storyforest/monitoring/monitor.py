"""One process's figures: it records them, reports them, and on a server gathers everyone's."""

import logging
import math
import os
import socket
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from threading import Event, Lock, Thread
from typing import Self, get_args

from msgspec.structs import replace
from prometheus_client import generate_latest

from storyforest.errors import StoreError, StoryForestError
from storyforest.kafka.settings import Kafka, KafkaAway, Step
from storyforest.monitoring.drift import measure_drift
from storyforest.monitoring.exchange import Exchange
from storyforest.monitoring.metrics import Cause, Metrics
from storyforest.monitoring.overview import SHOWN_REJECTIONS, Overview, summarise
from storyforest.monitoring.reports import (
    DELAY_RATIO,
    HISTORY,
    INTERVAL,
    Process,
    Rejection,
    Report,
    Role,
    Stage,
    Work,
)
from storyforest.store import open_store

log = logging.getLogger("storyforest")


class Monitor:
    """Safe to share between threads. Within `with`, a thread of its own measures and reports."""

    def __init__(self, role: Role, store: str | None = None, kafka: Kafka | None = None) -> None:
        self.metrics = Metrics(role)
        self._store = store
        self._exchange = kafka and Exchange(kafka)
        self._process = Process(f"{socket.gethostname()}:{os.getpid()}", role, version("storyforest"), _now())
        self._pending = Report(_now(), self._process)
        self._problems: dict[Cause, str] = {}
        self._changed: set[str] = set()
        self._reports: deque[Report] = deque()
        self._notes: list[str] = []
        self._lock = Lock()
        self._stopping = Event()
        self._thread = Thread(target=self._keep_reporting, name="monitor", daemon=True)
        self.describe()
        self.set_problem("starting", None)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(INTERVAL.total_seconds())

    def describe(self, device: str = "", model: str = "") -> None:
        process = self._process
        process.device, process.model = device, model
        self.metrics.info.info(
            {name: getattr(process, name) for name in ("role", "version", "device", "model")}
        )

    def set_forests(self, forests: Iterable[str]) -> None:
        self._process.forests = sorted(forests)
        self.metrics.forests.set(len(self._process.forests))

    @property
    def problem(self) -> str | None:
        """Why the process is not ready."""
        return self._process.problem

    def set_problem(self, cause: Cause, problem: str | None) -> None:
        with self._lock:
            self._problems[cause] = problem or ""
            self._process.problem = " ".join(filter(None, self._problems.values())) or None
            self.metrics.ready.labels(self._process.role).set(not self.problem)
            for each in get_args(Cause):
                self.metrics.waiting.labels(each).set(bool(self._problems.get(each)))

    def batch(self, stage: Stage, taken: int, given: int, seconds: float) -> None:
        self.metrics.taken.labels(stage).inc(taken)
        self.metrics.given.labels(stage).inc(given)
        self.metrics.batch_size.labels(stage).observe(taken)
        self.metrics.batch_seconds.labels(stage).observe(seconds)
        with self._lock:
            work = self._pending.work.setdefault(stage, Work())
            work.taken += taken
            work.given += given
            work.batches += 1

    def rejected(self, stage: Stage, place: str, reason: str, excerpt: str = "") -> None:
        self.metrics.rejected.labels(stage).inc()
        texts = (text[:300].encode(errors="replace").decode() for text in (place, reason, excerpt))
        with self._lock:
            self._pending.work.setdefault(stage, Work()).rejected += 1
            self._pending.rejections.append(Rejection(_now(), stage, *texts))
            del self._pending.rejections[:-SHOWN_REJECTIONS]

    def committed(self, forest: str, received: Iterable[datetime] = ()) -> None:
        """The forest has changed, and articles that were received at these times can be queried."""
        now = _now()
        with self._lock:
            self._changed.add(forest)
            for moment in received:
                seconds = max((now - moment).total_seconds(), 0.001)
                self.metrics.delay.observe(seconds)
                power = round(math.log(seconds, DELAY_RATIO))
                self._pending.delays[power] = self._pending.delays.get(power, 0) + 1

    def exposition(self) -> bytes:
        """The body of /metrics."""
        return generate_latest(self.metrics.registry)

    def overview(self, forest: str) -> Overview:
        """It asks Kafka nothing, and the store only for its size and the forest's drift."""
        with self._lock:
            reports, notes = list(self._reports), list(self._notes)
            own = self._snapshot()
        if self._exchange:  # Only what every replica can see.
            own = Report(own.time, own.process)
        try:
            self._measure_store(own, [forest])
        except StoreError as error:
            notes.append(str(error))
        return summarise([*reports, own], forest, own.time, notes)

    def _snapshot(self) -> Report:
        pending = self._pending
        work = {stage: replace(each) for stage, each in pending.work.items()}
        return Report(
            _now(), replace(self._process), False, work, dict(pending.delays), list(pending.rejections)
        )

    def _keep_reporting(self) -> None:
        self.report()
        while not self._stopping.wait(INTERVAL.total_seconds()):
            self.report()
        self.report()
        if self._exchange:
            self._exchange.close()

    def report(self) -> None:
        with self._lock:
            report, changed = self._snapshot(), self._changed
            self._pending, self._changed = Report(report.time, self._process), set()
            if not self._exchange:
                self._reports.append(report)
        report.last = self._stopping.is_set()
        with suppress(StoreError):  # Whoever needs the store says so.
            self._measure_store(report, changed)
        if self._exchange:
            self._share(self._exchange, report)
        with self._lock:
            while self._reports and report.time - self._reports[0].time > HISTORY:
                self._reports.popleft()

    def _measure_store(self, report: Report, forests: Iterable[str]) -> None:
        if not self._store:
            return
        with closing(open_store(self._store, "default", create=False)) as store:
            report.store_bytes = getattr(store, "size", int)()
        self.metrics.store_bytes.set(report.store_bytes)
        drifts = {}
        for forest in forests:
            with closing(open_store(self._store, forest, create=False)) as store:
                if drift := measure_drift(store):
                    drifts[forest] = drift
                    self.metrics.single_share.labels(forest).set(drift.single_share)
                    self.metrics.largest.labels(forest).set(drift.largest)
        report.drift = drifts

    def _share(self, exchange: Exchange, report: Report) -> None:
        role = self._process.role
        notes: list[str] = []
        try:
            for step in get_args(Step) if role == "serve" else [role]:
                with _noting(notes, f"The lag of {step} is unknown."):
                    if (lag := exchange.lag(step)) is not None:
                        report.lag[step] = lag
                        self.metrics.lag.labels(step).set(lag)
            with _noting(notes, "This process's figures do not reach /ops."):
                exchange.send(report)
            if role == "serve":
                with _noting(notes, "The workers' figures cannot be read."):
                    received = list(exchange.receive())
                    with self._lock:
                        self._reports += received
            self.set_problem("kafka", None)
        except KafkaAway as error:
            self.metrics.lag.clear()
            notes.append(str(error))
            if role != "serve":  # A server can still answer queries.
                self.set_problem("kafka", str(error))
        for note in set(notes) - set(self._notes):
            log.warning("%s", note)
        self._notes = notes


@contextmanager
def _noting(notes: list[str], consequence: str) -> Iterator[None]:
    try:
        yield
    except KafkaAway:
        raise
    except StoryForestError as error:
        notes.append(f"{consequence} {error}")


def _now() -> datetime:
    return datetime.now(UTC)
