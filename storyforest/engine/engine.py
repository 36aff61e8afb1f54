"""The writer of one forest. `ingest`, the Python interface and the cluster worker all go through it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from threadpoolctl import ThreadpoolController

from storyforest.domain.analysis import Analysis
from storyforest.domain.article import ReceivedArticle
from storyforest.domain.errors import ModelMismatch, StaleWriter, StoreError
from storyforest.domain.messages import Analysed, Corrected, Enriched, MetaChanged
from storyforest.domain.records import Applied, StoredArticle
from storyforest.engine import corrections, enrichment, own_fields
from storyforest.engine.commits import build_commit
from storyforest.engine.identity import identify
from storyforest.engine.models import (
    check_forest,
)
from storyforest.engine.publishers import blocked_rows
from storyforest.engine.steps import AnalysedArticle, Clusterer
from storyforest.engine.versions import restated, stored_article_of, tombstone, winner_of, with_history
from storyforest.linking.models import Models
from storyforest.store.contract import Head, Store
from storyforest.store.tables import Tables

T = TypeVar("T")
Outcome = Literal["new", "known", "updated", "withdrawn"]

# The engine's matrices are small, and BLAS's waiting threads would take the encoder's cores.
_BLAS = ThreadpoolController().select(internal_api="openblas")


class Placed(NamedTuple):
    """What became of one article, and the id that it is stored under."""

    outcome: Outcome
    id: str  # It is longer than the id that the article came with, if another article has that.


@dataclass
class Counts:
    """What became of some articles. A `known` one changed nothing."""

    new: int = 0
    known: int = 0
    updated: int = 0
    withdrawn: int = 0

    def include(self, other: "Counts") -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)


class Engine:
    """Applies articles, corrections and enrichments to one forest. `Pipeline.engine` builds it.

    Each call is one commit; see `transact`. It keeps a cache of the forest between commits, and drops that
    after an error or another writer's commit.
    """

    def __init__(self, store: Store, models: Models, keep_text: bool = True) -> None:
        self.store = store
        self._keep_text = keep_text
        self.models = models
        self._epoch: int | None = None
        self._cache: tuple[Head, Clusterer] | None = None

    def claim(self) -> None:
        """Become the forest's owner. Once another claims it, every write here raises StaleWriter."""
        self._epoch = self.store.claim()

    def apply(self, messages: Sequence[Analysed]) -> Counts:
        """Place the articles and commit. When this returns, they are durable; it is safe to repeat."""
        return Counts(**Counter[str](placed.outcome for placed in self.place(messages)))

    def place(self, messages: Sequence[Analysed]) -> list[Placed]:
        """Like `apply`, with what became of each."""
        return self.transact(lambda clusterer: self._place(clusterer, messages))

    def correct(self, message: Corrected) -> Applied:
        """Make a correction, once however often it comes. Raises NotFound or BadCorrection."""

        def work(clusterer: Clusterer) -> Applied:
            return clusterer.tables.corrections.get(message.id) or corrections.make(clusterer, message)

        # Refused here, a bad correction does not cost the cache.
        if not Tables(self.store).corrections.get(message.id):
            corrections.vet(self.store, message.body)
        return self.transact(work)

    def enrich(self, messages: Sequence[Enriched]) -> None:
        """Store summaries and facts. One whose event has changed since it was made is dropped."""
        self.transact(lambda clusterer: enrichment.take(clusterer.tables, messages))

    def change_meta(self, messages: Sequence[MetaChanged]) -> list[own_fields.Result]:
        """Change stored articles' own fields. One that cannot be made gets its error, and the rest go on."""
        return self.transact(lambda clusterer: own_fields.take(clusterer.tables, messages))

    def unknown(self, batch: Sequence[ReceivedArticle]) -> list[ReceivedArticle]:
        """The articles that may change the forest. Only these are worth analysing."""
        return [received for received, id in zip(batch, self.known_as(batch), strict=True) if id is None]

    def known_as(self, batch: Sequence[ReceivedArticle]) -> list[str | None]:
        """For each article that would change nothing, the id under which it is stored."""
        ids: list[str | None] = [None] * len(batch)
        tables = Tables(self.store)
        for row in (blocked := blocked_rows(tables, batch)):
            ids[row] = batch[row].id
        for identity in identify(tables, batch, skipped=blocked):
            # The versions that lose go along with a winner, because they may be what links it to the record.
            if not winner_of(identity, batch):
                for row in identity.rows:
                    ids[row] = identity.id
        self.store.confirm()  # An article is not known until a failover could no longer lose it.
        return ids

    def check(self, messages: Sequence[Analysed]) -> list[ModelMismatch | None]:
        """For each message, the error that `apply` would raise, so that one need not fail its batch.

        If it is the forest that does not fit this engine's models, no message is at fault, and this raises.
        """
        check_forest(Tables(self.store), self.models)
        return [
            self._misfit(message.body.analysis) if message.body.analysis else None for message in messages
        ]

    @property
    def relayed(self) -> int:
        """The last change known to have reached `news.updates`."""
        return Tables(self.store).state.relayed

    def mark_relayed(self, seq: int) -> None:
        """Record that the changes up to `seq` have reached `news.updates`."""
        self.transact(lambda clusterer: clusterer.tables.update_state(relayed=seq))

    def forget(self) -> None:
        """Drop the cache. The next write reads the store again."""
        self._cache = None

    def transact(self, work: Callable[[Clusterer], T]) -> T:
        """Run `work` and commit what it changed. If another writer gets in first, run it again."""
        while True:
            with self.store.writing(), _BLAS.limit(limits=1):
                # 1. Take the cache, if the forest is as it was left. It is put back only after a commit.
                head = self.store.head()
                self._require_ownership(head)
                cache, self._cache = self._cache, None
                clusterer = (
                    cache[1] if cache and cache[0] == head else Clusterer(Tables(self.store), self.models)
                )
                try:
                    # 2. Work in memory.
                    result = work(clusterer)
                    clusterer.describe()
                    enrichment.follow_events(clusterer.tables)
                    # 3. Write records, indexes and updates together, if the head has not moved.
                    commit = build_commit(clusterer.tables, head)
                    after = self.store.commit(commit) if commit.records else head
                except Exception as error:
                    # On Redis another writer can commit meanwhile. Records of two moments have then been
                    # read, which can fail in any way. A real fault fails again once the head stands still.
                    is_outage = isinstance(error, StoreError) and not isinstance(error, StaleWriter)
                    if is_outage or self.store.head() == head:
                        raise
                    continue
            self._cache = after, clusterer
            return result

    def _require_ownership(self, head: Head) -> None:
        if self._epoch not in (None, head.epoch):
            raise StaleWriter(f"Another worker now owns the forest {self.store.forest!r}.")

    def _place(self, clusterer: Clusterer, messages: Sequence[Analysed]) -> list[Placed]:
        tables = clusterer.tables
        bodies = [message.body for message in messages]
        blocked = blocked_rows(tables, bodies)
        placed = {row: Placed("known", bodies[row].id) for row in blocked}
        batch: list[AnalysedArticle] = []
        for identity in identify(tables, bodies, skipped=blocked):
            id, old = identity.id, identity.stored
            placed.update(dict.fromkeys(identity.rows, Placed("known", id)))
            if not (winner := winner_of(identity, bodies)):
                continue
            outcome: Outcome
            received, analysis = winner.received, bodies[winner.row].analysis
            if analysis is None:
                stored = tombstone(received, old)
                clusterer.withdraw(id)
                outcome = "withdrawn" if old and not old.received.article.withdrawn else "known"
            elif old and winner.change != "content":
                stored = restated(old, received)
                outcome = "updated" if winner.change == "own fields" else "known"
            else:
                stored = self._admit(tables, received, analysis)
                if old and (earlier := tables.memberships.get(id)):
                    stored.first_number = old.first_number or earlier.member.number
                batch.append((received, analysis))
                outcome = "updated" if old else "new"
            tables.articles.put(id, with_history(stored, identity, bodies[winner.row].id))
            placed[winner.row] = Placed(outcome, id)
        clusterer.place(batch)
        return [placed[row] for row in range(len(messages))]

    def _admit(self, tables: Tables, received: ReceivedArticle, analysis: Analysis) -> StoredArticle:
        check_forest(tables, self.models)
        if misfit := self._misfit(analysis):
            raise misfit
        stored = stored_article_of(received, analysis, self._keep_text)
        tables.update_state(
            profile=self.models.profile,
            origin=tables.state.origin if tables.state.encoder else received.digest[:12],
            encoder=analysis.encoder,
            textless=tables.state.textless or bool(stored.digest),
        )
        return stored

    def _misfit(self, analysis: Analysis) -> ModelMismatch | None:
        background = self.models.background
        if (analysis.encoder, len(analysis.vector)) == (
            background.encoder,
            2 * len(background.centre(analysis.lang)),
        ):
            return None
        return ModelMismatch(
            f"The vector is not one of the encoder {background.encoder}, which the models are for."
        )
