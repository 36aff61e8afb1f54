"""From `news.analysed` to Redis, and from the change log to `news.updates`."""

from collections import defaultdict
from collections.abc import Sequence

from storyforest import kafka
from storyforest.engine.engine import Engine
from storyforest.errors import BadArticle, ModelMismatch
from storyforest.messages import Analysed
from storyforest.models import Models
from storyforest.store import open_store
from storyforest_workers.loop import Incoming, Outgoing, log, rejection

_CHANGES_A_READ = 1000


class ClusterStep:
    def __init__(self, location: str, models: Models) -> None:
        self._location = location
        self._models = models
        self._engines: dict[str, Engine] = {}
        self._sending: dict[str, int] = {}  # By forest, the last change on its way to Kafka.

    def handle(self, batch: Sequence[Incoming]) -> list[Outgoing]:
        outgoing = []
        by_forest: defaultdict[str, list[Analysed]] = defaultdict(list)
        for message in batch:
            try:
                analysed = Analysed.parse(message.value)
                self._engine(analysed.forest).check(analysed)
                by_forest[analysed.forest].append(analysed)
            except (BadArticle, ModelMismatch) as error:
                outgoing.append(rejection(message, error))
        for forest, messages in by_forest.items():
            self._engine(forest).apply(messages)
            outgoing += self._unrelayed(forest)
        return outgoing

    def sent(self) -> None:
        for forest, seq in self._sending.items():
            if engine := self._engines.get(forest):
                engine.mark_relayed(seq)
        self._sending.clear()

    def rebalanced(self) -> None:
        """Another worker may have owned any forest meanwhile, so each is claimed and read afresh."""
        for engine in self._engines.values():
            engine.store.close()
        self._engines.clear()

    def _engine(self, forest: str) -> Engine:
        if forest not in self._engines:
            engine = self._engines[forest] = Engine(open_store(self._location, forest), self._models)
            engine.claim()
            log.info("Took the forest %r.", forest)
        return self._engines[forest]

    def _unrelayed(self, forest: str) -> list[Outgoing]:
        """Read from the log, because a batch that comes again after a crash makes no changes of its own."""
        engine = self._engines[forest]
        seq = engine.relayed
        outgoing = []
        while changes := engine.store.changes(seq, _CHANGES_A_READ):
            outgoing += [Outgoing(kafka.UPDATES, forest, change) for change in changes]
            seq += len(changes)
        self._sending[forest] = seq
        return outgoing
