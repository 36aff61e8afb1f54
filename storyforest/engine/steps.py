"""Placing articles, a step at a time. Everything here changes the ledger, and nothing commits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from storyforest.analysis.analyser import Analysis
from storyforest.analysis.passages import size
from storyforest.domain.group import Group
from storyforest.domain.membership import Member
from storyforest.events.page import passages_in
from storyforest.events.reprints import hand_over
from storyforest.events.screening import COPIED, screen
from storyforest.events.second_opinion import Reviewer
from storyforest.events.weighing import entry_of, title_of, weigh
from storyforest.events.window import Window
from storyforest.intake.article import Received
from storyforest.linking import signatures
from storyforest.linking.events import Events
from storyforest.linking.linker import SAME_EVENT, Linker
from storyforest.models import Models
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Entry, Event, Original
from storyforest.stories.describing import describe_changes
from storyforest.stories.filing import StoryFiler
from storyforest.topics.tracker import Topics, TopicTracker

MAX_STEP = 128

Arrival = tuple[Received, Analysis]


class Placer:
    def __init__(
        self, ledger: Ledger, models: Models, window: Window | None = None, events: Events | None = None
    ) -> None:
        self.ledger = ledger
        self.window = Window(ledger) if window is None else window
        self.events = events or Events(ledger, within_language=models.is_fast)
        self.linker = Linker(self.events, models)
        self.filer = StoryFiler(ledger, models.same_story)
        self._background = models.background
        self._topics = TopicTracker(ledger)
        if models.second_opinion:
            self.linker.review = Reviewer(ledger, models).review

    def place(self, arrivals: Sequence[Arrival]) -> None:
        """Cut the articles into steps that span at most a day, and run them in (time, id) order."""
        ordered = sorted(arrivals, key=lambda arrival: (arrival[0].time, arrival[0].id))
        known = self.ledger.entries.find([received.id for received, _ in ordered])
        self.ledger.memberships.find([received.id for received, _ in ordered])  # One read for all.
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
        if self.ledger.entries.get(id):
            hand_over(self.events, self.window, id)
            entry = self.ledger.entries[id]
            if len(self.ledger.events[self.ledger.memberships[id].event].sampled_originals) > 2:
                self._focus(entry.member.time // DAY)  # The rest may split, and is then compared with others.
            self.linker.remove(entry)
            self.window.remove(entry)
            self._file()

    def expire(self, ids: Iterable[str]) -> None:
        """Remove articles that are too old to keep. What is left of their events stays together."""
        ledger = self.ledger
        homes: defaultdict[str, set[str]] = defaultdict(set)
        for id in ids:
            if membership := ledger.memberships.get(id):
                homes[membership.event].add(id)
        for event in ledger.events.many(homes):
            gone = homes[event.id]
            while orphans := [
                m for m in ledger.members(event) if m.duplicate_of in gone and m.id not in gone
            ]:
                hand_over(self.events, self.window, orphans[0].duplicate_of)
            entries = ledger.entries.many(sorted(gone))
            rest = [member for member in ledger.members(event) if member.id not in gone]
            self.events.amend(event, rest, lost=[it for it in entries if not it.member.duplicate_of])
            if not rest:
                self.events.retire(event, None)
            for entry in entries:
                self.window.remove(entry)
                ledger.forget_article(entry.member.id)
            self._file()

    def describe(self) -> None:
        """Bring titles and keywords up to date, once for each commit."""
        describe_changes(self.ledger, self._topics)

    def rehearse(self, arrival: Arrival) -> tuple[Entry, dict[str, float], Event]:
        """An article's entry, its links, and the event that it would join or start.

        The window and the index stay as they are, but the ledger must then be thrown away.
        """
        self._focus(arrival[0].time // DAY)
        (entry,) = self._entries([arrival])
        ledger, member = self.ledger, entry.member
        if member.duplicate_of:
            links = {ledger.memberships[member.duplicate_of].event: 1.0}
        else:
            ledger.originals.put(member.id, Original(arrival[0].model_dump_json()))
            links = self.linker.links_of(entry, Group(signatures.of_article(entry), members=[member]))
        if joined := next((id for id, score in links.items() if score >= SAME_EVENT), None):
            return entry, links, ledger.events[joined]
        ledger.entries.put(member.id, entry)
        ledger.links.put(member.id, links)
        apart = Events(ledger)
        apart.add(event := apart.new(), [member], signatures.of_article(entry))
        self.filer.follow(apart.finish())
        return entry, links, event

    def _correct(self, day: int, arrival: Arrival) -> None:
        id = arrival[0].id
        passages = passages_in(self.ledger.entries[id])
        if size(set(passages).intersection(arrival[1].passages)) < COPIED * size(passages):
            hand_over(self.events, self.window, id)
        old = self.ledger.entries[id]
        self.window.remove(old)
        # So that a mended typo does not make an original the reprint of another.
        is_edited = self.ledger.constraints.get(self.ledger.memberships[id].event)
        self._step(day, [arrival], old, may_reprint=bool(old.member.duplicate_of and not is_edited))
        event = self.ledger.events[self.ledger.memberships[id].event]
        if [member.id for member in event.sampled_originals] == [id]:
            self.filer.refile(event)

    def _step(
        self, day: int, arrivals: Sequence[Arrival], replaced: Entry | None = None, may_reprint: bool = True
    ) -> None:
        # 1. Count the articles into the window and the keyword graph.
        self.window.move_to(day)
        entries = self._entries(arrivals, may_reprint)
        self.window.add(entries)
        # 2. Find the topics again, if they are due.
        originals = sum(not entry.member.duplicate_of for entry in entries)
        topics = self._topics.advance(day, originals, self.window)
        # 3. Link them into events, and file the events in stories.
        self._link(day, entries, topics, replaced)

    def _link(self, day: int, entries: list[Entry], topics: Topics, replaced: Entry | None) -> None:
        """One by one, so that the size of a batch hardly matters."""
        self.events.focus(day, self.window, topics)
        for entry in entries:
            self.linker.place(entry, replaced)
        self._file()

    def _focus(self, day: int) -> None:
        self.window.move_to(day)
        self.events.focus(day, self.window, self._topics.on(day))

    def _file(self) -> None:
        self.filer.follow(self.events.finish())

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
