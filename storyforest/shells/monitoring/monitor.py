"""Reporting one process's figures, and on a server gathering everyone's."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from threading import Event, Lock, Thread
from typing import Self, get_args

from msgspec.structs import replace

from storyforest.domain.errors import StoreError
from storyforest.engine.stores import open_store
from storyforest.shells.kafka.settings import Kafka, KafkaAway, KafkaRefused, Step
from storyforest.shells.monitoring.drift import measure_drift
from storyforest.shells.monitoring.exchange import Exchange
from storyforest.shells.monitoring.logs import log
from storyforest.shells.monitoring.overview import MINUTE, Overview, summarise
from storyforest.shells.monitoring.recorder import Recorder
from storyforest.shells.monitoring.reports import HISTORY, INTERVAL, Drift, Report, Role, Stage
from storyforest.shells.monitoring.roll_call import LONG_AGO, SILENCE, Hearing
from storyforest.store.contract import Store

COUNTS_SECONDS = 1  # The longest that a batch waits for its counts to be sent.


class Monitor(Recorder):
    """A `Recorder` that, within `with`, makes a report every few seconds.

    Reports go to Kafka if there is one, and otherwise stay in this process. One thread measures the store and
    another reports, so that a process whose store hangs is not taken for dead.
    """

    def __init__(self, role: Role, store: str | None = None, kafka: Kafka | None = None) -> None:
        super().__init__(role)
        self._location = store
        self._store: Store | None = None
        self._exchange = Exchange(kafka) if kafka else None
        self._drifts: dict[str, tuple[int, Drift | None]] = {}  # With the change at which each was measured.
        self._reports: dict[tuple[Role, str, int], Report] = {}  # One for each process and interval.
        self._notes: list[str] = []
        self._hearing = Hearing(LONG_AGO, LONG_AGO)
        self._was_away = False  # Kafka, since reports were last read.
        self._is_heard = False  # The last report got through.
        self._sending = Lock()
        self._counting = Thread()  # The last one of `send_counts`.
        self._stopping = Event()
        self._threads = [
            Thread(target=target, name="monitor", daemon=True)
            for target in (self._keep_measuring, self._keep_reporting)
        ]
        if kafka:
            self.metrics.uses_kafka.set(1)

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._process.failure = (str(error) or type(error).__name__)[:300] if error else None
        self.close()

    def close(self) -> None:
        """Send the last report, if Kafka is there. Without it, this process would pass for dead."""
        self._stopping.set()
        for thread, seconds in zip(self._threads, (1, 3), strict=True):
            if thread.is_alive():
                thread.join(seconds)

    def overview(self, forest: str) -> Overview:
        """The figures for /ops.

        It asks Kafka nothing, and the store, unless that is away, for its size and the forest's drift.
        """
        with self._lock:
            reports, notes, own = list(self._reports.values()), list(self._notes), self._peek()
        if self._exchange:  # Only what every replica can see.
            own = Report(own.time, own.process)
        try:
            if not self.is_waiting_for("store"):
                self._measure_store(own, [forest])
        except StoreError as error:
            notes.append(str(error))
        return summarise([*reports, own], forest, own.time, notes, self._hearing if self._exchange else None)

    def report(self, *, every_forest: bool = False) -> None:
        """Do one turn of both threads."""
        self._measure(every_forest)
        self._report()

    def send_counts(self) -> None:
        """Report at once, without measuring, unless reports are not getting through.

        A worker calls it before it acknowledges a batch, so that being killed loses no count. Another thread
        sends it, because a report that hangs or fails must not stop the work.
        """
        if self._is_heard and not self._counting.is_alive():
            self._counting = Thread(target=self._try_to_send, name="monitor", daemon=True)
            self._counting.start()
            self._counting.join(COUNTS_SECONDS)

    def _try_to_send(self) -> None:
        if self._exchange:
            with suppress(KafkaAway, KafkaRefused):  # A later report has the counts, and says what is wrong.
                self._send(self._exchange, {})

    def _keep_measuring(self) -> None:
        turns = count()
        self._repeat(lambda: self._measure(every_forest=next(turns) % (MINUTE // INTERVAL) == 0))
        if self._store:
            self._store.close()

    def _keep_reporting(self) -> None:
        self._repeat(self._report)
        self._try_to_send()
        if self._exchange:
            self._exchange.close()

    def _repeat(self, turn: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                turn()
            except Exception:
                log.exception("A report for /ops has failed.")
            self._stopping.wait(INTERVAL.total_seconds())

    def _measure(self, every_forest: bool) -> None:
        """Put the store's size, and the drift of the forests that have changed, into the next report."""
        with self._lock:
            forests, self._changed = self._changed, set()
        measured = Report(datetime.now(UTC), self._process)
        with suppress(StoreError):  # Whoever needs the store says so.
            if every_forest and (store := self._opened()):
                forests.update(self._process.forests if self._exchange else store.forests())
            self._measure_store(measured, forests)
        if measured.store_bytes is not None:
            self.metrics.store_bytes.set(measured.store_bytes)
            self.metrics.store_limit.set(measured.store_limit or float("inf"))
        for forest, drift in measured.drift.items():
            self.metrics.single_share.labels(forest).set(drift.single_share)
            self.metrics.largest.labels(forest).set(drift.largest)
        with self._lock:
            self._pending = self._pending.followed_by(measured)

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

    def _report(self) -> None:
        with self._lock:
            oldest = datetime.now(UTC) - HISTORY
            self._reports = {key: report for key, report in self._reports.items() if report.time > oldest}
            if not self._exchange:
                return self._keep(self._take())
        return self._share(self._exchange)

    def _keep(self, report: Report) -> None:
        """A worker reports each batch, so those of one interval are added up."""
        key = report.process.role, report.process.name, (report.time - LONG_AGO) // INTERVAL
        with self._lock:
            earlier = self._reports.get(key)
            self._reports[key] = earlier.followed_by(report) if earlier else report

    def _share(self, exchange: Exchange) -> None:
        is_server = self._process.role == "serve"
        notes: list[str] = []
        outage = None
        try:
            lags = self._measure_lags(exchange, notes)
            with _noting(notes, "This process's figures do not reach /ops."):
                self._send(exchange, lags)
            if is_server:
                with _noting(notes, "The workers' figures cannot be read."):
                    self._receive(exchange)
        except KafkaAway as error:
            self.metrics.lag.clear()
            self._is_heard, self._was_away, outage = False, True, str(error)
        for note in set(notes) - set(self._notes):
            log.warning("%s", note)
        self._notes = [*notes, outage] if outage else notes
        if not is_server:  # A server can still answer queries.
            self.set_problem("kafka", outage)

    def _measure_lags(self, exchange: Exchange, notes: list[str]) -> dict[Stage, int]:
        role = self._process.role
        lags: dict[Stage, int] = {}
        for step in get_args(Step) if role == "serve" else [role]:
            with _noting(notes, f"The lag of {step} is unknown."):
                if (lag := exchange.lag(step)) is None:
                    self.metrics.lag.remove(step)
                else:
                    lags[step] = lag
                    self.metrics.lag.labels(step).set(lag)
        return lags

    def _send(self, exchange: Exchange, lags: dict[Stage, int]) -> None:
        """What cannot be sent goes into the next report."""
        with self._sending:
            report = self._take()
            try:
                exchange.send(replace(report, lag=lags, last=self._stopping.is_set()))
            except (KafkaAway, KafkaRefused):
                self._is_heard = False
                with self._lock:
                    self._pending = report.followed_by(self._pending)
                raise
            self._is_heard = True

    def _receive(self, exchange: Exchange) -> None:
        started = datetime.now(UTC)
        for report in exchange.receive():
            self._keep(report)
        since, until = self._hearing
        if self._was_away or (until != LONG_AGO and started - until > SILENCE - INTERVAL):
            since = started + SILENCE  # The workers need time to find Kafka again.
        self._hearing, self._was_away = Hearing(since, started), False


@contextmanager
def _noting(notes: list[str], consequence: str) -> Iterator[None]:
    try:
        yield
    except KafkaRefused as error:
        notes.append(f"{consequence} {error}")
