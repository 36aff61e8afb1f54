"""The document graph of an event's sample. Its communities are the ways in which the event may split."""

from collections.abc import Sequence

import numpy as np

from storyforest.domain.gist import compare
from storyforest.domain.group import Group
from storyforest.domain.membership import Member
from storyforest.domain.records import IndexedArticle, WindowArticle
from storyforest.linking.signatures import gists_of

EDGES_AN_ARTICLE = 3  # A cap on Louvain's work.


def communities_of(entries: Sequence[IndexedArticle]) -> list[list[IndexedArticle]]:
    """Join each article to those most like it, and run Louvain. Among very few, each stands alone."""
    if len(entries) <= EDGES_AN_ARTICLE:
        return [[entry] for entry in entries]
    gists, (ones, others) = [entry.gist for entry in entries], np.triu_indices(len(entries), 1)
    likeness = np.zeros((len(entries), len(entries)))
    likeness[ones, others] = compare(gists, [gists[row] for row in others.tolist()], ones).overall
    likeness += likeness.T
    import networkx  # It is slow to import, and a command that only reads never gets here.

    graph = networkx.empty_graph(len(entries))
    for row, nearest in enumerate((-likeness).argsort(kind="stable")[:, :EDGES_AN_ARTICLE].tolist()):
        graph.add_weighted_edges_from((row, it, likeness[row, it]) for it in nearest if likeness[row, it] > 0)
    found = networkx.community.louvain_communities(graph, seed=0)
    return [[entries[row] for row in rows] for rows in sorted(map(sorted, found))]


def divide(
    members: Sequence[Member], originals: Sequence[WindowArticle], parts: Sequence[Group]
) -> list[list[Member]]:
    """Share out a whole event among the parts of its sample. Reprints go with their original."""
    theirs = [article.gist for article in originals]
    owners = np.zeros(len(theirs), np.int64)
    likeness = [compare([it], theirs, owners).overall for it in gists_of([it.signature for it in parts])]
    part_of = dict(zip([it.member.id for it in originals], np.argmax(likeness, 0).tolist(), strict=True))
    part_of |= {member.id: row for row, part in enumerate(parts) for member in part.members}
    divided: list[list[Member]] = [[] for _ in parts]
    for member in members:
        divided[part_of[member.duplicate_of or member.id]].append(member)
    return divided
