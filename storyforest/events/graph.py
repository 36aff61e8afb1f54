"""The document graph: articles, joined by the pairs that the classifier has judged.

Its accepted pairs are the edges that Louvain sees. Its refused pairs count too, because a chain of
accepted ones must not fuse two groups that were found to differ.
"""

from collections.abc import Iterator
from itertools import combinations
from statistics import fmean

import networkx

from storyforest.analysis.analyser import MAX_TERMS
from storyforest.profile import NAMES, Profile, blend, spread
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Member

Group = list[Member]

JOIN = 0.4  # The score at which a pair is an edge, and the mean score at which two groups are one event.
RESOLUTION = 0.5
# The cap on any neighbourhood. A larger event is settled: it grows and merges, but does not split.
MAX_NEIGHBOURHOOD = 48
PROFILE_ARTICLES = 8
_CACHED_BLENDS = 2048

BURST_ARTICLES = 8
BURST_SECONDS = 2 * DAY
QUIET_SECONDS = DAY
ALIKE_ARTICLE, ALIKE_GROUP, ALIKE_NAMES = 0.62, 0.72, 0.5


class DocumentGraph:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._blended: dict[tuple[int, ...], Profile] = {}  # By the turns of the articles.

    def agreement(self, one: Group, other: Group) -> float:
        """The mean score of the pairs that have been judged between two groups."""
        scores = [score for *_, score in (*self._judged(one, other), *self._judged(other, one))]
        return fmean(scores) if scores else 0

    def alike(self, one: Group, other: Group) -> bool:
        """Whether two groups, compared as wholes, are fragments of one burst of reports.

        Pairs cannot show this. In a burst, each article has near twins, and beside those the
        classifier takes the other wordings for look-alikes.
        """
        if len(one) + len(other) < BURST_ARTICLES:
            return False
        return abs(min(one).time - min(other).time) <= BURST_SECONDS and self._resemble(one, other)

    def has_closed_to(self, member: Member, group: Group) -> bool:
        """Whether a settled event is over, and the article is not like it as a whole.

        Among so many reports, a follow-up is apt to find two that the classifier accepts.
        """
        is_over = len(group) > MAX_NEIGHBOURHOOD and member.time - max(group).time > QUIET_SECONDS
        return is_over and not self._resemble([member], group)

    def _resemble(self, one: Group, other: Group) -> bool:
        likeness = self.profile_of(sorted(one)).compare([self.profile_of(sorted(other))])
        # A blend is smoother than an article, and so looks more like anything.
        needed = ALIKE_ARTICLE if min(len(one), len(other)) == 1 else ALIKE_GROUP
        return bool(likeness.overall[0] >= needed and likeness.cosine[0, NAMES] >= ALIKE_NAMES)

    def profile_of(self, members: Group) -> Profile:
        originals = [member for member in members if not member.duplicate_of]
        if len(originals) == 1:
            return self._ledger.entries[originals[0].id].profile
        some = spread(originals, PROFILE_ARTICLES)
        if (turns := tuple(member.number for member in some)) not in self._blended:
            if len(self._blended) >= _CACHED_BLENDS:
                self._blended.clear()
            entries = self._ledger.entries.many(member.id for member in some)
            (self._blended[turns],) = blend([[entry.profile for entry in entries]], MAX_TERMS)
        return self._blended[turns]

    def communities(self, group: Group) -> list[Group]:
        """The events among these articles: Louvain on each component, and then fragments rejoined."""
        if not 1 < len(group) <= MAX_NEIGHBOURHOOD:
            return [group] if group else []
        members = {member.number: member for member in sorted(group)}
        judged = list(self._judged(sorted(group), group))
        # The usual case, which needs no graph: each but the first has an edge to an earlier one.
        if all(score >= JOIN for *_, score in judged) and len({it[0] for it in judged}) == len(group) - 1:
            return [group]
        graph = networkx.Graph()
        graph.add_nodes_from(members)
        graph.add_weighted_edges_from(pair for pair in judged if pair[2] >= JOIN)
        if graph.number_of_edges() == len(judged) and networkx.is_connected(graph):
            return [group]  # Whatever Louvain cut would be rejoined.
        fragments = [
            [members[number] for number in sorted(found)]
            for component in networkx.connected_components(graph)
            for found in _louvain(graph, component)
        ]
        return self._rejoin(sorted(fragments))

    def _rejoin(self, fragments: list[Group]) -> list[Group]:
        while len(fragments) > 1:
            agreement, one, other = max((self.agreement(a, b), a, b) for a, b in combinations(fragments, 2))
            if agreement < JOIN:
                if not (
                    pair := next((pair for pair in combinations(fragments, 2) if self.alike(*pair)), None)
                ):
                    break
                one, other = pair
            fragments.remove(other)
            one += other
        return fragments

    def _judged(self, sources: Group, targets: Group) -> Iterator[tuple[int, int, float]]:
        """The pairs judged when the last sources were placed, as (turn, turn, score)."""
        if len(sources) > MAX_NEIGHBOURHOOD:
            sources = sorted(sources, key=lambda member: member.number)[-MAX_NEIGHBOURHOOD:]
        turns = {member.id: member.number for member in targets}
        placements = self._ledger.placements.many(member.id for member in sources)
        for source, placement in zip(sources, placements, strict=True):
            for id, score in placement.links.items():
                # A target with a later turn has been corrected since, and the score was for its old text.
                if turns.get(id, source.number) < source.number:
                    yield source.number, turns[id], score


def _louvain(graph: networkx.Graph, component: set[int]) -> list[set[int]]:
    if len(component) < 4:
        return [component]
    alone = networkx.Graph()
    alone.add_weighted_edges_from(graph.edges(sorted(component), data="weight"))
    return list(networkx.community.louvain_communities(alone, resolution=RESOLUTION, seed=0))
