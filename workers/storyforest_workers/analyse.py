"""From `news.articles` to `news.analysed`. It keeps no state, so any number can run."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice

from storyforest.errors import BadArticle
from storyforest.intake.article import Received, receive
from storyforest.intake.dialect import Dialect
from storyforest.intake.files import read_bytes
from storyforest.kafka.publisher import Outgoing
from storyforest.monitoring.logs import log
from storyforest.pipeline import Pipeline
from storyforest_workers.step import Incoming, Outcome, Send

MAX_ARTICLES = 1000  # In one message.


class AnalyseStep:
    def __init__(self, pipeline: Pipeline, forest: str, dialect: Dialect, topic: str, send: Send) -> None:
        self._pipeline = pipeline
        self._forest = forest
        self._dialect = dialect
        self._topic = topic
        self._send = send

    def handle(self, batch: Sequence[Incoming]) -> Outcome:
        outcome = Outcome()
        accepted: list[Received] = []
        origins: dict[int, Incoming] = {}  # By the identity of what was read from them.
        for message in batch:
            for received in self._read(message, outcome):
                accepted.append(received)
                origins[id(received)] = message
        analysed = self._pipeline.analyse(
            accepted, lambda failed, error: outcome.rejected.append((origins.pop(id(failed)), str(error)))
        )
        # Keyed by forest, so that one cluster worker gets all of it.
        too_large = self._send(
            [Outgoing(self._topic, it.forest, it.model_dump_json().encode()) for it in analysed]
        )
        sent = list(origins.values())
        outcome.rejected += [
            (sent[row], f"with its analysis it is too large for {self._topic}") for row in too_large
        ]
        outcome.given = len(analysed) - len(too_large)
        return outcome

    def tend(self, partitions: set[int]) -> None:
        pass

    def _read(self, message: Incoming, outcome: Outcome) -> Iterator[Received]:
        """A message may hold several articles. The good ones go on, and it is rejected once for the rest."""
        items = list(islice(read_bytes(message.value, "application/json", self._dialect), MAX_ARTICLES + 1))
        if not 0 < len(items) <= MAX_ARTICLES:
            reason = f"it holds more than {MAX_ARTICLES:,} articles" if items else "it is empty"
            outcome.rejected.append((message, reason))
            return
        reasons = []
        for number, (_, item) in enumerate(items, 1):
            time = message.time + timedelta(microseconds=number)  # Of two versions, the later is to win.
            try:
                received = receive(item, self._forest, time, self._dialect)
            except BadArticle as error:
                reasons.append(f"article {number}: {error}" if len(items) > 1 else str(error))
                continue
            if received.is_from_the_future:
                log.warning("The article %r is dated in the future; it is placed at today.", received.id)
            yield received
        if reasons:
            outcome.rejected.append((message, "; ".join(reasons)))
