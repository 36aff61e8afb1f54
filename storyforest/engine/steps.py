"""Placing articles, a step at a time. Everything here changes the ledger, and nothing commits."""

from collections.abc import Sequence
from itertools import groupby

from storyforest.analysis.analyser import Analysis
from storyforest.analysis.lead import opening
from storyforest.events.grouping import EventGrouper, Regrouping
from storyforest.events.matching import BY_VECTOR, EventMatcher
from storyforest.events.weighing import weigh
from storyforest.events.window import Window
from storyforest.intake.article import Received
from storyforest.models import Models
from storyforest.profile import Profile
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Entry, Member
from storyforest.stories.describing import describe_event, describe_story
from storyforest.stories.filing import StoryFiler
from storyforest.topics.tracker import TopicTracker

MAX_STEP = 128
MAX_TITLE = 300

Arrival = tuple[Received, Analysis]


class Placer:
    def __init__(self, ledger: Ledger, models: Models) -> None:
        self.ledger = ledger
        self.window = Window(ledger)
        self.grouper = EventGrouper(ledger)
        self.filer = StoryFiler(ledger, models.same_story)
        self._background = models.background
        self._topics = TopicTracker(ledger)
        self._matcher = EventMatcher(ledger, self.window, models)

    def place(self, arrivals: Sequence[Arrival]) -> None:
        """Cut the articles into steps that span at most a day, and run them in (time, id) order."""
        ordered = sorted(arrivals, key=lambda arrival: (arrival[0].time, arrival[0].id))
        known = self.ledger.entries.find([received.id for received, _ in ordered])
        self.ledger.placements.find([received.id for received, _ in ordered])  # One read for all.
        corrected = {entry.member.id for entry in known if entry}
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
        if entry := self.ledger.entries.get(id):
            self.window.remove(entry)
            self._follow(self.grouper.remove(id))

    def describe(self) -> None:
        """Bring titles and keywords up to date, once for each commit."""
        for event in self.ledger.events.changed():
            describe_event(self.ledger, event)
        for story in self.ledger.stories.changed():
            describe_story(self.ledger, story, self._topics)

    def _correct(self, day: int, arrival: Arrival) -> None:
        id = arrival[0].id
        self.window.remove(self.ledger.entries[id])
        self._step(day, [arrival])
        event = self.ledger.events[self.ledger.placements[id].event]
        if len(event.members) == 1:
            self.filer.refile(event)

    def _step(self, day: int, arrivals: Sequence[Arrival]) -> None:
        # 1. Count the articles into the window and the keyword graph.
        self.window.move_to(day)
        weighed = weigh([analysis for _, analysis in arrivals], self.window, self._background)
        entries = [self._enter(*arrival, *each) for arrival, each in zip(arrivals, weighed, strict=True)]
        # 2. Find the topics again, if they are due.
        topics = self._topics.advance(day, len(entries), self.window.keyword_counts)
        # 3. Place each article among those before it, so that the size of a batch hardly matters.
        for entry, neighbours in zip(entries, self.window.nearest(entries, BY_VECTOR), strict=True):
            links = self._matcher.link(entry, neighbours, topics)
            self._follow(self.grouper.place(entry.member, links))

    def _follow(self, regrouping: Regrouping) -> None:
        self.filer.follow(regrouping)

    def _enter(
        self, received: Received, analysis: Analysis, profile: Profile, keywords: dict[str, str]
    ) -> Entry:
        article = received.article
        member = Member(received.time, received.id, self.ledger.next_number("articles"), article.publisher)
        title = " ".join((article.title.strip() or opening(article.text.strip(), 60))[:MAX_TITLE].split())
        entry = Entry(
            member, self.window.open_page(), analysis.lang, title, keywords, profile, analysis.account
        )
        self.window.add(entry)
        return entry
