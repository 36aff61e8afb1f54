"""The changes that bring a forest's records from format 1 to the present one.

Format 1 kept an event's articles, and editors' decisions, inside the event's and the story's records. They
become rows, and each event gets its signature. No id, tree, title or sequence number changes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from msgspec import msgpack
from msgspec.structs import asdict, astuple, replace

from storyforest.domain.corrections import DeleteArticle, Rename
from storyforest.domain.earliest import precedence
from storyforest.domain.membership import (
    SAMPLE_SIZE,
    Constraint,
    Decision,
    Member,
    Membership,
    PublisherCount,
    originals_among,
    publisher_key,
    sample_of,
)
from storyforest.domain.messages import Update, without_title
from storyforest.domain.ragged import LOW_HALF
from storyforest.domain.records import STORY_BITS, Event, IndexedArticle, Node, StoredArticle, Story
from storyforest.domain.trace import Trace
from storyforest.engine import publishers
from storyforest.forest.descriptions import coverage_of
from storyforest.forest.significance import describe_node
from storyforest.linking import signatures
from storyforest.store import format_1, indexes
from storyforest.store.cached_table import CachedTable
from storyforest.store.contract import PAGE, UNREADABLE, Commit, Store, StoreDamaged, making_room
from storyforest.store.tables import Tables

ARTICLES_A_COMMIT = 2000
_WORDS = format_1.Story.__struct_fields__.index("words")


def upgrade_forest(store: Store) -> None:
    """Called for each forest of a format 1 store, when the store is opened.

    Nobody else reads or writes the forest meanwhile, and commits are let into a full store. It must use
    `store` from the calling thread alone. If the process is killed, it is called again on whatever it had
    committed, so each step must be safe to repeat. It lets StaleWriter pass: another process has taken over.
    """
    try:
        with making_room():
            _upgrade(store)
    except UNREADABLE as error:
        raise StoreDamaged(
            f"The forest {store.forest!r} in {store.address} is damaged, and cannot be upgraded: {error!r}."
        ) from error


def _upgrade(store: Store) -> None:
    # 1. The fields that are no longer kept. Written again, these records are also packed in Redis.
    _rewrite(store, "entry", partial(_without_field, format_1.TITLE_HASHES, IndexedArticle))
    _rewrite(store, "original", partial(_without_field, format_1.RAW_VECTOR, StoredArticle))
    # 2. Each story with its events, in one commit.
    tables, articles = Tables(store), 0
    for story in _old_stories(store):
        _upgrade_story(tables, story)
        if (articles := articles + sum(node.articles for node in story.nodes)) >= ARTICLES_A_COMMIT:
            _commit(tables)
            tables, articles = Tables(store), 0
    _commit(tables)
    # 3. The links, which name events in place of articles now that every article has its row.
    for records in store.records("placement"):
        _upgrade_links(Tables(store), records)
    # 4. The postings, which have more room for a story's number.
    _rewrite(store, "postings", _widened)
    # 5. The log, which no longer holds headlines.
    store.rewrite_log(without_title)
    # 6. The indexes of events and stories. Words have moved to the search index, which builds itself.
    _refile(store)
    # 7. The corrections, which are now listed in order.
    _upgrade_corrections(Tables(store))


def _rewrite(store: Store, kind: str, rewrite: Callable[[bytes], bytes]) -> None:
    for records in store.records(kind):
        store.commit(Commit(store.head(), {kind: {key: rewrite(raw) for key, raw in records.items()}}))


def _old_stories(store: Store) -> Iterator[format_1.Story]:
    for id in map(indexes.id_in, chain.from_iterable(store.scan(indexes.LATEST))):
        (raw,) = store.get("story", [id])
        fields = msgpack.decode(raw or b"")
        if isinstance(fields, list) and isinstance(fields[_WORDS], list):  # No upgraded one has a list there.
            yield msgpack.decode(raw or b"", type=format_1.Story)


def _upgrade_story(tables: Tables, old: format_1.Story) -> None:
    events = CachedTable(tables.store, "event", format_1.Event).many(node.event for node in old.nodes)
    for node, event in zip(old.nodes, events, strict=True):
        event.members = _with_publishers(tables, event.members)
        _upgrade_event(tables, event)
        _upgrade_decisions(tables, event, node.parent if node.pinned else None)
    _upgrade_decisions(tables, old, None)
    _count_publishers(tables, old.id, "", [member for event in events for member in event.members])
    fields = asdict(old)
    fields["nodes"] = [Node(*astuple(node)[:-1]) for node in old.nodes]
    for node in fields["nodes"]:
        describe_node(node, tables.events[node.event])
    del fields["name"], fields["words"], fields["marks"]
    first = min(events[0].members, key=precedence)
    tables.stories.put(old.id, Story(**fields, first_publisher=first.publisher))


def _upgrade_decisions(tables: Tables, old: format_1.Event | format_1.Story, parent: str | None) -> None:
    """Format 1 held whatever a correction had touched, and did not say which one. So it all stays held."""
    decisions = [
        (old.edited, Decision("", old.id)),
        (old.name, Decision("", old.id, title=old.name)),
        (parent, Decision("", old.id, parent=parent)),
    ]
    tables.set_decisions(old.id, [decision for was_made, decision in decisions if was_made])


def _upgrade_corrections(tables: Tables) -> None:
    """Format 1 kept no traces. Renames and deletions need none, and so they alone can be undone."""
    store = tables.store
    ids = sorted({id for records in store.records("correction") for id in records})
    unnumbered = {id: it for id, it in zip(ids, tables.corrections.many(ids), strict=True) if not it.number}
    if not unnumbered:
        return
    logged = _logged_corrections(store)
    turns = {id: (logged[it.json, it.story] or [(0, 0)]).pop(0) for id, it in unnumbered.items()}
    commit = Commit(store.head())
    renames: defaultdict[str, list[Decision]] = defaultdict(list)
    for id in sorted(turns, key=turns.__getitem__):
        old = unnumbered[id]
        made = replace(old, number=tables.next_number("corrections"), time=turns[id][1], stories=[old.story])
        tables.corrections.put(id, made)
        for index, member in indexes.correction_rows(id, made):
            commit.indexes[index][member] = True
        if isinstance(correction := made.correction, Rename):
            named = tables.resolve(correction.id)
            renames[named].append(Decision(id, named, correction.title or ""))
            tables.traces.put(id, Trace(constrained=[named]))
        elif isinstance(correction, DeleteArticle):
            tables.traces.put(id, Trace())
    for id, names in renames.items():
        _credit_renames(tables, id, names)
    commit.records = tables.drain()
    store.commit(commit)


def _logged_corrections(store: Store) -> defaultdict[tuple[str, str], list[tuple[int, int]]]:
    """The `seq` and the time of each, by its JSON and its story, since the log had no ids."""
    logged, after = defaultdict(list), 0
    while changes := store.log(after, PAGE):
        for change in changes:
            update = Update.model_validate_json(change.body)
            if update.correction:
                logged[update.correction.model_dump_json(), update.story].append((change.seq, change.time))
        after = changes[-1].seq
    return logged


def _credit_renames(tables: Tables, id: str, names: list[Decision]) -> None:
    """Put renames in the place of the name that one of them gave, so that undoing it shows the one before."""
    title = (tables.constraints.get(id) or Constraint()).title
    if any(name.title == title for name in names):
        while names[-1].title != title:  # The log no longer knew their order.
            names.insert(0, names.pop())
        tables.set_decisions(id, [it for it in tables.decisions(id) if not it.title] + names)


def _upgrade_event(tables: Tables, old: format_1.Event) -> None:
    fields = asdict(old)
    members = fields.pop("members")
    del fields["name"], fields["words"], fields["marks"]
    for member in members:
        tables.memberships.put(member.id, Membership(old.id, member))
    signature = signatures.of_articles(tables.window_articles([it.id for it in originals_among(members)]))
    if signature.size > 1:
        tables.signatures.put(old.id, signature)
    event = Event(
        **fields,
        articles=len(members),
        start=members[0].time,
        end=members[-1].time,
        sample=sample_of(members),
        language=signatures.main_language(signature),
        source_count=_count_publishers(tables, old.story, old.id, members),
        coverage=coverage_of(tables, members) if len(members) > SAMPLE_SIZE else None,
    )
    tables.events.put(event.id, event)


def _with_publishers(tables: Tables, members: list[Member]) -> list[Member]:
    """Format 1 counted each edition and each spelling as a publisher."""
    ids = [member.id for member in members]
    named = []
    for indexed, stored in zip(tables.indexed_articles.many(ids), tables.articles.many(ids), strict=True):
        named.append(member := publishers.with_publisher(tables, indexed.member, stored.received.article))
        if member != indexed.member:
            tables.indexed_articles.put(member.id, replace(indexed, member=member))
    return named


def _count_publishers(tables: Tables, story: str, event: str, members: list[Member]) -> int:
    counts = Counter(member.publisher for member in members)
    for publisher, articles in counts.items():
        count = PublisherCount(story, event, publisher, articles)
        tables.publishers.put(publisher_key(event or story, publisher), count)
    return len(counts)


def _upgrade_links(tables: Tables, records: dict[str, bytes]) -> None:
    """An event's score is the best of its articles'."""
    placements = {id: msgpack.decode(raw, type=format_1.Placement) for id, raw in records.items()}
    tables.memberships.find([id for placement in placements.values() for id in placement.links])  # One read.
    for id, placement in placements.items():
        links: dict[str, float] = {}
        for other, score in sorted(placement.links.items(), key=lambda link: -link[1]):
            if membership := tables.memberships.get(other):
                links.setdefault(membership.event, score)
        tables.links.put(id, links)
    tables.store.commit(Commit(tables.store.head(), tables.drain() | {"placement": dict.fromkeys(records)}))


def _without_field(place: int, shape: type[IndexedArticle | StoredArticle], raw: bytes) -> bytes:
    """A record that has been through this has no bytes in that place, and stays as it is."""
    fields = msgpack.decode(raw, type=list)
    if isinstance(fields[place], bytes):
        del fields[place]
    return msgpack.encode(msgpack.decode(msgpack.encode(fields), type=shape))


def _refile(store: Store) -> None:
    for prefix in format_1.REBUILT_INDEXES:
        store.drop_indexes(prefix)
    tables = Tables(store)
    for table in (tables.events, tables.stories):
        for records in store.records(table.kind):
            commit = Commit(store.head())
            for index, member in chain.from_iterable(map(indexes.rows_of, table.stored(list(records)))):
                commit.indexes[index][member] = True
            store.commit(commit)


def _widened(postings: bytes) -> bytes:
    """A weight is never 0, so an item that has been widened already is told by its size."""
    items = msgpack.decode(postings, type=list[int])
    return msgpack.encode(
        [it if it >> STORY_BITS else it >> 32 << STORY_BITS | it & LOW_HALF for it in items]
    )


def _commit(tables: Tables) -> None:
    publishers.count_articles(tables)
    commit = Commit(tables.store.head())
    for record in tables.memberships.changed():
        for index, member in indexes.rows_of(record):
            commit.indexes[index][member] = True
    commit.records = tables.drain()
    if commit.records:
        tables.store.commit(commit)
