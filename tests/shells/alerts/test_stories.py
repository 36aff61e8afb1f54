"""Alerts on stories, over invented news. An editor's corrections settle the grouping, so no model decides."""

import random
import socket
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from unittest.mock import Mock

import pytest
from prometheus_client import CollectorRegistry

from storyforest.domain.errors import StoreError
from storyforest.domain.messages import Corrected, MetaChanged
from storyforest.domain.records import DAY
from storyforest.shells.alerts.calls import Caller
from storyforest.shells.alerts.queue import Queue
from storyforest.shells.alerts.saved_searches import NewSearch, SavedSearches
from storyforest.shells.alerts.settings import Destination, settings_in
from storyforest.shells.alerts.stories import StoryAlerts
from storyforest.shells.alerts.watchers import Metrics, Watcher
from storyforest.store.tables import Tables
from storyforest.views.reader import Reader
from tests.news import DAM, DAM_AGAIN, TALKS, VOTE, analyse, feed
from tests.receivers import replicas
from tests.serving import wait_for

START = datetime(2024, 3, 5, 8, tzinfo=UTC)
FILLERS = ("amber", "basalt", "cedar", "dune", "ember", "fjord", "garnet", "heath", "inlet", "kelp", "moor")


def report(row, number, days=0, **fields):
    """One of many publishers' own reports of a happening: no clause of it is another's."""
    dice = random.Random(number)
    words = row["text"].replace(",", "").replace(".", "").split()
    dice.shuffle(words)
    return row | {
        "id": f"{row['id']}-{number}",
        "title": f"{row['title']} {dice.choice(FILLERS)} {dice.choice(FILLERS)}",
        "text": " ".join(words),
        "source": f"Herald of {number}",
        "published_at": START + timedelta(days=days, minutes=number),
        **fields,
    }


@pytest.fixture
def desk(store, fast, receiver):
    """A forest, and one saved search whose turns the test takes itself."""
    engine, corrections = fast.engine(store), count()

    class Desk:
        def save(self, **fields):
            self.saved = SavedSearches(store).save(NewSearch(name="dams", destination="desk", **fields))
            self.restart()

        def restart(self, **destination):
            watch = self.saved.watch(store.forest, Destination(**receiver.destination(**destination)))
            self.watcher = Watcher(watch, store, caller, Metrics(CollectorRegistry()), "")

        def add(self, *rows):
            engine.apply(analyse(fast, rows))

        def correct(self, action, **fields):
            id = str(next(corrections))
            engine.correct(Corrected(forest=store.forest, id=id, body={"action": action} | fields))
            return id

        def tag(self, id, **fields):
            engine.change_meta([MetaChanged.of(store.forest, id, fields)])

        def article(self, id):
            return Reader(store).article(id)

        def gather(self, *rows):
            """Add reports, and make sure that they are of one event with the first."""
            self.add(*rows)
            for row in rows[1:]:
                if (event := self.article(rows[0]["id"]).event) != self.article(row["id"]).event:
                    self.correct("move_article", article=row["id"], event=event)

        def calls(self):
            """The types of those that are made now."""
            receiver.calls.clear()
            self.watcher.take_turn()
            return [body["type"].removeprefix("story.") for body in receiver.bodies]

    with closing(Caller()) as caller:
        yield Desk()


def test_a_story_breaks_once_and_spreads_at_each_step(desk, receiver):
    desk.save(q="Harrow", steps=[3, 5, 6])
    first = report(DAM, 0)
    desk.add(VOTE, first)
    assert desk.calls() == ["broke"]
    (body,) = receiver.bodies
    assert (body["story"]["id"], body["search"]) == (desk.article("dam-0").story, "dams")
    assert [article["id"] for article in body["articles"]] == ["dam-0"]
    assert body["links"]["briefing"] == "/briefing?q=Harrow&since=2024-03-05T08%3A00%3A00Z&forest=default"
    desk.gather(first, report(DAM, 1), report(DAM, 2, source="Herald of 1"))
    assert desk.calls() == []
    desk.gather(first, *(first | {"id": f"copy-{n}", "source": f"Echo of {n}"} for n in range(4)))
    assert desk.article("copy-0").duplicate_of and desk.calls() == []
    desk.gather(first, report(DAM, 3))
    assert desk.calls() == ["spread"] and receiver.bodies[0]["step"] == 3
    desk.gather(first, *(report(DAM, number) for number in range(4, 8)))
    assert desk.calls() == ["spread"]
    assert (receiver.bodies[0]["step"], receiver.bodies[0]["publishers"]) == (6, 7)


