"""Whether a server's store answers, known at all times and not only when somebody asks."""

from threading import Event, Lock, Thread, Timer
from time import monotonic
from typing import Self

from storyforest.domain.errors import StoreError
from storyforest.shells.monitoring.logs import log
from storyforest.shells.monitoring.recorder import Recorder
from storyforest.store import is_redis
from storyforest.store.contract import Store

EVERY_SECONDS = 2.0
PATIENCE_SECONDS = 5.0


class StoreWatch:
    """Within `with`, a thread tries the store every few seconds, and keeps the recorder's problem true.

    A Redis that is frozen, or cut off, gives no error until a long timeout. `stall` says so sooner.
    """

    def __init__(self, store: Store, recorder: Recorder) -> None:
        self.stall: str | None = None
        self._store = store
        self._recorder = recorder
        self._looking = Lock()
        self._stopping = Event()
        self._thread = Thread(target=self._keep_looking, name="store watch", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(1)  # So that the store is not closed under it.

    def look(self) -> None:
        """Try the store now, unless it has stalled. Then the thread is waiting for it already."""
        if not self.stall:
            self._look()

    def _keep_looking(self) -> None:
        while not self._stopping.wait(EVERY_SECONDS):
            try:
                self._look()
            except Exception:
                log.exception("The store could not be tried.")

    def _look(self) -> None:
        with self._looking:
            started, alarm = monotonic(), Timer(PATIENCE_SECONDS, self._note_stall)
            alarm.daemon = True
            alarm.start()
            try:
                self._store.head()
                problem = None
            except StoreError as error:
                problem = str(error)
            finally:
                alarm.cancel()
                alarm.join()
            has_timed_out = problem and monotonic() - started > PATIENCE_SECONDS
            self.stall = self.stall if has_timed_out else None
            self._recorder.set_problem("store", self.stall or problem)

    def _note_stall(self) -> None:
        if is_redis(self._store.address):
            self.stall = f"Redis at {self._store.address} does not answer. It may be frozen, or cut off."
            self._recorder.set_problem("store", self.stall)
