"""From `news.articles` to `news.analysed`. It keeps no state, so any number can run."""

from collections.abc import Iterator, Sequence

from storyforest.errors import BadArticle
from storyforest.intake.article import receive
from storyforest.kafka.settings import Kafka
from storyforest.pipeline import Pipeline
from storyforest_workers.loop import Incoming, Outgoing, log, rejection


class AnalyseStep:
    def __init__(self, pipeline: Pipeline, forest: str) -> None:
        self._pipeline = pipeline
        self._forest = forest

    def handle(self, batch: Sequence[Incoming]) -> Iterator[list[Outgoing]]:
        accepted, outgoing = [], []
        origins: dict[int, Incoming] = {}
        for message in batch:
            try:
                accepted.append(receive(message.value, self._forest, message.time))
                origins[id(accepted[-1])] = message
            except BadArticle as error:
                outgoing.append(rejection(message, error))
        for received in accepted:
            if received.is_from_the_future:
                log.warning("The article %r is dated in the future; it is placed at today.", received.id)
        analysed = self._pipeline.analyse(
            accepted, lambda failed, error: outgoing.append(rejection(origins[id(failed)], error))
        )
        # Keyed by forest, so that one cluster worker gets all of it.
        yield outgoing + [
            Outgoing(Kafka.analysed_topic, each.forest, each.model_dump_json().encode()) for each in analysed
        ]

    def rebalanced(self) -> None:
        pass