def test_a_new_event_calls_once_it_is_significant(desk, receiver):
    desk.save(q="Maro", steps=[], min_significance=1.5)
    desk.add(DAM)
    assert desk.calls() == ["broke"]
    first = report(TALKS, 0, days=1)
    desk.add(first)
    desk.correct("merge_stories", story=desk.article("dam").story, other=desk.article("talks-0").story)
    assert desk.calls() == []
    desk.gather(first, *(report(TALKS, number, days=1) for number in range(1, 9)))
    assert desk.calls() == ["developed"]
    event = desk.article("talks-0").event
    assert receiver.bodies[0]["event"]["id"] == event
    desk.correct("split_event", event=event, articles=["talks-1", "talks-2", "talks-3", "talks-4"])
    desk.gather(report(TALKS, 1, days=1), report(TALKS, 9, days=1))
    desk.gather(first, report(TALKS, 10, days=1))
    assert desk.calls() == []


def test_merges_splits_undos_versions_and_replays_call_nobody(desk):
    desk.save(q="Harrow OR Selwick", steps=[4], min_significance=1000)
    dams, votes = ([report(row, base + n) for n in range(3)] for row, base in ((DAM, 0), (VOTE, 10)))
    desk.gather(*dams)
    desk.gather(*votes)
    assert desk.calls() == ["broke", "broke"]
    stories = {"story": desk.article("dam-0").story, "other": desk.article("vote-10").story}
    merge = desk.correct("merge_stories", **stories)
    assert desk.calls() == []
    desk.correct("undo", correction=merge)
    desk.add(*dams, *votes)
    desk.add(dams[0] | {"text": dams[0]["text"] + " (Corrected.)", "updated_at": START + timedelta(hours=1)})
    assert desk.calls() == []
    desk.correct("split_event", event=desk.article("dam-0").event, articles=["dam-2"])
    desk.correct("move_event", event=desk.article("dam-2").event)
    desk.gather(dams[2], report(DAM, 3))
    assert desk.article("dam-3").story not in stories.values() and desk.calls() == []


def test_a_part_that_never_matched_breaks_when_it_does(desk):
    desk.save(q="Harrow OR recount")
    desk.add(DAM, VOTE)
    desk.correct("merge_stories", story=desk.article("dam").story, other=desk.article("vote").story)
    assert desk.calls() == ["broke"]
    desk.correct("split_story", story=desk.article("dam").story, events=[desk.article("vote").event])
    desk.gather(VOTE, report(VOTE, 1, title="Selwick orders a recount"))
    assert desk.calls() == ["broke"]


def test_backfill_is_silent_and_does_not_silence_the_news(desk):
    desk.save(q="Harrow", steps=[2])
    desk.add(VOTE)
    desk.gather(*(report(DAM, number, days=-3650) for number in range(3)))
    desk.add(report(DAM, 3, days=-4))
    assert desk.calls() == []
    desk.add(DAM_AGAIN)
    assert desk.calls() == ["broke"]


def test_a_stray_undated_article_does_not_age_a_replay(desk):
    desk.save(q="Harrow")
    desk.add({"id": "ferry", "title": "Ferry runs aground off Pellwick"})
    desk.add(DAM)
    assert desk.calls() == ["broke"]


def test_a_story_from_before_the_search_spreads_and_does_not_break(desk):
    desk.add(first := report(DAM, 0))
    desk.save(q="Harrow", steps=[3])
    desk.add(
        first := first | {"text": first["text"] + " Corrected.", "updated_at": START + timedelta(hours=1)}
    )
    assert desk.calls() == []
    desk.gather(first, report(DAM, 1))
    assert desk.calls() == []
    desk.gather(first, report(DAM, 2))
    assert desk.calls() == ["spread"]


