"""A lesson made ready for the linker, so that each round of training pays for the linking alone."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from math import inf

from storyforest.engine.steps import Placer
from storyforest.intake.article import DEFAULT_FOREST
from storyforest.linking.events import Events
from storyforest.linking.linker import Linker, Review
from storyforest.models import Models
from storyforest.store import open_store
from storyforest.store.ledger import Ledger
from storyforest.store.records import Entry
from storyforest.topics.tracker import Topics
from storyforest.training.labelled import Labelled, b_cubed
from storyforest.training.variants import Lesson

Step = tuple[int, list[Entry], Topics]  # With its day.


@dataclass(frozen=True)
class Rehearsal:
    """Entries and topics do not depend on how articles are grouped, so they are made once."""

    gold: dict[str, Labelled]
    steps: list[Step]

    @classmethod
    def of(cls, lesson: Lesson, models: Models) -> "Rehearsal":
        steps: list[Step] = []

        class Recorder(Placer):
            def _link(self, day: int, entries: list[Entry], topics: Topics, replaced: Entry | None) -> None:
                steps.append((day, entries, topics))

        with scratch_ledger() as ledger:
            Recorder(ledger, models).place([(row.received, analysis) for row, analysis in lesson])
        return cls({row.received.id: row for row, _ in lesson}, steps)

    def run(self, ledger: Ledger, models: Models, review: Review | None = None, most: float = inf) -> int:
        """Link the articles into an empty ledger, as the engine would, and return how many."""
        events = Events(ledger, within_language=models.is_fast)
        linker = Linker(events, models)
        linker.review = review
        articles = 0
        for day, entries, topics in self.steps:
            events.index.focus(day, topics)
            for entry in entries:
                ledger.entries.put(entry.member.id, entry)
                linker.place(entry)
            if (articles := articles + len(entries)) >= most:
                break
        return articles

    def score(self, models: Models, wanted: Callable[[Labelled], bool] = lambda _: True) -> dict[str, float]:
        """B-cubed of the events."""
        with scratch_ledger() as ledger:
            self.run(ledger, models)
            rows = [row for row in self.gold.values() if row.event and wanted(row)]
            found = [(row.block, ledger.memberships[row.received.id].event) for row in rows]
        return b_cubed([row.event for row in rows], found)


@contextmanager
def scratch_ledger() -> Iterator[Ledger]:
    with closing(open_store(":memory:", DEFAULT_FOREST)) as store:
        yield Ledger(store)
