import base64
import hmac
import json
import time
from contextlib import contextmanager
from datetime import timedelta
from email.utils import formatdate
from types import SimpleNamespace

import httpx
import pytest
from prometheus_client import CollectorRegistry
from standardwebhooks import Webhook

from storyforest.domain.corrections import MergeEvents
from storyforest.domain.errors import StoryForestError
from storyforest.domain.messages import Corrected
from storyforest.engine.engine import Engine
from storyforest.shells.alerts import queue, watchers
from storyforest.shells.alerts.settings import read_settings, settings_in
from storyforest.shells.alerts.watchers import watching
from storyforest.views.filters import Search
from storyforest.views.reader import Reader
from tests.commands import command
from tests.news import DAM, DAM_AGAIN, TALKS, VOTE, analyse, feed
from tests.receivers import SECRET, events_in, replicas
from tests.serving import serving, wait_for
from tests.stores import opened

LATER_TALKS = TALKS | {"published_at": "2024-09-05T08:00:00Z"}


@pytest.fixture
def desk(tmp_path, fast, receiver):
    """A forest with one saved search, which matches everything."""

    class Desk:
        @contextmanager
        def watching(self, url=receiver.url, secret=SECRET):
            self.registry = CollectorRegistry()
            settings = settings_in({"search": [{"name": "all", "url": url, "secret": secret}]})
            with watching(settings, store, self.registry):
                yield

        def add(self, *rows):
            for row in rows:
                self.engine.apply(analyse(fast, [row]))

        def metric(self, name, **labels):
            return self.registry.get_sample_value(f"storyforest_webhook_{name}", {"search": "all"} | labels)

        def listed(self):
            return json.loads(command("webhooks", "--store", tmp_path / "db", "--json"))

    with opened(tmp_path / "db") as store:
        Desk.engine = Engine(store, fast.models)
        yield Desk()


@pytest.fixture
def later(monkeypatch):
    """Moves the clock by which calls are scheduled."""
    ahead = []
    clock = SimpleNamespace(time=lambda: time.time() + sum(ahead), monotonic=time.monotonic)
    for module in (watchers, queue):
        monkeypatch.setattr(module, "time", clock)
    return lambda **span: ahead.append(timedelta(**span).total_seconds())


def articles_in(calls):
    return [json.loads(body)["articles"][0]["id"] for _, body in calls]


@pytest.mark.parametrize(
    "secret",
    [
        "at least 16 characters",
        SECRET,
        "whsec_" + "A1b/" * 10 + "Qw==",
        "whsec_" + "A1b/" * 10 + "Qw",
    ],
)
def test_the_standards_library_verifies_a_call(desk, receiver, secret):
    with desk.watching(secret=secret):
        desk.add(DAM)
        ((headers, body),) = wait_for(lambda: receiver.calls)
    assert Webhook(secret).verify(body, dict(headers))["type"] == "event.matched"
    if not secret.startswith("whsec_"):  # A receiver that takes the secret's own bytes as the key.
        assert Webhook(secret.encode()).verify(body, dict(headers))


@pytest.mark.parametrize("status", [400, 500])
def test_a_call_that_always_fails_holds_back_no_other_and_is_given_up(desk, receiver, later, status):
    receiver.judge = lambda body: status if b"Harrow" in body else 204
    with desk.watching():
        desk.add(DAM, VOTE, LATER_TALKS)
        wait_for(lambda: len(receiver.calls) == 2 and desk.metric("waiting_calls") == 1)
        wait_for(lambda: [call["state"] for call in desk.listed()["calls"]] == ["waiting"])
        later(days=3, minutes=1)
        wait_for(lambda: desk.metric("waiting_calls") == 0)
    assert sorted(articles_in(receiver.calls)) == ["talks", "vote"]
    assert desk.metric("calls_total", result="given_up") == 1
    (call,) = desk.listed()["calls"]
    assert (call["event"], call["state"], call["reason"]) == ("event-1", "given_up", f"answered {status}")


