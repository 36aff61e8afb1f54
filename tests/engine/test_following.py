"""Whatever a consumer follows, filtered or not, equals the store."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.corrections import DeleteArticle, MergeEvents
from storyforest.domain.errors import BadCorrection, NotFound
from storyforest.domain.messages import Analysed, Corrected, Update, without_title
from storyforest.engine import retention
from storyforest.engine.backups import back_up
from storyforest.engine.engine import Engine
from storyforest.views.changes import Following, read_changes
from storyforest.views.reader import Reader
from tests.engine.test_properties import erratic, history, some_correction
from tests.engine.test_undo_properties import Editor
from tests.invariants import shapes
from tests.news import DAM, DAM_AGAIN, NOW, TALKS, VOTE, analyse


class Mirror:
    """The consumer that docs/api.md describes. It fetches the articles that updates name."""

    def __init__(self, store, **filters):
        self.store, self.filters, self.cursor = store, filters, 0
        self.stories, self.events, self.homes, self.articles = {}, {}, {}, {}

    def read(self, limit):
        page = read_changes(self.store, Following(**self.filters), self.cursor, limit)
        for update in page.items:
            assert self.cursor < update.seq <= int(page.next_cursor)
            self._apply(update)
        self.cursor = int(page.next_cursor)
        return page

    def catch_up(self, limit=200):
        updates = []
        while True:
            page = self.read(limit)
            updates += page.items
            if not page.more:
                return updates

    def assert_equals_the_store(self):
        reader, filters = Reader(self.store), dict(self.filters)
        followed = filters.pop("story", None)
        ids = [story.id for story in reader.stories(filters.pop("q", ""), **filters)]
        if followed:
            with suppress(NotFound):
                followed = reader.story(followed).id
            ids = [id for id in ids if id == followed]
        trees = {id: (title, {}) for id, title in self.stories.items()}
        for id, event in self.events.items():
            members = {article for article, home in self.homes.items() if home == id}
            trees[event.story][1][id] = (event.parent, event.title, members)
        assert trees == shapes(reader.trees(ids)), self.filters
        assert {id: self.articles[id] for id in self.homes} == self._fetch(list(self.homes))

    def _apply(self, update):
        match update.type:
            case "story":
                if update.filter:
                    self._drop_story(update.story)
                self.stories[update.story] = update.title
            case "event":
                if update.filter:
                    self._drop_event(update.event)
                self.events[update.event] = update
                self.homes.update(dict.fromkeys(update.articles, update.event))
                self.articles.update(self._fetch(update.articles))
            case "articles_updated":
                self.articles.update(self._fetch(update.articles))
            case "articles_removed":
                self.homes = {id: home for id, home in self.homes.items() if id not in update.articles}
            case "event_merged" | "event_removed":
                self._drop_event(update.event)
            case "story_merged" | "story_removed":
                self._drop_story(update.story)

    def _drop_event(self, id):
        self.events.pop(id, None)
        self.homes = {article: home for article, home in self.homes.items() if home != id}

    def _drop_story(self, id):
        self.stories.pop(id, None)
        for event in [event for event in self.events.values() if event.story == id]:
            self._drop_event(event.event)

    def _fetch(self, ids):
        own = {"title", "source", "published_at", "metadata"}
        return {article.id: article.model_dump(include=own) for article in Reader(self.store).articles(ids)}


def restated(random, messages, turn):
    """An article that has come before, with other own fields, and perhaps another source."""
    body = random.choice([message for message in messages if message.kind == "article"]).body
    change = {"metadata": {"reach": turn}} | random.choice(({}, {"source": "Mended"}))
    received = ReceivedArticle(
        article=body.article.model_copy(update=change), received_at=NOW + timedelta(1, turn)
    )
    return Analysed.of(received, body.analysis)


@pytest.mark.parametrize("seed", range(3))
def test_every_consumer_equals_the_store(store, fast, fast_sample, seed):
    random = Random(seed)
    engine = Engine(store, replace(fast.models, same_event=erratic(2.5), same_story=erratic(6)))
    some = [message.body.article for message in random.sample(fast_sample, 3)]
    filters = [
        {},
        {"q": max(some[0].title.split(), key=len)},
        {"q": max(some[1].title.split(), key=len), "min_sources": 2},
        {"source": some[2].source},
        {"source": ["Mended", some[0].source]},
        {"meta": {"reach": "3..7"}},
        {"entity": ["Corvane Air", "Quill"]},
        {"q": "-said -的", "lang": "en"},
        {"q": '"after sample" OR title:(flood* -dam)'},
        {"q": '"after sample"', "source": some[1].source},
        {"since": some[0].published_at, "until": some[0].published_at + timedelta(days=1)},
        {"topic": ["topic-1", "topic-2"]},
        {"topic": ["topic-2", "topic-3"], "until": NOW},
        {"min_sources": 3},
        {"until": NOW - timedelta(days=30)},
        {"story": f"story-{random.randint(2, 6)}"},
        {"story": f"story-{random.randint(2, 6)}", "min_sources": 2},
    ]
    live, slow = ([Mirror(store, **each) for each in filters] for _ in range(2))
    for turn, batch in enumerate(history(fast_sample, seed)[:10]):
        engine.apply(batch)
        if any(message.kind == "article" for message in batch):
            engine.apply([restated(random, batch, turn)])
        with suppress(BadCorrection):
            correction = some_correction(random, list(Reader(store).all_articles()))
            engine.correct(Corrected(forest="default", id=str(turn), body=correction))
        if turn % 3 == 2:
            with suppress(BadCorrection, NotFound):
                undo = {"action": "undo", "correction": str(turn - random.randrange(3))}
                engine.correct(Corrected(forest="default", id=f"undo {turn}", body=undo))
        if turn == 8:
            list(retention.expire(engine, 1, now=(NOW + timedelta(days=2)).timestamp()))
        for mirror in live:
            mirror.catch_up()
            mirror.assert_equals_the_store()
        for mirror in slow:
            mirror.read(random.choice((1, 4, 15)))
    for mirror in (*slow, *(Mirror(store, **each) for each in filters)):
        mirror.catch_up(random.choice((7, 200)))
        mirror.assert_equals_the_store()


@pytest.mark.parametrize("seed", range(4))
def test_whoever_follows_one_story_keeps_up_through_merges_splits_and_undos(store, fast, fast_sample, seed):
    editor = Editor(store, replace(fast.models, same_event=erratic(30), same_story=erratic(60)), seed)
    editor.engine.apply(fast_sample[::8])
    random, standing = editor.random, []
    ids = [story.id for story in Reader(store).stories()]
    live, slow = ([Mirror(store, story=id) for id in ids] for _ in range(2))
    for _ in range(16):
        one, other = random.choices(list(Reader(store).all_articles()), k=2)
        merge = {"action": "merge_stories", "story": one.story, "other": other.story}
        split = {"action": "split_story", "story": one.story, "events": [one.event]}
        if standing and random.random() < 0.4:
            editor.undo(standing.pop(random.randrange(len(standing))))
        elif id := editor.send(random.choice((merge, merge, split))):
            standing.append(id)
        for mirror in live:
            mirror.catch_up()
            mirror.assert_equals_the_store()
        for mirror in slow:
            mirror.read(random.choice((1, 4)))
    for mirror in slow:
        mirror.catch_up()
        mirror.assert_equals_the_store()


def test_a_story_enters_whole_and_leaves_in_updates_that_every_consumer_knows(store, fast):
    engine, mirror = Engine(store, fast.models), Mirror(store, min_sources=2)
    copies = [DAM | {"id": f"copy {number}", "source": "Courier"} for number in range(120)]
    engine.apply(analyse(fast, [*copies, VOTE]))
    assert mirror.catch_up() == []
    engine.apply(analyse(fast, [DAM | {"source": "Gazette"}]))
    mirror.catch_up(limit=1)
    assert len(mirror.homes) == 121
    engine.apply(analyse(fast, [{"id": "dam", "withdrawn": True}]))
    assert [(update.type, update.filter) for update in mirror.catch_up()] == [
        ("articles_removed", None),
        ("event_removed", "left"),
        ("story_removed", "left"),
    ]


def test_a_story_that_keeps_matching_is_not_sent_again(store, fast):
    engine, mirror = Engine(store, fast.models), Mirror(store, q="Harrow")
    for row in (DAM, VOTE, DAM_AGAIN, TALKS):
        engine.apply(analyse(fast, [row]))
        assert not any(update.filter for update in mirror.catch_up())
    merge = MergeEvents(action="merge_events", event="event-1", other="event-2")
    engine.correct(Corrected.of("default", merge))
    assert {"event_merged", "story_merged"} <= {update.type for update in mirror.catch_up()}
    mirror.assert_equals_the_store()


def test_the_headlines_of_removed_articles_are_in_no_update_and_no_backup(connect, fast, tmp_path):
    store, later = connect(), NOW + timedelta(days=30)
    engine = Engine(store, fast.models)
    kept = {"id": "kept", "title": "Ferry runs aground off Pellwick"}
    engine.apply(analyse(fast, [TALKS]) + analyse(fast, [DAM, VOTE, kept], later))
    engine.apply(analyse(fast, [{"id": "dam", "withdrawn": True}], later))
    engine.correct(Corrected.of(store.forest, DeleteArticle(action="delete_article", article="vote")))
    list(retention.expire(engine, 1, now=later.timestamp()))
    back_up(store, tmp_path / "backup.db", store.forest)
    served = read_changes(store, Following(), 0, 1000).model_dump_json().encode()
    for content in (served, (tmp_path / "backup.db").read_bytes()):
        assert [row["id"] for row in (DAM, VOTE, TALKS, kept) if row["title"].encode() in content] == ["kept"]


def test_an_entry_of_format_1_loses_its_title_and_nothing_else():
    old = Update(forest="f", seq=3, type="event", story="story-1", event="event-1", articles=["a"], title="T")
    cleaned = Update.model_validate_json(without_title(old.model_dump_json().encode()))
    assert cleaned == old.model_copy(update={"title": None})
