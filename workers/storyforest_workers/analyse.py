"""From `news.articles` to `news.analysed`. It keeps no state, so any number can run."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import BadArticle, NoRoom
from storyforest.domain.messages import Analysed
from storyforest.domain.profile import ProfileName
from storyforest.engine.pipeline import Pipeline, profile_of
from storyforest.intake.files import read_bytes
from storyforest.intake.originals import as_sent, originals_in
from storyforest.intake.validation import receive
from storyforest.shells.kafka.publisher import Outgoing
from storyforest.shells.kafka.schema_registry import binary_format
from storyforest.shells.monitoring.logs import log
from storyforest.store.contract import Store
from storyforest_workers.step import Incoming, Outcome, Send
from storyforest_workers.tombstones import withdrawals

MAX_ARTICLES = 1000  # In one message.


class AnalyseStep:
    """Parses and analyses a batch of messages, and sends the analysed articles on, keyed by forest."""

    def __init__(
        self,
        pipeline: Pipeline,
        forest: str,
        dialect: Dialect,
        topic: str,
        send: Send,
        store: Store | None = None,
    ) -> None:
        """With a `store`, each forest's articles are analysed in its own profile."""
        self._pipeline = pipeline
        self._forest = forest
        self._dialect = dialect
        self._topic = topic
        self._send = send
        self._store = store
        self._profiles: dict[str, ProfileName] = {}

    def handle(self, batch: Sequence[Incoming]) -> Outcome:
        outcome = Outcome()
        accepted: list[ReceivedArticle] = []
        origins: dict[int, Incoming] = {}  # By the identity of what was read from them.
        for message in batch:
            for received in self._read(message, outcome):
                accepted.append(received)
                origins[id(received)] = message

        def set_aside(failed: ReceivedArticle, error: BadArticle) -> None:
            outcome.reject_articles(origins.pop(id(failed)), [(str(error), as_sent(failed.article))])

        # A forest has one profile, so each forest's articles stay in their order.
        profiles = {forest: self._profile_of(forest) for forest in {received.forest for received in accepted}}
        analysed: list[Analysed] = []
        sent: list[Incoming] = []
        for profile in set(profiles.values()):
            alike = [received for received in accepted if profiles[received.forest] == profile]
            analysed += self._pipeline.for_profile(profile).analyse(alike, set_aside)
            sent += [origins[id(received)] for received in alike if id(received) in origins]
        # Keyed by forest, so that one cluster worker gets all of it.
        too_large = self._send(
            [Outgoing(self._topic, it.forest, it.model_dump_json().encode()) for it in analysed]
        )
        outcome.rejected += [
            (sent[row], f"with its analysis it is too large for {self._topic}") for row in too_large
        ]
        outcome.given = len(analysed) - len(too_large)
        return outcome

    def tend(self, partitions: set[int]) -> None:
        pass

    def _profile_of(self, forest: str) -> ProfileName | None:
        """Once known it is remembered, so that analysis goes on while the store is away."""
        if self._store and forest not in self._profiles and (found := profile_of(self._store.of(forest))):
            self._profiles[forest] = found
        return self._profiles.get(forest)

    def _withdraw(self, tombstone: Incoming, outcome: Outcome) -> list[ReceivedArticle]:
        time = tombstone.time + timedelta(microseconds=1)  # As for the first article of a message.
        try:
            return withdrawals(tombstone.key, self._forest, time, self._dialect)
        except BadArticle as error:
            outcome.rejected.append((tombstone, str(error)))
            return []

    def _read(self, message: Incoming, outcome: Outcome) -> Iterator[ReceivedArticle]:
        """A message may hold several articles. The good ones go on, and it is rejected once for the rest."""
        if message.is_tombstone:
            yield from self._withdraw(message, outcome)
            return
        if kind := binary_format(message.value):
            outcome.rejected.append((message, f"it is {kind}; only JSON is read"))
            return
        try:
            items = list(
                islice(read_bytes(message.value, "application/json", self._dialect), MAX_ARTICLES + 1)
            )
        except NoRoom as error:  # A worker may have no disk at all, so waiting would stall the partition.
            outcome.rejected.append((message, str(error)))
            return
        if not 0 < len(items) <= MAX_ARTICLES:
            reason = f"it holds more than {MAX_ARTICLES:,} articles" if items else "it is empty"
            outcome.rejected.append((message, reason))
            return
        reasons, at_fault = [], []
        for number, (place, item) in enumerate(items, 1):
            time = message.time + timedelta(microseconds=number)  # Of two versions, the later is to win.
            try:
                received = receive(item, self._forest, time, self._dialect)
            except BadArticle as error:
                reasons.append(f"article {number}: {error}" if len(items) > 1 else str(error))
                at_fault.append((place, item))
                continue
            if received.is_from_the_future:
                log.warning("The article %r is dated in the future; it is placed at today.", received.id)
            yield received
        if reasons:
            originals = originals_in(message.value, at_fault, len(items))
            outcome.reject_articles(message, list(zip(reasons, originals, strict=True)))
