"""What those who follow a forest meet when it is restored."""

import httpx
from prometheus_client import CollectorRegistry

from storyforest.engine.engine import Engine
from storyforest.shells.alerts.settings import settings_in
from storyforest.shells.alerts.watchers import watching
from storyforest_workers.retries import with_retries
from tests.commands import command
from tests.news import feed
from tests.receivers import events_in
from tests.serving import serving, wait_for
from tests.stores import opened
from tests.workers.test_steps import OWN, Owner


def test_the_api_the_webhooks_and_the_relay_after_a_restore(tmp_path, fast, news, receiver):
    location, backup = tmp_path / "news.db", tmp_path / "backup.db"
    settings = settings_in({"search": [receiver.destination("all")]})
    with opened(location) as store, serving(location) as address:

        def changes(cursor):
            return httpx.get(f"{address}/v1/changes", params={"cursor": cursor}, timeout=60)

        def place_and_announce(messages):
            before = {id for some in store.records("event") for id in some}
            with watching(settings, store, CollectorRegistry()):
                owner.handle(messages)
                made = {id for some in store.records("event") for id in some} - before
                wait_for(lambda: made and made <= set(events_in(receiver.calls)))

        feed(Engine(store, fast.models), news[:10])
        command("backup", backup, "--store", location)
        saved, owner = store.head().seq, Owner(store, fast.models)
        place_and_announce(news[10:20])
        ahead = store.head().seq
        command("restore", backup, "--store", location, "--replace", "--forest", "default")
        assert changes(ahead).status_code == 410
        with_retries(lambda: owner.step.tend({OWN}), owner.monitor)
        place_and_announce(news[20:])
        assert changes(ahead).status_code == 410
        followed = [update["seq"] for update in changes(saved).json()["items"]]
    assert followed == list(range(followed[0], followed[0] + len(followed))) and followed[0] > ahead + 1
    assert list(dict.fromkeys(update["seq"] for update in owner.updates)) == [*range(1, ahead + 1), *followed]
