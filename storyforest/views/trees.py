"""A story's tree as a view: whole, or cut at a time, to a branch, or to its most significant events."""

from collections.abc import Mapping, Sequence
from math import inf

from storyforest.domain import records
from storyforest.domain.errors import NotFound
from storyforest.forest.branches import branch_holding, branches_of
from storyforest.forest.folding import fold, subtree
from storyforest.forest.significance import significances_of
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.facts import merged_facts
from storyforest.views.filters import Scope
from storyforest.views.formats import timestamp
from storyforest.views.from_records import events_of, summary_of
from storyforest.views.history import Moved, cut
from storyforest.views.publishers import first_publishers_of_stories


class NotInTree(NotFound):
    """`under` or `branch` names an event that the tree lacks."""


def tree_of(tables: Tables, story: records.Story, scope: Scope) -> schemas.Story:
    """The part of a story's tree that the scope asks for.

    Without `until`, it reads only the events that it shows and those that name the branches.
    """
    until = scope.until if scope.until and cut(tables, story, scope.until) else None
    significances = significances_of(story.nodes)
    nodes, top = _chosen(tables, story, scope)
    tree = fold(nodes, significances, scope.limit, top)

    events = tables.events.many(node.event for node in tree.shown)
    for node, event in zip(tree.shown, events, strict=True):
        if (event.story, event.parent, event.articles) != (story.id, node.parent, node.articles):
            raise Moved
    shown = [
        event.model_copy(update={"parent": tree.parents[event.id], "folded": tree.folded[event.id]})
        for event in events_of(tables, events, significances, scope.until.timestamp() if scope.until else inf)
    ]
    if any(len(event.articles) != event.article_count for event in shown):
        raise Moved

    is_part = len(nodes) < len(story.nodes)
    in_effect = Scope.model_construct(
        until=until,
        under=top if is_part else None,
        branch=scope.branch if is_part else None,
        limit=scope.limit if len(shown) < len(nodes) else None,
    )
    return schemas.Story(
        **summary_of(story),
        first_publisher=first_publishers_of_stories(tables, [story])[story.id],
        events=shown,
        facts=merged_facts(shown),
        folded=tree.folded[None],
        branches=_branches(tables, nodes, significances, {event.id for event in shown}),
        cut=cut_of(in_effect, len(nodes)),
    )


def cut_of(scope: Scope, events: int) -> schemas.Cut | None:
    """The note that says what a scope has left out of a tree of so many events, or None if it is whole."""
    parts = [
        scope.until and f"as it stood at {timestamp(scope.until)}",
        scope.branch and f"only the branch of {scope.branch.rpartition(',')[2]}",
        scope.under and f"only {scope.under} and what grew from it",
        scope.limit and f"the {scope.limit} most significant of {events} events",
    ]
    if not (said := [part for part in parts if part]):
        return None
    return schemas.Cut(**dict(scope), event_count=events, sentence=f"Cut: {'; '.join(said)}.")


def _chosen(tables: Tables, story: records.Story, scope: Scope) -> tuple[list[records.Node], str | None]:
    """The nodes that `branch` and `under` leave, and the present id of `under`."""
    nodes = story.nodes

    def found(given: str) -> str:
        id = tables.resolve(given.strip())
        if any(node.event == id for node in nodes):
            return id
        where = story.id if nodes is story.nodes else f"That branch of {story.id}"
        raise NotInTree(f"{where} has no event {given!r}{' by that time' if scope.until else ''}.")

    for step in scope.branch.split(",") if scope.branch else ():
        nodes = branch_holding(nodes, found(step))
    top = found(scope.under) if scope.under else None
    return subtree(nodes, top) if top else nodes, top


def _branches(
    tables: Tables, nodes: Sequence[records.Node], significances: Mapping[str, float], shown: set[str]
) -> list[schemas.Branch]:
    branches = branches_of(nodes)
    leads = tables.events.many(branch.lead(significances).event for branch in branches)
    return [
        schemas.Branch(
            id=branch.id,
            parent=branch.parent.id if branch.parent else None,
            name=branch.name(lead),
            lead=lead.id,
            started_at=records.moment(branch.nodes[0].start),
            ended_at=records.moment(max(node.end for node in branch.nodes)),
            event_count=len(branch.nodes),
            article_count=sum(node.articles for node in branch.nodes),
            events=[node.event for node in branch.nodes if node.event in shown],
        )
        for branch, lead in zip(branches, leads, strict=True)
    ]
