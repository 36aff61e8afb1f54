"""From the tables' changes to one commit: its records, its index rows and its updates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from storyforest.domain.membership import Membership
from storyforest.domain.messages import LogEntry
from storyforest.domain.records import Applied, Enrichment, Event, StoredArticle, Story, moment
from storyforest.engine.filter_notes import Transitions, noted_for_filters
from storyforest.engine.lineage import lineage_of
from storyforest.store.contract import Commit, Head
from storyforest.store.indexes import Rows, correction_rows, rows_of
from storyforest.store.namesakes import namesake_rows
from storyforest.store.tables import Tables

ARTICLES_AN_UPDATE = 100  # Keeps an update within the size of a Kafka message.

Fields = dict[str, Any]


def build_commit(tables: Tables, head: Head) -> Commit:
    """Take all that the tables have changed, and make the commit that the engine then writes."""
    commit = Commit(head)
    events, stories = list(tables.events.transitions()), list(tables.stories.transitions())
    enrichments = list(tables.enrichments.transitions())
    indexed_articles, memberships = (
        list(tables.indexed_articles.transitions()),
        list(tables.memberships.transitions()),
    )
    articles, corrections = list(tables.articles.transitions()), list(tables.corrections.transitions())
    for _, before, after in chain(indexed_articles, memberships, events, stories, enrichments):
        _refile(commit, rows_of(before), rows_of(after))
    for id, earlier, article in articles:
        _refile(commit, namesake_rows(id, earlier), namesake_rows(id, article))
    for id, known, made in corrections:
        _refile(commit, correction_rows(id, known), correction_rows(id, made))
    outdated = {id for id, before, after in enrichments if before and after and before.stamp != after.stamp}
    updates = [
        *_updates(tables, memberships, events, stories, outdated),
        *_articles_updated(tables, articles, memberships),
        *_enriched(enrichments),
        *_corrections(corrections),
    ]
    if any(update["type"] == "story" and update.get("revived") for update in updates):
        tables.update_state(revived_at=head.seq)
    for seq, fields in enumerate(
        noted_for_filters(tables, updates, indexed_articles, memberships, events, stories, enrichments),
        head.seq + 1,
    ):
        commit.changes.append(LogEntry(forest=tables.store.forest, seq=seq, **fields).body())
    commit.records = tables.drain()
    return commit


def _refile(commit: Commit, old: Rows, new: Rows) -> None:
    for index, member in old - new:
        commit.indexes[index][member] = False
    for index, member in new - old:
        commit.indexes[index][member] = True


def _updates(
    tables: Tables,
    memberships: Transitions[Membership],
    events: Transitions[Event],
    stories: Transitions[Story],
    outdated: set[str],
) -> Iterator[Fields]:
    """Things are announced before they are named, and retired after the last mention of them."""
    joined, removed = _moves(memberships)
    lineage = lineage_of(tables, memberships, events, stories)
    for id, earlier, story in stories:
        if story and (not earlier or earlier.title != story.title):
            yield {"type": "story", "story": id, "articles": []} | lineage.get(id, {})
    living = [(before, after) for _, before, after in events if after]
    for before, after in sorted(living, key=lambda pair: pair[1].rank):
        if joined[after.id] or not before or after.id in outdated or _is_changed(before, after):
            yield from _in_parts(_fields(after) | lineage.get(after.id, {}), joined[after.id])
    for id, old, new in events:
        if old:
            if removed[id]:
                yield from _in_parts(
                    {"type": "articles_removed", "story": old.story, "event": id}, removed[id]
                )
            if not new:
                yield _retirement(tables, "event", id) | {"story": old.story}
    for id, earlier, story in stories:
        if earlier and not story:
            yield _retirement(tables, "story", id)


def _articles_updated(
    tables: Tables, articles: Transitions[StoredArticle], memberships: Transitions[Membership]
) -> Iterator[Fields]:
    changed = [id for id, old, new in articles if old and new and _is_shown_otherwise(old, new)]
    changed += [
        id for id, old, new in memberships if old and new and old.member.publisher != new.member.publisher
    ]
    by_event: defaultdict[str, list[str]] = defaultdict(list)
    for id in dict.fromkeys(changed):
        by_event[tables.memberships[id].event].append(id)
    for event, ids in by_event.items():
        fields = {"type": "articles_updated", "story": tables.events[event].story, "event": event}
        yield from _in_parts(fields, ids)


def _is_shown_otherwise(before: StoredArticle, after: StoredArticle) -> bool:
    return not (before.is_tombstone or after.is_tombstone) and _shown(before) != _shown(after)


def _shown(stored: StoredArticle) -> tuple[object, ...]:
    """All that readers see of an article itself."""
    received = stored.received
    return (
        received.digest,
        received.time,
        received.article.url,
        stored.own_fields(received.article),
        stored.lang,
    )


def _enriched(records: Sequence[tuple[str, Enrichment | None, Enrichment | None]]) -> Iterator[Fields]:
    for id, before, after in records:
        if before and after and (before.summary, before.facts) != (after.summary, after.facts):
            yield {"type": "enrichment", "story": after.story, "event": id}


def _corrections(records: Transitions[Applied]) -> Iterator[Fields]:
    for id, before, made in records:
        if made and not before:
            shown = {"story": made.story, "event": made.event}
            yield {"type": "correction", "correction": made.correction, "correction_id": id} | shown


def _is_changed(before: Event, after: Event) -> bool:
    is_described_anew = (before.title, before.articles) != (after.title, after.articles)
    return is_described_anew or _fields(before) != _fields(after)


def _fields(event: Event) -> Fields:
    return {
        "type": "event",
        "story": event.story,
        "event": event.id,
        "parent": event.parent,
        "started_at": moment(event.start),
        "source_count": event.source_count,
    }


def _moves(memberships: Transitions[Membership]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """By event, the articles that have joined it, and those that have left it and the forest."""
    joined, removed = defaultdict(list), defaultdict(list)
    moves = [(row.member, before, after) for _, before, after in memberships if (row := after or before)]
    for member, before, after in sorted(moves, key=lambda move: move[0]):
        if after and (not before or before.event != after.event):
            joined[after.event].append(member.id)
        elif before and not after:
            removed[before.event].append(member.id)
    return joined, removed


def _in_parts(fields: Fields, articles: list[str]) -> Iterator[Fields]:
    for start in range(0, max(len(articles), 1), ARTICLES_AN_UPDATE):
        yield fields | {"articles": articles[start : start + ARTICLES_AN_UPDATE]}


def _retirement(tables: Tables, kind: str, id: str) -> Fields:
    successor = tables.resolve(id)
    if (tables.events if kind == "event" else tables.stories).get(successor):
        return {"type": f"{kind}_merged", kind: id, "replaced_by": successor}
    return {"type": f"{kind}_removed", kind: id}