def test_a_story_breaks_when_it_has_enough_publishers(desk):
    desk.add(first := report(DAM, 0, title="Harrow Valley dam fails, Brindle says"))
    desk.save(q="Brindle", min_sources=3)
    desk.gather(first, report(DAM, 1))
    assert desk.calls() == []
    desk.gather(first, report(DAM, 2))
    assert desk.calls() == ["broke"]


def test_a_story_breaks_when_an_own_field_makes_it_match(desk):
    desk.save(**{"meta.client": "acme"})
    desk.add(DAM)
    assert desk.calls() == []
    desk.tag("dam", client="acme")
    assert desk.calls() == ["broke"]
    desk.tag("dam", reach=900)
    assert desk.calls() == []


def test_only_the_chosen_occasions_call(desk):
    desk.save(q="Harrow", on=["spread"], steps=[2])
    desk.gather(report(DAM, 0), report(DAM, 1))
    assert desk.calls() == ["spread"]


def test_a_call_whose_article_moves_while_it_waits_repeats_none_and_hides_none(desk, store, receiver):
    desk.save(q="Harrow")
    desk.add(DAM)
    assert desk.calls() == ["broke"]
    desk.gather(VOTE, report(VOTE, 1, title="Orlu elected mayor of Selwick, far from Harrow"))
    receiver.statuses = [503]
    assert desk.calls() == []
    desk.correct("move_article", article="vote-1", event=desk.article("dam").event)
    wait_for(lambda: not (desk.calls() or Queue(store, desk.saved.id).waiting()))
    assert len(receiver.tries) == 2
    desk.gather(VOTE, report(VOTE, 2, title="Mayor Orlu of Selwick to visit Harrow"))
    assert desk.calls() == ["broke"] and receiver.bodies[0]["story"]["id"] == desk.article("vote").story


def test_a_storys_second_call_has_its_own_id_if_the_first_went_with_its_article(desk, receiver):
    desk.save(q="Brindle")
    desk.add(DAM)
    desk.gather(VOTE, report(VOTE, 1, title="Orlu elected mayor of Selwick, says Brindle"))
    receiver.statuses = [503]
    assert desk.calls() == []
    desk.correct("move_article", article="vote-1", event=desk.article("dam").event)
    assert (
        wait_for(desk.calls) == ["broke"] and receiver.bodies[0]["story"]["id"] == desk.article("dam").story
    )
    ((first, _),) = receiver.calls
    desk.gather(VOTE, report(VOTE, 2, title="Mayor Orlu of Selwick thanks Brindle"))
    assert desk.calls() == ["broke"] and receiver.calls[0][0]["webhook-id"] != first["webhook-id"]


def test_a_withdrawn_article_is_not_sent(desk, store, receiver):
    desk.save(q="Harrow")
    desk.add(DAM)
    receiver.statuses = [503]
    assert desk.calls() == []
    desk.add({"id": "dam", "withdrawn": True})
    wait_for(lambda: not (desk.calls() or Queue(store, desk.saved.id).waiting()))
    assert len(receiver.tries) == 1


@pytest.mark.parametrize("writes", range(8))
def test_a_crash_after_any_write_repeats_nothing(desk, store, receiver, monkeypatch, writes):
    """The store takes so many notes, and then none. As on Redis, no transaction takes them back."""
    desk.save(q="Harrow")
    desk.add(DAM)
    put_note, taken = store.put_note, count(1)

    def failing(key, *arguments, **options):
        if not key.endswith("lease") and next(taken) > writes:
            raise StoreError("killed")
        return put_note(key, *arguments, **options)

    @contextmanager
    def keeping():
        with writing():
            try:
                yield
            except StoreError as error:
                failures.append(error)
        if failures:
            raise failures.pop()

    writing, failures = store.writing, []
    with monkeypatch.context() as patched, pytest.raises(StoreError, match="killed"):
        patched.setattr(store, "put_note", failing)
        patched.setattr(store, "writing", keeping)
        desk.watcher.take_turn()
    desk.restart()
    desk.watcher.take_turn()
    assert len(receiver.calls) == 1 and not Queue(store, desk.saved.id).waiting()


