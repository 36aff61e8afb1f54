"""Clustering a batch of articles, a step at a time. A step is up to MAX_STEP articles of one day."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from storyforest.analysis.passages import size
from storyforest.domain.analysis import Analysis
from storyforest.domain.article import ReceivedArticle
from storyforest.domain.group import ArticleGroup
from storyforest.domain.membership import Member
from storyforest.domain.records import DAY, Event, IndexedArticle, StoredArticle
from storyforest.engine import publishers
from storyforest.engine.models import UNFINISHED, check_finished
from storyforest.forest.descriptions import describe_changes
from storyforest.forest.linker import StoryLinker
from storyforest.forest.stories import Stories
from storyforest.linking import signatures
from storyforest.linking.boilerplate import COPIED, screen
from storyforest.linking.events import Events
from storyforest.linking.linker import SAME_EVENT, Linker
from storyforest.linking.models import Models
from storyforest.linking.reprints import hand_over
from storyforest.linking.second_opinion import Reviewer
from storyforest.linking.term_weights import indexed_article_of, title_of, weigh
from storyforest.linking.window import Window
from storyforest.linking.window_page import passages_in
from storyforest.store.tables import Tables
from storyforest.topics.tracker import Topics, TopicTracker

MAX_STEP = 128

AnalysedArticle = tuple[ReceivedArticle, Analysis]


class Clusterer:
    """A forest's window, topics, linkers and tables, put together. `Engine` keeps one between commits.

    Its methods change the tables in memory, and never commit. `_step` lists what happens to an article.
    """

    def __init__(
        self, tables: Tables, models: Models, window: Window | None = None, events: Events | None = None
    ) -> None:
        self.tables = tables
        self.window = Window(tables) if window is None else window
        self.events = events or Events(tables, within_language=models.is_fast)
        self.linker = Linker(self.events, models)
        self.stories = Stories(tables, models.parent)
        self._story_linker = StoryLinker(self.stories, models)
        self._background = models.background
        self._topics = TopicTracker(tables)
        if models.second_opinion:
            self.linker.review = Reviewer(tables, models).review

    def place(self, batch: Sequence[AnalysedArticle]) -> None:
        """Cut the articles into steps that span at most a day, and run them in (time, id) order."""
        ordered = sorted(batch, key=lambda analysed: (analysed[0].time, analysed[0].id))
        known = self.tables.indexed_articles.find([received.id for received, _ in ordered])
        self.tables.memberships.find([received.id for received, _ in ordered])  # One read for all.
        corrected = {indexed.member.id for indexed in known if indexed}
        # A correction is a step of its own: until it is placed, its old text must stay readable.
        steps = groupby(ordered, lambda it: (it[0].time // DAY, it[0].id if it[0].id in corrected else None))
        for (day, correction), grouped in steps:
            step = list(grouped)
            if correction is not None:
                self._correct(day, step[0])
                continue
            for start in range(0, len(step), MAX_STEP):
                self._step(day, step[start : start + MAX_STEP])

    def withdraw(self, id: str) -> None:
        """Take an article out of its event and the window, if it is there."""
        check_finished(self.tables)
        if self._encoder != self._background.encoder:  # These models cannot judge whether the rest splits.
            self.expire([id])
        elif self.tables.indexed_articles.get(id):
            hand_over(self.events, self.window, id)
            indexed = self.tables.indexed_articles[id]
            if len(self.tables.events[self.tables.memberships[id].event].sampled_originals) > 2:
                self._focus(
                    indexed.member.time // DAY
                )  # The rest may split, and is then compared with others.
            self.linker.remove(indexed)
            self.window.remove(indexed)
            self._file()

    def expire(self, ids: Iterable[str]) -> None:
        """Remove articles that are too old to keep. What is left of their events stays together."""
        tables = self.tables
        homes: defaultdict[str, set[str]] = defaultdict(set)
        for id in ids:
            if membership := tables.memberships.get(id):
                homes[membership.event].add(id)
        for event in tables.events.many(homes):
            gone = homes[event.id]
            while orphans := [
                m for m in tables.members(event) if m.duplicate_of in gone and m.id not in gone
            ]:
                hand_over(self.events, self.window, orphans[0].duplicate_of)
            indexed_articles = tables.indexed_articles.many(sorted(gone))
            rest = [member for member in tables.members(event) if member.id not in gone]
            self.events.amend(event, rest, lost=[it for it in indexed_articles if not it.member.duplicate_of])
            if not rest:
                self.events.retire(event, None)
            for indexed in indexed_articles:
                self.window.remove(indexed)
                tables.forget_article(indexed.member.id)
            self._file()

    def describe(self) -> None:
        """Bring titles and keywords up to date, once for each commit."""
        publishers.count_articles(self.tables)
        describe_changes(self.tables, self._encoder, self._topics)

    def preview(self, analysed: AnalysedArticle) -> tuple[IndexedArticle, dict[str, float], Event]:
        """For a preview: an article as it would be indexed, its links, and the event that it would be in.

        The window and the index stay as they are, but the tables must then be thrown away.
        """
        self._focus(analysed[0].time // DAY)
        (indexed,) = self._index_articles([analysed])
        tables, member = self.tables, indexed.member
        if member.duplicate_of:
            links = {tables.memberships[member.duplicate_of].event: 1.0}
        else:
            tables.articles.put(member.id, StoredArticle(analysed[0].model_dump_json()))
            links = self.linker.links_of(
                indexed, ArticleGroup(signatures.of_article(indexed), members=[member])
            )
        if joined := next((id for id, score in links.items() if score >= SAME_EVENT), None):
            return indexed, links, tables.events[joined]
        tables.indexed_articles.put(member.id, indexed)
        tables.links.put(member.id, links)
        apart = Events(tables)
        apart.add(event := apart.new(), [member], signatures.of_article(indexed))
        apart.finish()
        self._story_linker.file(event)
        self.stories.finish()
        return indexed, links, event

    @property
    def _encoder(self) -> str:
        """The one that made the forest's vectors. Corrections and removals may run under other models."""
        recorded = self.tables.state.encoder
        return self._background.encoder if recorded in ("", UNFINISHED) else recorded

    def _correct(self, day: int, analysed: AnalysedArticle) -> None:
        """Place a new version of a stored article."""
        id = analysed[0].id
        passages = passages_in(self.tables.indexed_articles[id])
        if size(set(passages).intersection(analysed[1].passages)) < COPIED * size(passages):
            hand_over(self.events, self.window, id)
        old = self.tables.indexed_articles[id]
        self.window.remove(old)
        # So that a mended typo does not make an original the reprint of another.
        is_held = self.tables.is_held(self.tables.memberships[id].event)
        self._step(day, [analysed], old, may_reprint=bool(old.member.duplicate_of and not is_held))
        event = self.tables.events[self.tables.memberships[id].event]
        if [member.id for member in event.sampled_originals] == [id]:
            self._story_linker.refile(event)

    def _step(
        self,
        day: int,
        batch: Sequence[AnalysedArticle],
        replaced: IndexedArticle | None = None,
        may_reprint: bool = True,
    ) -> None:
        # 1. Count the articles into the window and the keyword graph.
        self.window.move_to(day)
        indexed_articles = self._index_articles(batch, may_reprint)
        self.window.add(indexed_articles)
        # 2. Find the topics again, if they are due.
        originals = sum(not indexed.member.duplicate_of for indexed in indexed_articles)
        topics = self._topics.advance(day, originals, self.window)
        # 3. Link them into events, and file the events in stories.
        self._link(day, indexed_articles, topics, replaced)

    def _link(
        self,
        day: int,
        indexed_articles: list[IndexedArticle],
        topics: Topics,
        replaced: IndexedArticle | None,
    ) -> None:
        """Link the articles one by one, so that a batch's size hardly matters. Then update the stories."""
        self.events.focus(day, self.window, topics)
        for indexed in indexed_articles:
            self.linker.place(indexed, replaced)
        self._file()

    def _focus(self, day: int) -> None:
        self.window.move_to(day)
        self.events.focus(day, self.window, self._topics.on(day))

    def _file(self) -> None:
        self._story_linker.follow(self.events.finish())

    def _index_articles(
        self, batch: Sequence[AnalysedArticle], may_reprint: bool = True
    ) -> list[IndexedArticle]:
        numbers = [self.tables.next_number("articles") for _ in batch]
        members, analyses = [], []
        for (received, _), number, (analysis, original) in zip(
            batch, numbers, screen(self.window, batch, numbers), strict=True
        ):
            article = received.article
            member = Member(
                received.time, received.id, number, article.masthead, original if may_reprint else ""
            )
            members.append(publishers.with_publisher(self.tables, member, article))
            analyses.append(analysis)
        weighed = weigh(
            analyses, [not member.duplicate_of for member in members], self.window, self._background
        )
        return [
            indexed_article_of(member, "", title_of(received.article), analysis, each)
            for member, (received, _), analysis, each in zip(members, batch, analyses, weighed, strict=True)
        ]