def test_an_outage_of_nearly_three_days_and_a_restart_lose_nothing(desk, receiver, later):
    receiver.judge = lambda _: 503
    with desk.watching():
        desk.add(DAM, VOTE, LATER_TALKS)
        wait_for(lambda: desk.metric("waiting_calls") == 3)
        later(hours=71)
        tries = len(receiver.tries)
        wait_for(lambda: len(receiver.tries) > tries + 1)
        assert desk.listed()["state"] == "failing"
    receiver.judge = lambda _: 204
    later(minutes=5)
    with desk.watching():
        wait_for(lambda: len(receiver.calls) == 3 and desk.metric("waiting_calls") == 0)
    assert sorted(articles_in(receiver.calls)) == ["dam", "talks", "vote"]
    assert (desk.listed()["state"], desk.listed()["calls"]) == ("active", [])


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_pauses_every_call(desk, receiver, later, as_date):
    receiver.statuses = [429]
    receiver.headers = {"Retry-After": formatdate(time.time() + 7200, usegmt=True) if as_date else "7200"}
    with desk.watching():
        desk.add(DAM)
        wait_for(lambda: desk.metric("waiting_calls") == 1)
        later(hours=1)
        for count, row in enumerate((VOTE, LATER_TALKS), 2):
            desk.add(row)
            wait_for(lambda count=count: desk.metric("waiting_calls") == count)
        assert len(receiver.tries) == 1
        later(hours=1)
        wait_for(lambda: len(receiver.calls) == 3)


def test_410_disables_a_search_until_its_address_changes(desk, receiver):
    receiver.statuses = [410]
    with desk.watching():
        desk.add(DAM)
        wait_for(lambda: desk.metric("disabled"))
    desk.add(VOTE)
    with desk.watching():
        wait_for(lambda: desk.metric("disabled"))
    assert len(receiver.tries) == 1 and desk.listed()["state"] == "disabled"
    with desk.watching(url=receiver.url + "new"):
        wait_for(lambda: len(receiver.calls) == 2)
    assert articles_in(receiver.calls) == ["dam", "vote"] and desk.listed()["state"] == "active"


def test_a_proxy_that_cannot_be_used_is_named_and_loses_nothing(desk, receiver, later, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://user:hunter2@127.0.0.1:{receiver.server_port}")
    with desk.watching():
        desk.add(DAM)
        wait_for(lambda: desk.metric("calls_total", result="failed") and desk.listed()["calls"][0]["tries"])
        reason = desk.listed()["calls"][0]["reason"]
        assert "proxy" in reason.lower() and "hunter2" not in reason
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{receiver.server_port}")
        later(minutes=5)
        wait_for(lambda: receiver.calls)


def test_events_that_merge_while_their_calls_wait_are_sent_once(desk, receiver, later):
    receiver.judge = lambda _: 503
    with desk.watching():
        desk.add(DAM, VOTE)
        wait_for(lambda: desk.metric("waiting_calls") == 2)
        merge = MergeEvents(action="merge_events", event="event-1", other="event-2")
        desk.engine.correct(Corrected.of("default", merge))
    receiver.judge = lambda _: 204
    later(minutes=5)
    with desk.watching():
        wait_for(lambda: desk.metric("waiting_calls") == 0)
    assert events_in(receiver.calls) == ["event-1"]


def test_an_event_that_moves_or_comes_back_has_no_second_call(desk, receiver):
    with desk.watching():
        desk.add(DAM, VOTE)
        wait_for(lambda: len(receiver.calls) == 2)
        for id, body in {
            "merge": {"action": "merge_events", "event": "event-1", "other": "event-2"},
            "undo": {"action": "undo", "correction": "merge"},
            "unite": {"action": "merge_stories", "story": "story-1", "other": "story-2"},
            "split": {"action": "split_story", "story": "story-1", "events": ["event-2"]},
        }.items():
            desk.engine.correct(Corrected(forest="default", id=id, body=body))
        desk.add({"id": "ferry", "title": "Ferry runs aground off Pellwick"})
        wait_for(lambda: "event-3" in events_in(receiver.calls))
    assert sorted(events_in(receiver.calls)) == ["event-1", "event-2", "event-3"]


def test_a_new_matching_event_is_signed_and_retried(tmp_path, pipeline, receiver):
    secret = "whsec_" + base64.b64encode(SECRET.encode()).decode()
    path = tmp_path / "searches.toml"
    path.write_text(
        f'[[search]]\nname = "dams"\nq = "dam"\nmin_sources = 2\nsince = 2024-01-01\n'
        f'url = "{receiver.url}"\nsecret = "{secret}"\n'
    )
    receiver.statuses = [500, 302, 400]
    with serving(tmp_path / "db", pipeline=pipeline, alerts=read_settings(path)) as address:
        for rows in ([VOTE, DAM | {"source": "one"}], [DAM_AGAIN | {"source": "two"}]):
            httpx.post(f"{address}/v1/articles", json=rows, timeout=60)
        wait_for(lambda: receiver.calls)
        assert 'webhook_calls_total{result="failed",search="dams"} 3' in httpx.get(f"{address}/metrics").text
    ((headers, body),) = receiver.calls
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.digest(SECRET.encode(), signed, "sha256")).decode()
    )
    assert [article["id"] for article in json.loads(body)["articles"]] == ["dam", "dam-again"]


