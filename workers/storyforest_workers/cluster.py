"""From `news.analysed` to Redis, and from the change log to `news.updates`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from storyforest.engine.engine import Engine
from storyforest.errors import BadArticle
from storyforest.kafka.settings import Kafka
from storyforest.messages import Analysed
from storyforest.models import Models
from storyforest.store import open_store
from storyforest_workers.loop import Incoming, Outgoing, log, rejection

_CHANGES_A_SEND = 1000
_OPEN_FORESTS = 64  # Each has a cache and a connection.


class ClusterStep:
    def __init__(self, location: str, models: Models) -> None:
        self._location = location
        self._models = models
        self._engines: dict[str, Engine] = {}  # The least recently used first.

    def handle(self, batch: Sequence[Incoming]) -> Iterator[list[Outgoing]]:
        by_forest: defaultdict[str, dict[Incoming, Analysed]] = defaultdict(dict)
        for message in batch:
            try:
                analysed = Analysed.parse(message.value)
                by_forest[analysed.forest][message] = analysed
            except BadArticle as error:
                yield [rejection(message, error)]
        for forest, messages in by_forest.items():
            engine = self._engine(forest)
            for message, misfit in zip(list(messages), engine.check(list(messages.values())), strict=True):
                if misfit:
                    del messages[message]
                    yield [rejection(message, misfit)]
            engine.apply(list(messages.values()))
            # From the log, because a batch that comes again after a crash makes no changes of its own.
            while changes := engine.store.changes(engine.relayed, _CHANGES_A_SEND):
                yield [Outgoing(Kafka.updates_topic, forest, change) for change in changes]
                engine.mark_relayed(engine.relayed + len(changes))

    def rebalanced(self) -> None:
        """Another worker may have owned any forest meanwhile, so each is claimed and read afresh."""
        while self._engines:
            self._engines.popitem()[1].store.close()

    def _engine(self, forest: str) -> Engine:
        engine = self._engines.pop(forest, None)
        if engine is None:
            engine = Engine(open_store(self._location, forest), self._models)
            engine.claim()
            log.info("Took the forest %r.", forest)
        self._engines[forest] = engine
        if len(self._engines) > _OPEN_FORESTS:
            self._engines.pop(next(iter(self._engines))).store.close()
        return engine
