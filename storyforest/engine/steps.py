"""Placing articles, a step at a time. Everything here changes the ledger, and nothing commits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from storyforest.analysis.analyser import Analysis
from storyforest.analysis.passages import size
from storyforest.events.grouping import EventGrouper, Regrouping
from storyforest.events.matching import EventMatcher
from storyforest.events.page import passages_in
from storyforest.events.reprints import hand_over
from storyforest.events.screening import COPIED, screen
from storyforest.events.second_opinion import Reviewer
from storyforest.events.weighing import entry_of, title_of, weigh
from storyforest.events.window import Window
from storyforest.intake.article import Received
from storyforest.models import Models
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Entry, Member, Original
from storyforest.stories.describing import describe_event, describe_story
from storyforest.stories.filing import StoryFiler
from storyforest.topics.tracker import Topics, TopicTracker

MAX_STEP = 128

Arrival = tuple[Received, Analysis]


class Placer:
    def __init__(self, ledger: Ledger, models: Models, window: Window | None = None) -> None:
        self.ledger = ledger
        self.window = Window(ledger) if window is None else window
        self.grouper = EventGrouper(ledger)
        self.filer = StoryFiler(ledger, models.same_story)
        self.reviewer = Reviewer(ledger, models) if models.second_opinion else None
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
            hand_over(self.ledger, self.window, id)
            self.window.remove(entry)
            self._follow(self.grouper.remove(id))

    def expire(self, ids: Iterable[str]) -> None:
        """Remove articles that are too old to keep. What is left of their events stays together."""
        homes: defaultdict[str, set[str]] = defaultdict(set)
        for id in ids:
            if placement := self.ledger.placements.get(id):
                homes[placement.event].add(id)
        for event in self.ledger.events.many(homes):
            gone = homes[event.id]
            while orphans := [m for m in event.members if m.duplicate_of in gone and m.id not in gone]:
                hand_over(self.ledger, self.window, orphans[0].duplicate_of)
            for entry in self.ledger.entries.many(sorted(gone)):
                self.window.remove(entry)
                self.ledger.placements.put(entry.member.id, None)
            rest = [member for member in event.members if member.id not in gone]
            self.filer.follow(self.grouper.settle([event], [rest]), into=event.story)

    def describe(self) -> None:
        """Bring titles and keywords up to date, once for each commit."""
        for event in self.ledger.events.changed():
            describe_event(self.ledger, event, self._topics)
        for story in self.ledger.stories.changed():
            describe_story(self.ledger, story, self._topics)

    def rehearse(self, arrival: Arrival) -> Entry:
        """Place an article, under the id "", and leave the window as it is. The ledger is then spent."""
        day = arrival[0].time // DAY
        self.window.move_to(day)
        (entry,) = self._entries([arrival])
        entry.member.id = ""
        self.ledger.entries.put("", entry)
        if self.reviewer:
            self.ledger.originals.put("", Original(arrival[0].model_dump_json()))
        self._link([entry], self._topics.on(day))
        return entry

    def _correct(self, day: int, arrival: Arrival) -> None:
        id, old = arrival[0].id, self.ledger.entries[arrival[0].id]
        passages = passages_in(old)
        if size(set(passages).intersection(arrival[1].passages)) < COPIED * size(passages):
            hand_over(self.ledger, self.window, id)
        self.window.remove(old)
        # So that a mended typo does not make an original the reprint of another.
        home = self.grouper.home(id)
        self._step(day, [arrival], may_reprint=bool(old.member.duplicate_of and home and not home.edited))
        event = self.ledger.events[self.ledger.placements[id].event]
        if len(event.originals) == 1 and event.originals[0].id == id:
            self.filer.refile(event)

    def _step(self, day: int, arrivals: Sequence[Arrival], may_reprint: bool = True) -> None:
        # 1. Count the articles into the window and the keyword graph.
        self.window.move_to(day)
        entries = self._entries(arrivals, may_reprint)
        self.window.add(entries)
        # 2. Find the topics again, if they are due.
        originals = sum(not entry.member.duplicate_of for entry in entries)
        topics = self._topics.advance(day, originals, self.window)
        # 3. Place each article among those before it, so that the size of a batch hardly matters,
        #    and then file the events in stories.
        self._link(entries, topics)

    def _entries(self, arrivals: Sequence[Arrival], may_reprint: bool = True) -> list[Entry]:
        turns = [self.ledger.next_number("articles") for _ in arrivals]
        members, analyses = [], []
        for (received, _), turn, (analysis, original) in zip(
            arrivals, turns, screen(self.window, arrivals, turns), strict=True
        ):
            publisher = received.article.publisher
            members.append(
                Member(received.time, received.id, turn, publisher, original if may_reprint else "")
            )
            analyses.append(analysis)
        weighed = weigh(
            analyses, [not member.duplicate_of for member in members], self.window, self._background
        )
        return [
            entry_of(member, "", title_of(received.article), analysis, each)
            for member, (received, _), analysis, each in zip(
                members, arrivals, analyses, weighed, strict=True
            )
        ]

    def _link(self, entries: list[Entry], topics: Topics) -> None:
        scored = self._matcher.link([entry for entry in entries if not entry.member.duplicate_of], topics)
        if self.reviewer:
            self.reviewer.start_step()
        regroupings = []
        for entry in entries:
            original = entry.member.duplicate_of
            links = {original: 1.0} if original else next(scored)
            if self.reviewer:
                links = self.reviewer.review(entry, links)
            regroupings.append(self.grouper.place(entry.member, links))
        self._follow(Regrouping.total(self.ledger, regroupings))

    def _follow(self, regrouping: Regrouping) -> None:
        self.filer.follow(regrouping)
