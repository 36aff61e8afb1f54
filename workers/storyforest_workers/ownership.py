"""A forest belongs to the cluster worker that holds its partition of `news.analysed`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from storyforest.domain.errors import StaleWriter
from storyforest.engine.engine import Engine
from storyforest.shells.kafka.client import partition_of
from storyforest.shells.monitoring.logs import log
from storyforest_workers.step import NotOwner

CACHED_FORESTS = 64


class Forests:
    """The forests that this worker owns, each with its engine.

    A worker that has been paused cannot know what it still holds. So it asks Kafka before every claim,
    and between claims the store's epoch stops it.
    """

    def __init__(
        self,
        new_engine: Callable[[str], Engine],
        count_partitions: Callable[[], int],
        ask_kafka: Callable[[], set[int]],
    ) -> None:
        self.owned: dict[str, Engine] = {}
        self._new_engine = new_engine
        self._count_partitions = count_partitions
        self._ask_kafka = ask_kafka
        self._partitions = 0
        self._cached: dict[str, Engine] = {}  # The least recently written first.

    def partition(self, forest: str) -> int:
        return partition_of(forest, self._partitions or self.recount())

    def recount(self) -> int:
        """Ask again how many partitions there are. An operator may add some, and that moves forests."""
        self._partitions = self._count_partitions() or self._partitions
        return self._partitions

    def keep(self, partitions: set[int]) -> None:
        """Give up the forests that are not in these partitions."""
        for forest in [forest for forest in self.owned if self.partition(forest) not in partitions]:
            self._drop(forest)

    def own(self, forest: str) -> Engine:
        """The forest's engine, after claiming the forest if need be. Raises NotOwner."""
        if forest not in self.owned:
            engine = self._new_engine(forest)
            self._check(forest)
            engine.claim()
            # Paused between those two lines, this worker has fenced off the true owner, who claims again.
            self._check(forest)
            self.owned[forest] = engine
            log.info("Took the forest %r.", forest)
        return self.owned[forest]

    @contextmanager
    def writing(self, forest: str) -> Iterator[Engine]:
        """The forest's engine, for a write. If another worker has taken the forest, it raises NotOwner."""
        engine = self.own(forest)
        self._cached[forest] = self._cached.pop(forest, engine)
        if len(self._cached) > CACHED_FORESTS:
            self._cached.pop(next(iter(self._cached))).forget()
        try:
            yield engine
        except StaleWriter as error:
            self._drop(forest)
            raise NotOwner(str(error)) from error

    def _check(self, forest: str) -> None:
        if self.partition(forest) not in self._ask_kafka():
            raise NotOwner(f"Kafka has not given this worker the forest {forest!r}.")

    def _drop(self, forest: str) -> None:
        del self.owned[forest]
        self._cached.pop(forest, None)
        log.info("Gave up the forest %r.", forest)
