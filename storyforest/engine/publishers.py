"""Keeping a forest's publishers in step with its articles, and with the operator's rules."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence

from msgspec.structs import replace

from storyforest.domain.article import Article, ReceivedArticle
from storyforest.domain.membership import Member, Membership
from storyforest.domain.publisher_names import better_name, exact_key, origin_of
from storyforest.domain.publisher_rules import MAX_ORIGINS, Publisher, PublisherRule
from storyforest.linking.window import Window
from storyforest.store.tables import Tables


def with_publisher(tables: Tables, member: Member, article: Article) -> Member:
    """The member under its publisher's key. The publisher's record learns the article's spelling."""
    origin, name = origin_of(article.source, article.url)
    if key := tables.rules.key_of(origin):
        old = tables.publisher_names.get(key) or Publisher("")
        new = replace(old)
        if key == origin.key:
            new.name = better_name(old.name or name, name)
        if origin not in old.origins and len(old.origins) < MAX_ORIGINS:
            new.origins = tuple(sorted([*old.origins, origin]))
        if new != old:
            tables.publisher_names.put(key, new)
    return replace(member, counted_as="" if key == member.masthead else key)


def blocked_rows(tables: Tables, batch: Sequence[ReceivedArticle]) -> set[int]:
    """The rows whose publisher is blocked. Its withdrawals still hold."""
    if not (rules := tables.rules).blocks:
        return set()
    articles = (received.article for received in batch)
    return {
        row
        for row, article in enumerate(articles)
        if not article.withdrawn and rules.block_on(origin_of(article.source, article.url)[0])
    }


def count_articles(tables: Tables) -> None:
    """Bring the publishers' numbers of articles up to date, once for each commit."""
    gains: Counter[str] = Counter()
    for _, before, after in tables.memberships.transitions():
        for row, gain in ((before, -1), (after, 1)):
            if row:
                gains[row.member.publisher] += gain
    keys = [key for key, gain in gains.items() if gain]
    for key, publisher in zip(keys, tables.publisher_names.find(keys), strict=True):
        if publisher:
            publisher.articles += gains[key]
            tables.publisher_names.put(key, publisher if publisher.articles > 0 else None)


def every_publisher(tables: Tables) -> dict[str, Publisher]:
    """By key, as last committed."""
    return dict(sorted(tables.publisher_names.all_stored(), key=lambda row: row[0]))


def memberships_of(tables: Tables, publishers: Container[str]) -> list[Membership]:
    """These publishers' articles as last committed, oldest first. No index lists them, so it reads all."""
    rows = {id: row for id, row in tables.memberships.all_stored() if row.member.publisher in publishers}
    return sorted(rows.values(), key=lambda row: row.member)


def key_in_use(tables: Tables, name: str) -> str | None:
    """The key of the publisher that has articles under this name or address, if there is one."""
    if tables.publisher_names.get(key := tables.rules.key_meant(name)):
        return key
    exact = exact_key(name)
    bearers = (
        key
        for key, it in every_publisher(tables).items()
        if any(exact in each.details for each in it.origins)
    )
    return next(bearers, None)


def set_rules(tables: Tables, window: Window, rules: list[PublisherRule]) -> None:
    """Store the rules, and count each stored article under the publisher that they give it."""
    tables.publisher_rules.put("", rules or None)
    stale = set()
    for key, publisher in every_publisher(tables).items():
        if len(publisher.origins) == MAX_ORIGINS or set(map(tables.rules.key_of, publisher.origins)) != {key}:
            stale.add(key)
            tables.publisher_names.put(key, replace(publisher, name="", origins=()))  # They are read again.
    by_event: defaultdict[str, list[Member]] = defaultdict(list)
    for row in memberships_of(tables, stale) if stale else ():
        by_event[row.event].append(row.member)
    for event in tables.events.many(sorted(by_event)):
        members = by_event[event.id]
        moved = {}
        for old, stored in zip(members, tables.articles.stored([it.id for it in members]), strict=True):
            if stored and (new := with_publisher(tables, old, stored.received.article)) != old:
                moved[new.id] = new
        for indexed in tables.indexed_articles.many(moved):
            member = moved[indexed.member.id]
            window.replace(replace(indexed, member=member))
            tables.memberships.put(member.id, Membership(event.id, member))
        if moved:
            event.sample = [moved.get(member.id, member) for member in event.sample]
            tables.events.put(event.id, event)
