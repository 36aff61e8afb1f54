"""`follow` as users run it, to each of its destinations."""

import json
from contextlib import closing
from uuid import uuid4

from kafka import KafkaConsumer

import storyforest as package
from storyforest.shells.web.access import Access
from tests.commands import command, invoke
from tests.intake.samples import NEWS, rss
from tests.services import free_port
from tests.serving import serving
from tests.shells.follow.test_polling import BOTH, tagged


def titles_in(store):
    with package.open(store) as forest:
        return sorted(story.title for story in forest.stories())


def test_to_a_store_and_again_once_the_store_is_gone(site, encoder, tmp_path):
    site.pages["/feed"] = tagged(rss(NEWS), '"1"')
    store = tmp_path / "news.db"

    def follow():
        return command("follow", f"{site.url}/feed", f"{site.url}/gone", "--once", "--store", store)

    assert follow() == "2 delivered; feeds: 1 read, 0 unchanged, 1 failed\n"
    assert follow() == "0 delivered; feeds: 0 read, 1 unchanged, 1 failed\n"
    store.unlink()
    assert follow().startswith("2 delivered") and titles_in(store) == BOTH


def test_to_a_server_that_is_away_and_then_wants_a_token(site, pipeline, tmp_path):
    site.pages["/feed"] = tagged(rss(NEWS), '"1"')

    def follow(server, *more, status=0):
        feed = f"{site.url}/feed"
        return invoke("follow", feed, "--once", "--server", server, *more, status=status, cwd=tmp_path)

    assert "2 could not be delivered" in follow(f"127.0.0.1:{free_port()}", status=1).stderr
    with serving(tmp_path / "served.db", pipeline=pipeline, access=Access(write_tokens=["hush"])) as address:
        assert "See --token" in follow(address, status=1).stderr
        assert json.loads(follow(address, "--token", "hush", "--json").stdout)["delivered"] == 2
    assert titles_in(tmp_path / "served.db") == BOTH


def test_to_kafka(site, kafka, tmp_path):
    site.pages["/feed"] = rss(NEWS)
    topic = f"followed-{uuid4().hex}"
    options = ("--kafka", kafka, "--kafka-articles-topic", topic, "--forest", "desk")
    invoke("follow", f"{site.url}/feed", "--once", *options, cwd=tmp_path)
    settings = {"bootstrap_servers": kafka, "auto_offset_reset": "earliest", "consumer_timeout_ms": 60_000}
    with closing(KafkaConsumer(topic, **settings)) as consumer:
        sent = [json.loads(next(consumer).value) for _ in NEWS]
    assert sorted(article["title"] for article in sent) == BOTH and sent[0]["forest"] == "desk"
