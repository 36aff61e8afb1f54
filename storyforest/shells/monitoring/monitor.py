"""Reporting one process's figures, and on a server gathering everyone's."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event, Thread
from typing import Self, get_args

from storyforest.domain.errors import StoreError
from storyforest.engine.stores import open_store
from storyforest.shells.kafka.settings import Kafka, KafkaAway, KafkaRefused, Step
from storyforest.shells.monitoring.drift import measure_drift
from storyforest.shells.monitoring.exchange import Exchange
from storyforest.shells.monitoring.logs import log
from storyforest.shells.monitoring.overview import MINUTE, Overview, summarise
from storyforest.shells.monitoring.recorder import Recorder
from storyforest.shells.monitoring.reports import HISTORY, INTERVAL, Drift, Report, Role
from storyforest.store.contract import Store


class Monitor(Recorder):
    """A `Recorder` that, within `with`, makes a report every few seconds in a thread of its own.

    Reports go to Kafka if there is one, and otherwise stay in this process.
    """

    def __init__(self, role: Role, store: str | None = None, kafka: Kafka | None = None) -> None:
        super().__init__(role)
        self._location = store
        self._store: Store | None = None
        self._exchange = Exchange(kafka) if kafka else None
        self._drifts: dict[str, tuple[int, Drift | None]] = {}  # With the change at which each was measured.
        self._reports: deque[Report] = deque()
        self._notes: list[str] = []
        self._stopping = Event()
        self._thread = Thread(target=self._keep_reporting, name="monitor", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(2)  # Time for a last report, if Kafka is there.

    def overview(self, forest: str) -> Overview:
        """The figures for /ops.

        It asks Kafka nothing, and the store only for its size and the forest's drift.
        """
        with self._lock:
            reports, notes, own = list(self._reports), list(self._notes), self._peek()
        if self._exchange:  # Only what every replica can see.
            own = Report(own.time, own.process)
        try:
            self._measure_store(own, [forest])
        except StoreError as error:
            notes.append(str(error))
        return summarise([*reports, own], forest, own.time, notes)

    def report(self, *, every_forest: bool = False) -> None:
        """Make one report of what has happened since the last, and send or keep it."""
        with self._lock:
            report, forests = self._peek(), self._changed
            self._pending, self._changed = Report(report.time, self._process), set()
            if not self._exchange:
                self._reports.append(report)
            while self._reports and report.time - self._reports[0].time > HISTORY:
                self._reports.popleft()
        report.last = self._stopping.is_set()
        with suppress(StoreError):  # Whoever needs the store says so.
            if every_forest and (store := self._opened()):
                forests.update(report.process.forests if self._exchange else store.forests())
            self._measure_store(report, forests)
        if report.store_bytes is not None:
            self.metrics.store_bytes.set(report.store_bytes)
            self.metrics.store_limit.set(report.store_limit or float("inf"))
        for forest, drift in report.drift.items():
            self.metrics.single_share.labels(forest).set(drift.single_share)
            self.metrics.largest.labels(forest).set(drift.largest)
        if self._exchange:
            self._share(self._exchange, report)

    def _keep_reporting(self) -> None:
        for turn in count():
            is_last = self._stopping.is_set()
            try:
                self.report(every_forest=turn % (MINUTE // INTERVAL) == 0)
            except Exception:
                log.exception("A report for /ops has failed.")
            if is_last:
                break
            self._stopping.wait(INTERVAL.total_seconds())
        if self._exchange:
            self._exchange.close()
        if self._store:
            self._store.close()

    def _opened(self) -> Store | None:
        if self._location and not self._store:
            self._store = open_store(self._location, "default", create=False)
        return self._store

    def _measure_store(self, report: Report, forests: Iterable[str]) -> None:
        if store := self._opened():
            report.store_bytes, report.store_limit = store.size()
            report.drift = {forest: drift for forest in forests if (drift := self._drift(store.of(forest)))}

    def _drift(self, store: Store) -> Drift | None:
        seq = store.head().seq
        measured_at, drift = self._drifts.get(store.forest, (0, None))
        if seq != measured_at:
            drift = measure_drift(store, seq)
            self._drifts[store.forest] = seq, drift
        return drift

    def _share(self, exchange: Exchange, report: Report) -> None:
        role = self._process.role
        notes: list[str] = []
        outage = None
        try:
            for step in get_args(Step) if role == "serve" else [role]:
                with _noting(notes, f"The lag of {step} is unknown."):
                    report.lag[step] = exchange.lag(step)
                    self.metrics.lag.labels(step).set(report.lag[step])
            with _noting(notes, "This process's figures do not reach /ops."):
                exchange.send(report)
            if role == "serve":
                with _noting(notes, "The workers' figures cannot be read."):
                    for received in exchange.receive():
                        with self._lock:
                            self._reports.append(received)
        except KafkaAway as error:
            self.metrics.lag.clear()
            outage = str(error)
        for note in set(notes) - set(self._notes):
            log.warning("%s", note)
        self._notes = [*notes, outage] if outage else notes
        if role != "serve":  # A server can still answer queries.
            self.set_problem("kafka", outage)


@contextmanager
def _noting(notes: list[str], consequence: str) -> Iterator[None]:
    try:
        yield
    except KafkaRefused as error:
        notes.append(f"{consequence} {error}")