@pytest.mark.parametrize(("is_taken", "statuses"), [(False, []), (False, [503]), (True, [])])
def test_a_store_that_fails_during_a_call_loses_and_repeats_nothing(
    desk, store, receiver, monkeypatch, is_taken, statuses
):
    """It fails once the receiver has been called, or just as it takes the note that the call is leaving."""
    desk.save(q="Harrow")
    desk.add(DAM)
    put_note, receiver.statuses = store.put_note, list(statuses)

    def failing(key, value, *arguments, **options):
        if receiver.tries and not key.endswith("lease"):
            raise StoreError("away")
        is_done = put_note(key, value, *arguments, **options)
        if is_taken and b'"is_sent":true' in (value or b""):
            raise StoreError("away")
        return is_done

    with monkeypatch.context() as patched, pytest.raises(StoreError, match="away"):
        patched.setattr(store, "put_note", failing)
        desk.watcher.take_turn()
    monkeypatch.setattr("storyforest.shells.alerts.queue.FIRST_PAUSE_SECONDS", 0)
    wait_for(lambda: desk.watcher.take_turn() or not Queue(store, desk.saved.id).waiting())
    assert len(receiver.calls) == 1 and not Queue(store, desk.saved.id).given_up()


@pytest.mark.parametrize(
    ("destination", "tries", "given_up"), [({}, 1, 1), ({"resend": True}, 2, 0), ({"url": "closed"}, 1, 0)]
)
def test_a_kill_before_the_answer_is_noted(desk, store, receiver, monkeypatch, destination, tries, given_up):
    """Only a call that has reached the receiver can be given up, and not if that drops repeats."""
    desk.save(q="Harrow")
    desk.add(DAM)
    with socket.socket() as closed, monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        closed.bind(("127.0.0.1", 0))
        if "url" in destination:
            destination = {"url": f"http://127.0.0.1:{closed.getsockname()[1]}/"}
        desk.restart(**destination)
        patched.setattr(Queue, "record", Mock(side_effect=KeyboardInterrupt))
        desk.watcher.take_turn()
    desk.restart()
    desk.watcher.take_turn()
    assert (len(receiver.tries), len(Queue(store, desk.saved.id).given_up())) == (tries, given_up)
    assert len({headers["webhook-id"] for headers, _ in receiver.calls}) == 1


def test_a_story_that_keeps_growing_is_not_forgotten(desk, store):
    desk.save(q="Harrow")
    desk.add(first := report(DAM, 0))
    assert desk.calls() == ["broke"]
    key = desk.watcher.alerts.marks.prefix + desk.article("dam-0").story
    store.put_note(key, store.note(key), 60)  # Nearly a year has passed.
    desk.gather(first, report(DAM, 1))
    assert desk.calls() == [] and store.note_lives()[key] > 300 * DAY


def test_replicas_and_restarts_break_each_story_once(connect, fast, fast_sample, receiver):
    store = connect()
    engine = fast.engine(store)
    settings = settings_in({"destination": [receiver.destination(forests="all")]})
    saved = SavedSearches(store).save(NewSearch(name="english", lang="en", destination="desk"))
    alerts = StoryAlerts(store, saved.watch(store.forest, settings.destinations["desk"]), saved.rules)

    with replicas(settings, connect):
        feed(engine, fast_sample[:30], 4)
        wait_for(lambda: receiver.calls)
    feed(engine, fast_sample[30:60])
    receiver.statuses = [503]
    with replicas(settings, connect):
        feed(engine, fast_sample[60:], 4)
        wait_for(lambda: not (alerts.is_behind() or Queue(store, saved.id).waiting()))
    SavedSearches(store).remove(saved.id)
    broken = [body["story"]["id"] for body in receiver.bodies if body["type"] == "story.broke"]
    assert len(broken) == len(set(broken)) > 3
    assert set(map(Tables(store).resolve, broken)) == {story.id for story in Reader(store).stories(lang="en")}
    assert len({headers["webhook-id"] for headers, _ in receiver.calls}) == len(receiver.calls)
