import re
import sqlite3
from contextlib import closing
from itertools import islice

import pytest
from msgspec.structs import replace

from storyforest.domain.membership import Constraint, Decision, Membership
from storyforest.domain.records import DAY
from storyforest.engine.engine import Engine
from storyforest.store import indexes
from storyforest.store.contract import Commit
from storyforest.store.integrity import check
from storyforest.store.tables import Tables
from tests.commands import command
from tests.news import feed
from tests.stores import opened


@pytest.fixture(scope="module")
def sound(pipeline, sample):
    with opened(":memory:") as store:
        feed(Engine(store, pipeline.models), sample, 16)
        return list(store.dump())


class Damage:
    """A story with a child, its last event, and that event's first article. Each method breaks one thing."""

    def __init__(self, store):
        self.tables = tables = Tables(store)
        self.commit = Commit(store.head())
        stories = tables.stories.many(next(store.records("story")))
        self.story = next(story for story in stories if story.nodes[-1].parent)
        self.event = tables.events[self.story.nodes[-1].event]
        self.member = self.event.sample[0]
        self.id = self.member.id
        self.indexed = tables.indexed_articles[self.id]

    def event_with(self, **fields):
        self.tables.events.put(self.event.id, replace(self.event, **fields))

    def story_with(self, **fields):
        self.tables.stories.put(self.story.id, replace(self.story, **fields))

    def member_row(self, member, present):
        self.row(*min(indexes.rows_of(Membership(self.event.id, member))), present)

    def row(self, index, member, present):
        self.commit.indexes[index][member] = present


DAMAGES = {
    "no such original": lambda it: it.tables.articles.put(it.id, None),
    "no such entry": lambda it: it.tables.indexed_articles.put(it.id, None),
    "no such membership": lambda it: it.tables.memberships.put(it.id, None),
    "no such event's article": lambda it: it.tables.events.put(it.event.id, None),
    "no such story's node": lambda it: it.tables.stories.put(it.story.id, None),
    "no such page's article": lambda it: it.tables.pages.put(it.indexed.page, []),
    "no such day's page": lambda it: it.tables.days.put(str(it.member.time // DAY), None),
    "no such page$": lambda it: it.tables.days.put("1", 1),
    "no such topics": lambda it: it.tables.topics.put(str(it.member.time // DAY // 7), None),
    "no such story's term": lambda it: it.tables.postings.put("1", [1 << 44 | 999]),
    "no such index row": lambda it: it.row(*min(indexes.rows_of(it.event)), False),
    "no such record's row": lambda it: it.row(indexes.topic_index("story", "ghost"), "story-999/", True),
    "but the event's article is": lambda it: it.tables.memberships.put(
        it.id, replace(it.tables.memberships[it.id], event="event-999")
    ),
    "but the story's node is": lambda it: it.event_with(parent=None),
    "it is there 2 times": lambda it: it.member_row(replace(it.member, number=0), True),
    "no original here": lambda it: it.member_row(replace(it.member, id="copy", duplicate_of="gone"), True),
    "is empty": lambda it: [it.member_row(member, False) for member in it.event.sample],
    "its size or its times": lambda it: it.event_with(articles=99),
    "its sample": lambda it: it.event_with(sample=[]),
    "its number of publishers": lambda it: it.story_with(source_count=99),
    "no such publisher": lambda it: it.tables.publishers.put(f"{it.event.id} {it.member.publisher}", None),
    "no such links": lambda it: it.tables.links.put(it.id, None),
    "no such signature": lambda it: it.tables.signatures.put(
        min(next(it.tables.store.records("signature"))), None
    ),
    "no such constraint": lambda it: it.event_with(edited=True),
    "no title": lambda it: it.event_with(title=""),
    "no such logged story": lambda it: it.tables.stories.put("story-0", replace(it.story, id="story-0")),
    "not one of its earlier events": lambda it: it.story_with(
        nodes=[replace(it.story.nodes[0], parent=it.event.id), *it.story.nodes[1:]]
    ),
    "but the node's parent is": lambda it: it.tables.constraints.put(
        it.event.id, Constraint([Decision("c", it.event.id, parent="event-999")])
    ),
    "out of order": lambda it: it.story_with(nodes=it.story.nodes[::-1]),
    "holds the article": lambda it: it.tables.articles.put("other", it.tables.articles[it.id]),
    "in a circle": lambda it: it.tables.successors.put("event-998", "event-999"),
    "still exists": lambda it: it.tables.successors.put(it.event.id, "event-0"),
    "past the counter": lambda it: it.tables.update_state(events=1),
    "was relayed": lambda it: it.tables.update_state(relayed=10**6),
    "^state '': .* cannot be read": lambda it: it.commit.records.update(state={"": b"\xc1"}),
    "^entry .* cannot be read": lambda it: it.commit.records.update(entry={it.id: b"\x93\x01"}),
    "unknown kind": lambda it: it.commit.records.update(stray={"a": b""}),
    "^change .* cannot be read": lambda it: it.commit.changes.append(b"{}"),
    "holds change 1 ": lambda it: it.commit.changes.extend(it.tables.store.changes(0, 1)),
}


@pytest.mark.parametrize("finding", DAMAGES)
def test_each_kind_of_damage_is_found(store, sound, finding):
    store.load(sound, replace=False)
    damage = Damage(store)
    DAMAGES[finding](damage)
    damage.commit.records |= damage.tables.drain()
    store.commit(damage.commit)
    assert any(re.search(finding, problem) for problem in check(store))


@pytest.mark.parametrize(
    ("lost", "finding"), [("7", "it comes after change 6"), ("(SELECT seq FROM forests)", "the log ends at")]
)
def test_the_command_reports_a_lost_change_and_fails(tmp_path, sound, lost, finding):
    with opened(tmp_path / "news.db") as store:
        store.load(sound, replace=False)
    assert command("check", "--store", store.address) == "default: sound\n"
    with closing(sqlite3.connect(store.address)) as db, db:
        db.execute(f"DELETE FROM changes WHERE seq = {lost}")
    assert finding in command("check", "--store", store.address, status=1)


def test_a_writer_causes_no_false_alarm(empty, pipeline, sample):
    with opened(empty) as store, opened(empty) as writer:
        engine = Engine(writer, pipeline.models)
        feed(engine, sample[:40])
        rest = iter(sample[40:])
        assert list(check(store, lambda _: engine.apply(list(islice(rest, 2))))) == []
        assert writer.head().revision > 5
