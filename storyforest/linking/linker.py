"""The linker: one SVM says whether two groups of articles report the same happening.

An article is a group of one. It joins the best event that the SVM accepts, and that event is then compared
with its own neighbours. An event that has doubled is cut into the communities of its document graph, and
the SVM says which of them stay together. This is steps 4 and 5 of EventX (Liu et al., CIKM 2017), between
groups in place of single articles.
"""

from collections.abc import Callable, Sequence

from storyforest.domain.group import ArticleGroup
from storyforest.domain.membership import SAMPLE_SIZE, Member, originals_among
from storyforest.domain.records import Event, IndexedArticle, age
from storyforest.linking import signatures
from storyforest.linking.document_graph import communities_of, divide
from storyforest.linking.events import Events
from storyforest.linking.features import features_of
from storyforest.linking.growth import has_doubled, is_due, rejoined
from storyforest.linking.models import Models
from storyforest.linking.sketch import Sketch

SAME_EVENT = 0.5  # The SVM's score is a probability.

Links = dict[str, float]  # The score for each candidate event, the likeliest first.
Review = Callable[[IndexedArticle, Links], Links]


class Linker:
    """Puts articles in events, and merges and splits those. The engine calls `place` and `remove`."""

    def __init__(self, events: Events, models: Models) -> None:
        self._events = events
        self._models = models
        self.review: Review | None = None  # The deep profile's second opinion on an article's links.

    def place(self, indexed: IndexedArticle, replaced: IndexedArticle | None = None) -> None:
        """Put an article in an event. `replaced` is its earlier version, if it has been corrected."""
        events, tables, member = self._events, self._events.tables, indexed.member
        home = events.home(member.id) if replaced else None
        members = [member, *(self._take_out(home, replaced) if home and replaced else ())]
        signature = None if member.duplicate_of else signatures.of_article(indexed)
        if signature is None:
            target = tables.events[tables.memberships[member.duplicate_of].event]
            links = {target.id: 1.0}
        else:
            links = self.links_of(indexed, ArticleGroup(signature, members=[member]))
            accepted = next((tables.events[id] for id, score in links.items() if score >= SAME_EVENT), None)
            stays = home and (self._is_in_held_story(home) or not (accepted or home.articles))
            target = home if home and stays else accepted or events.new()
        tables.links.put(member.id, links)

        size = events.signature(target).size if target.articles else 0
        events.add(target, members, signature)
        if home and not home.articles:
            # The corrected article has left its event empty. The id may only lead to an older event.
            events.retire(home, target if age(target.id) < age(home.id) else None)
        if signature and size and is_due(size):
            target = self._merge_neighbours(target)
            if has_doubled(size, events.signature(target).size):
                self._split(target)

    def remove(self, indexed: IndexedArticle) -> None:
        """Take out an article that has no reprints. It may have been all that held a small event together."""
        events, id = self._events, indexed.member.id
        home = events.tables.events[events.tables.memberships[id].event]
        self._take_out(home, indexed)
        events.tables.forget_article(id)
        if not home.articles:
            events.retire(home, None)
        elif not indexed.member.duplicate_of and home.articles <= SAMPLE_SIZE:
            self._split(home)

    def links_of(self, indexed: IndexedArticle, group: ArticleGroup) -> Links:
        """An article's score for each candidate event. It changes nothing."""
        links = self._compare(group)
        return self.review(indexed, links) if self.review else links

    def _take_out(self, home: Event, indexed: IndexedArticle) -> list[Member]:
        """Take an article and its reprints out of their event. Returns the reprints."""
        id = indexed.member.id
        others = [member for member in self._events.tables.members(home) if member.id != id]
        staying = [member for member in others if member.duplicate_of != id]
        self._events.amend(home, staying, lost=[] if indexed.member.duplicate_of else [indexed])
        return [member for member in others if member.duplicate_of == id]

    def _merge_neighbours(self, event: Event, apart_from: Sequence[str] = ()) -> Event:
        """Merge an event that has grown with each neighbour that the SVM now accepts, the best first."""
        events = self._events
        while True:
            links = self._compare(ArticleGroup(events.signature(event), event.id), apart_from)
            accepted = (events.tables.events[id] for id, score in links.items() if score >= SAME_EVENT)
            if not (other := next((it for it in accepted if self._may_merge(event, it)), None)):
                return event
            event = events.merge(event, other)

    def _split(self, event: Event) -> None:
        """Cut a sample of the event into communities, and part those that the SVM does not rejoin."""
        events, tables = self._events, self._events.tables
        if len(event.sampled_originals) < 2 or tables.is_held(event.id):
            return
        sample = tables.indexed_articles.many(member.id for member in event.sampled_originals)
        communities = [[sample[row] for row in rows] for rows in communities_of([it.gist for it in sample])]
        parts = rejoined(
            [
                ArticleGroup(signatures.of_articles(some), members=[it.member for it in some])
                for some in communities
            ],
            size=lambda part: part.signature.size,
            score=lambda part, siblings: self._rejoining_scores(part, siblings, event),
            join=lambda one, other: ArticleGroup(
                signatures.add(one.signature, other.signature), members=[*one.members, *other.members]
            ),
            threshold=SAME_EVENT,
        )
        if len(parts) > 1:
            members = tables.members(event)
            articles = tables.window_articles([member.id for member in originals_among(members)])
            found = events.regroup([event], divide(members, articles, parts))
            for part in found:
                if part is not event and part.articles:
                    self._merge_neighbours(part, [it.id for it in found])

    def _compare(self, group: ArticleGroup, apart_from: Sequence[str] = ()) -> Links:
        candidates, same_topic = self._candidates(group, [group.id, *apart_from] if group.id else ())
        if not candidates:
            return {}
        scores = self._score(group, candidates, same_topic, is_split=False)
        return dict(sorted(zip([it.id for it in candidates], scores, strict=True), key=lambda link: -link[1]))

    def _rejoining_scores(
        self, part: ArticleGroup, siblings: list[ArticleGroup], event: Event
    ) -> list[float]:
        """The event's neighbours are scored too, but only so that the siblings have rivals."""
        neighbours, same_topic = self._candidates(part, [event.id])
        scores = self._score(part, siblings + neighbours, [True] * len(siblings) + same_topic, is_split=True)
        return scores[: len(siblings)]

    def _candidates(
        self, group: ArticleGroup, excluded: Sequence[str]
    ) -> tuple[list[ArticleGroup], list[bool]]:
        same_topic = self._events.index.propose(Sketch.of(group.signature), excluded)
        ids = list(same_topic)
        return list(map(ArticleGroup, self._events.signatures(ids), ids)), list(same_topic.values())

    def _score(
        self, group: ArticleGroup, candidates: list[ArticleGroup], same_topic: list[bool], is_split: bool
    ) -> list[float]:
        theirs = [candidate.signature for candidate in candidates]
        features = features_of(group.signature, theirs, same_topic, self._models, is_split)
        # Rounded as they are stored, so that what is shown is what decided.
        return list(self._models.same_event(features, group, candidates).round(3).tolist())

    def _may_merge(self, one: Event, other: Event) -> bool:
        """A merge changes no held event, and takes none out of a held story."""
        if self._events.story_of(one) == self._events.story_of(other):
            return not any(map(self._events.tables.is_held, (one.id, other.id)))
        return not (self._is_in_held_story(one) or self._is_in_held_story(other))

    def _is_in_held_story(self, event: Event) -> bool:
        """The story of a held event is held too."""
        story = self._events.story_of(event)
        return bool(story) and self._events.tables.is_held(story)
