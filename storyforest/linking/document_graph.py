"""The graph of a sample of a group's members. Its communities are the ways in which the group may split."""

from collections.abc import Sequence

import numpy as np

from storyforest.domain.gist import Gist, compare
from storyforest.domain.group import ArticleGroup
from storyforest.domain.membership import Member
from storyforest.domain.records import WindowArticle
from storyforest.linking.signatures import gists_of

EDGES_A_MEMBER = 3  # A cap on Louvain's work.


def communities_of(gists: Sequence[Gist]) -> list[list[int]]:
    """The Louvain communities of some gists, as lists of rows. Each gist has edges to those most like it.

    With very few gists, each is a community of its own.
    """
    if len(gists) <= EDGES_A_MEMBER:
        return [[row] for row in range(len(gists))]
    ones, others = np.triu_indices(len(gists), 1)
    likeness = np.zeros((len(gists), len(gists)))
    likeness[ones, others] = compare(gists, [gists[row] for row in others.tolist()], ones).overall
    likeness += likeness.T
    import networkx  # It is slow to import, and a command that only reads never gets here.

    graph = networkx.empty_graph(len(gists))
    for row, nearest in enumerate((-likeness).argsort(kind="stable")[:, :EDGES_A_MEMBER].tolist()):
        graph.add_weighted_edges_from((row, it, likeness[row, it]) for it in nearest if likeness[row, it] > 0)
    found = networkx.community.louvain_communities(graph, seed=0)
    return sorted(map(sorted, found))


def nearest_parts(parts: Sequence[Gist], members: Sequence[Gist]) -> list[int]:
    """For each member, the row of the part that it is most like."""
    return list(np.argmax([part.compare(members).overall for part in parts], 0).tolist())


def divide(
    members: Sequence[Member], originals: Sequence[WindowArticle], parts: Sequence[ArticleGroup]
) -> list[list[Member]]:
    """Share out a whole event among the parts of its sample. Reprints go with their original."""
    nearest = nearest_parts(gists_of([it.signature for it in parts]), [it.gist for it in originals])
    part_of = dict(zip([it.member.id for it in originals], nearest, strict=True))
    part_of |= {member.id: row for row, part in enumerate(parts) for member in part.members}
    divided: list[list[Member]] = [[] for _ in parts]
    for member in members:
        divided[part_of[member.duplicate_of or member.id]].append(member)
    return divided