def test_replicas_and_restarts_lose_none_and_repeat_none(connect, pipeline, sample, receiver):
    store = connect()
    engine = Engine(store, pipeline.models)
    settings = settings_in({"search": [receiver.destination("english", lang="en")]})

    def english():
        return {event.id for event in Reader(store).find_events(Search(lang="en")).items}

    feed(engine, sample[:2])
    old = english()
    with replicas(settings, connect):
        feed(engine, sample[2:30], 4)
        wait_for(lambda: receiver.calls)
    feed(engine, sample[30:60])
    receiver.statuses = [503]
    with replicas(settings, connect):
        feed(engine, sample[60:], 4)
        wait_for(lambda: english() - old <= set(events_in(receiver.calls)))
    called = events_in(receiver.calls)
    assert len(called) == len(set(called)) > 20 and old and old.isdisjoint(called)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[search]", r"no \[\[search\]\]"),
        ("[[search]\n", "line 1"),
        ('[[search]]\nname = "a"\nurl = "ftp://example.invalid"\nsecret = "{secret}"', "url"),
        ('[[search]]\nname = "a"\nurl = "http://example.invalid"\nsecret = "short"', "secret"),
        ('[[search]]\nname = "a"\nurl = "http://example.invalid"\nsecret = "whsec_{secret}!"', "base64"),
        ('[[search]]\nname = "a"\nurl = "http://example.invalid"\nsecret = "{secret}"\nqq = "x"', "qq"),
        ('[[search]]\nname = "a"\nurl = "http://example.invalid"\nsecret = "{secret}"\n' * 2, "one name"),
        ('[[search]]\nname = "a"\ndestination = "room"', "no destination 'room'"),
        ('[[search]]\nname = "a"\ndestination = "room"\nsecret = "{secret}"', "both"),
        ('[[search]]\nname = "a"\nsteps = [3]', "no `on`"),
        ('[[destination]]\nname = "a"\nurl = "http://example.invalid/{secret}"', "secret: it is needed"),
        ('[[destination]]\nname = "a"\nurl = "http://example.invalid"\nformat = "irc"', "slack"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, cause):
    (tmp_path / "searches.toml").write_text(text.format(secret=SECRET))
    with pytest.raises(StoryForestError, match=cause) as error:
        read_settings(tmp_path / "searches.toml")
    assert SECRET not in str(error.value)
