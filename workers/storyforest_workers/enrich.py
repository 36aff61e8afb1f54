"""From `news.updates` back to `news.analysed`, with the summaries and facts that are due."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import ValidationError

from storyforest.domain.article import explain
from storyforest.domain.messages import Update
from storyforest.engine.enricher import Sent
from storyforest.engine.pipeline import Pipeline
from storyforest.shells.kafka.publisher import Outgoing
from storyforest.store.contract import Store
from storyforest_workers.step import Incoming, Outcome, Send

_REMEMBERED = 100_000


class EnrichStep:
    """Makes the due summaries of the stories that a batch of updates names, and sends them to be stored."""

    def __init__(self, store: Store, pipeline: Pipeline, topic: str, send: Send) -> None:
        self._store = store
        self._pipeline = pipeline
        self._topic = topic
        self._send = send
        self._sent: Sent = {}  # Only spares work, while the cluster worker is behind.

    def handle(self, batch: Sequence[Incoming]) -> Outcome:
        outcome = Outcome()
        stories: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for incoming in batch:
            try:
                update = Update.model_validate_json(incoming.value)
            except ValidationError as error:
                outcome.rejected.append((incoming, explain(error)))
            else:
                stories[update.forest][update.story] = None
        if len(self._sent) > _REMEMBERED:
            self._sent.clear()
        for forest, ids in stories.items():
            store = self._store.of(forest)
            made = self._pipeline.for_forest(store).enricher.make(store, list(ids), self._sent)
            self._send([Outgoing(self._topic, forest, it.model_dump_json().encode()) for it in made])
            self._sent.update({(forest, message.id): message.body for message in made})
            outcome.given += len(made)
        return outcome

    def tend(self, partitions: set[int]) -> None:
        pass
