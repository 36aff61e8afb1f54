"""An episode made ready for the event linker, so that each round of training repeats only the linking."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from math import inf

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.records import IndexedArticle
from storyforest.engine.steps import Clusterer
from storyforest.engine.stores import open_store
from storyforest.linking.events import Events
from storyforest.linking.linker import Linker, Review
from storyforest.linking.models import Models
from storyforest.store.tables import Tables
from storyforest.topics.tracker import Topics
from storyforest.training.labelled import Labelled, b_cubed
from storyforest.training.variants import Episode

Step = tuple[int, list[IndexedArticle], Topics]  # With its day.


@dataclass(frozen=True)
class Replay:
    """An episode's indexed articles and topics, step by step.

    They do not depend on how articles are grouped, so they are recorded once and replayed with each model.
    """

    gold: dict[str, Labelled]
    steps: list[Step]

    @classmethod
    def of(cls, episode: Episode, models: Models) -> "Replay":
        steps: list[Step] = []

        class Recorder(Clusterer):
            def _link(
                self,
                day: int,
                indexed_articles: list[IndexedArticle],
                topics: Topics,
                replaced: IndexedArticle | None,
            ) -> None:
                steps.append((day, indexed_articles, topics))

        with scratch_tables() as tables:
            Recorder(tables, models).place([(row.received, analysis) for row, analysis in episode])
        return cls({row.received.id: row for row, _ in episode}, steps)

    def run(self, tables: Tables, models: Models, review: Review | None = None, most: float = inf) -> int:
        """Link the articles into empty tables, as the engine would, and return how many."""
        events = Events(tables, within_language=models.is_fast)
        linker = Linker(events, models)
        linker.review = review
        articles = 0
        for day, indexed_articles, topics in self.steps:
            events.index.focus(day, topics)
            for indexed in indexed_articles:
                tables.indexed_articles.put(indexed.member.id, indexed)
                linker.place(indexed)
            if (articles := articles + len(indexed_articles)) >= most:
                break
        return articles

    def score(self, models: Models, wanted: Callable[[Labelled], bool] = lambda _: True) -> dict[str, float]:
        """Run the episode with these models, and give the B-cubed scores of its events."""
        with scratch_tables() as tables:
            self.run(tables, models)
            rows = [row for row in self.gold.values() if row.event and wanted(row)]
            found = [(row.block, tables.memberships[row.received.id].event) for row in rows]
        return b_cubed([row.event for row in rows], found)


@contextmanager
def scratch_tables() -> Iterator[Tables]:
    """The empty tables of a store in memory."""
    with closing(open_store(":memory:", DEFAULT_FOREST)) as store:
        yield Tables(store)
