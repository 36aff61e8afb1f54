"""From `news.analysed` to Redis, and from the change log to `news.updates`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from storyforest.domain.errors import BadArticle, BadCorrection, NotFound, StoryForestError
from storyforest.domain.messages import Analysed, Corrected, Enriched, Message, MetaChanged, parse_message
from storyforest.engine.engine import Engine
from storyforest.engine.pipeline import Pipeline, profile_of
from storyforest.shells.kafka.publisher import Outgoing
from storyforest.shells.kafka.settings import Kafka, KafkaRefused
from storyforest.shells.monitoring import Monitor
from storyforest.shells.monitoring.logs import log
from storyforest.store.contract import Store, making_room
from storyforest.store.tables import Tables
from storyforest.views.changes import updates_of
from storyforest_models.memory import lack_of_memory
from storyforest_workers.ownership import Forests
from storyforest_workers.retention import Expiry
from storyforest_workers.step import Incoming, Outcome, Send
from storyforest_workers.tombstones import is_one_reading

CHANGES_A_SEND = 1000
_SENDS_A_TURN = 10  # So that one forest's backlog of updates does not hold up the others.


class ClusterStep:
    """Applies a batch to the forests that this worker owns, and relays their changes to `news.updates`."""

    def __init__(
        self,
        store: Store,
        forests: Forests,
        kafka: Kafka,
        send: Send,
        monitor: Monitor,
        expiry: Expiry | None = None,
        pipeline: Pipeline | None = None,
    ) -> None:
        """With a `pipeline` that names no profile, each forest's engine gets the models of its own."""
        self._store = store
        self._forests = forests
        self._kafka = kafka
        self._send = send
        self._monitor = monitor
        self._expiry = expiry
        self._pipeline = pipeline
        self._partitions: set[int] | None = None

    def handle(self, batch: Sequence[Incoming]) -> Outcome:
        outcome = Outcome()
        for forest, messages in self._sort(batch, outcome).items():
            with self._forests.writing(forest) as engine:
                self._choose_models(engine, [message for _, message in messages])
                # A correction sees the articles that came before it, and none that came after.
                placing = [it for it in messages if not isinstance(it[1], Enriched)]
                for _, grouped in groupby(placing, _commit_of):
                    self._write(engine, list(grouped), outcome)
                # Last, so that they delay no article.
                if enrichments := [it for it in messages if isinstance(it[1], Enriched)]:
                    self._write(engine, enrichments, outcome)
            self._relay(forest)
        return outcome

    def tend(self, partitions: set[int]) -> None:
        """Take over forests that get no messages, and relay what a crash or another writer has left."""
        if partitions is not self._partitions:
            self._forests.recount()
            self._partitions = partitions
        self._forests.keep(partitions)
        for forest in self._store.forests():
            if self._forests.partition(forest) in partitions:
                self._relay(forest)
        self._monitor.set_forests(self._forests.owned)
        if self._expiry:
            self._expiry()

    def _sort(self, batch: Sequence[Incoming], outcome: Outcome) -> dict[str, list[tuple[Incoming, Message]]]:
        """By forest. What another partitioner has sent here is passed on to its forest's owner."""
        by_forest: defaultdict[str, list[tuple[Incoming, Message]]] = defaultdict(list)
        strays: list[Outgoing] = []
        for incoming in batch:
            try:
                message = parse_message(incoming.value)
            except BadArticle as error:
                outcome.rejected.append((incoming, str(error)))
                continue
            if self._forests.partition(message.forest) != incoming.partition and not strays:
                self._forests.recount()
            if (partition := self._forests.partition(message.forest)) != incoming.partition:
                strays.append(Outgoing(incoming.topic, message.forest, incoming.value, partition=partition))
            elif not self._is_misreading(message, by_forest.get(message.forest, [])):
                by_forest[message.forest].append((incoming, message))
        self._send_all(strays)
        return by_forest

    def _is_misreading(self, message: Message, earlier: list[tuple[Incoming, Message]]) -> bool:
        """Whether it is a reading of a tombstone's key that names no article, stored or on its way."""
        if not (isinstance(message, Analysed) and is_one_reading(message.body)):
            return False
        (stored,) = Tables(self._store.of(message.forest)).articles.stored([message.id])
        return not stored and all(other.id != message.id for _, other in earlier)

    def _choose_models(self, engine: Engine, messages: list[Message]) -> None:
        if not self._pipeline or self._pipeline.settings.profile:
            return
        profile = profile_of(engine.store)
        analyses = (it.body.analysis for it in messages if isinstance(it, Analysed) and it.body.analysis)
        # A new forest is fast if its first article was analysed so.
        if not profile and (first := next(analyses, None)):
            is_fast = first.encoder == self._pipeline.for_profile("fast").models.background.encoder
            profile = "fast" if is_fast else None
        if (models := self._pipeline.for_profile(profile).models) is not engine.models:
            engine.models = models
            engine.forget()

    def _write(self, engine: Engine, messages: list[tuple[Incoming, Message]], outcome: Outcome) -> None:
        """One correction, or some messages of another kind."""
        first = messages[0][1]
        try:
            if isinstance(first, Corrected):
                engine.correct(first)
                self._monitor.committed(first.forest)
                outcome.given += 1
            elif isinstance(first, MetaChanged):
                self._change_meta(
                    engine, {at: it for at, it in messages if isinstance(it, MetaChanged)}, outcome
                )
            elif isinstance(first, Enriched):
                engine.enrich([it for _, it in messages if isinstance(it, Enriched)])
                outcome.given += len(messages)
            else:
                self._apply(engine, {at: it for at, it in messages if isinstance(it, Analysed)}, outcome)
        except (NotFound, BadCorrection) as error:
            outcome.rejected.append((messages[0][0], str(error)))
        except StoryForestError:
            raise
        except Exception as error:
            if lack := lack_of_memory(error):
                raise lack from error
            # A fault in the engine must cost one message, which can be replayed, and not stall the forest.
            if half := len(messages) // 2:
                self._write(engine, messages[:half], outcome)
                self._write(engine, messages[half:], outcome)
            else:
                log.exception("The engine failed on %s.", messages[0][0].place)
                outcome.rejected.append(
                    (messages[0][0], f"placing it failed ({type(error).__name__}: {error})")
                )

    def _apply(self, engine: Engine, messages: dict[Incoming, Analysed], outcome: Outcome) -> None:
        misfits = dict(zip(messages, engine.check(list(messages.values())), strict=True))
        fitting = [message for incoming, message in messages.items() if not misfits[incoming]]
        engine.apply(fitting)
        self._monitor.committed(engine.store.forest, [message.body.received_at for message in fitting])
        outcome.given += len(fitting)
        advice = "Check the analyse workers' --store, --profile and --encoder."
        outcome.rejected += [
            (incoming, f"{misfit} {advice}") for incoming, misfit in misfits.items() if misfit
        ]

    def _change_meta(self, engine: Engine, messages: dict[Incoming, MetaChanged], outcome: Outcome) -> None:
        for incoming, result in zip(messages, engine.change_meta(list(messages.values())), strict=True):
            if isinstance(result, StoryForestError):
                outcome.rejected.append((incoming, str(result)))
            else:
                outcome.given += 1
        self._monitor.committed(engine.store.forest)

    def _relay(self, forest: str) -> None:
        """Send the forest's new changes to Kafka.

        They are read from the log, because a batch that comes again after a crash makes no changes of its
        own.
        """
        engine = self._forests.own(forest)
        for _ in range(_SENDS_A_TURN):
            relayed = engine.relayed
            if not (changes := engine.store.log(relayed, CHANGES_A_SEND)):
                return
            if (lost := engine.store.first_seq() - relayed - 1) > 0:  # The gap after a restore is no loss.
                log.error("%d updates of %r left the change log before they were relayed.", lost, forest)
            updates = updates_of(engine.store, [change.body for change in changes])
            topic = self._kafka.updates_topic
            self._send_all([Outgoing(topic, forest, it.model_dump_json().encode()) for it in updates])
            self._monitor.metrics.relayed.inc(len(changes))
            with self._forests.writing(forest), making_room():
                engine.mark_relayed(changes[-1].seq)

    def _send_all(self, messages: list[Outgoing]) -> None:
        if too_large := self._send(messages):
            first = messages[too_large[0]]
            raise KafkaRefused(
                f"{first.topic} refuses {len(first.value):,} bytes. Raise its max.message.bytes."
            )


def _commit_of(sent: tuple[Incoming, Message]) -> object:
    """Neighbours of one kind share a commit, but each correction has its own."""
    incoming, message = sent
    return incoming if isinstance(message, Corrected) else type(message)
