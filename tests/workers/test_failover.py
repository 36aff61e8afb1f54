"""A cluster worker on real Kafka, while its Redis fails over to a replica that was behind."""

from contextlib import closing, suppress
from uuid import uuid4

import pytest

from storyforest.engine.stores import open_store
from storyforest.shells.kafka.admin import Admin
from storyforest.shells.kafka.publisher import Outgoing, Publisher
from storyforest.shells.kafka.settings import Kafka, KafkaAway
from storyforest.store.contract import StoreAway
from storyforest.store.integrity import check
from storyforest.store.tables import Tables
from tests.invariants import rebuild, shapes
from tests.news import export
from tests.services.replicated import replicated_redis
from tests.workers.processes import WorkerProcess, count_articles, read_topic, wait_for


@pytest.fixture
def pair(redis_installed):
    with replicated_redis() as started:
        yield started


def test_the_forest_ends_whole_and_the_worker_carries_on(kafka, pair, news, tmp_path):
    names = {name: uuid4().hex for name in ("analysed_topic", "updates_topic", "cluster_group")}
    settings = Kafka(kafka, **names)
    arguments = ["--kafka", kafka, "--store", pair.primary.address]
    arguments += [f"--kafka-{name.replace('_', '-')}={value}" for name, value in names.items()]
    with (
        WorkerProcess(tmp_path / "cluster.log", "cluster", *arguments, "--profile", "fast") as worker,
        closing(Publisher(settings)) as publisher,
        closing(Admin(settings)) as admin,
        closing(open_store(pair.primary.address, "default")) as old,
    ):

        def until(condition):
            def met():
                with suppress(KafkaAway, StoreAway):
                    return condition()

            wait_for(met, worker)

        def send(messages):
            topic = settings.analysed_topic
            publisher.send([Outgoing(topic, it.forest, it.model_dump_json().encode()) for it in messages])

        def is_settled(store):
            return admin.lag("cluster") == 0 and Tables(store).state.relayed == store.head().seq

        until(worker.is_ready)
        send(news[:10])
        until(lambda: count_articles(old) == 10 and is_settled(old))
        pair.line.hold()
        send(news[10:20])
        # Either the worker says that it waits, or it has wrongly told Kafka that it is done.
        until(lambda: worker.metric("waiting", cause="store") or admin.lag("cluster") == 0)
        pair.promote()
        pair.demote()
        send(news[20:])
        with closing(open_store(pair.replica.address, "default")) as new:
            until(lambda: is_settled(new) and worker.is_ready())
            articles, trees = export(new)
            assert {article.id for article in articles} == {message.id for message in news}
            assert list(check(new)) == [] and new.warnings() == []
        updates, by_number = read_topic(settings, settings.updates_topic), {}
        assert all(by_number.setdefault(update["seq"], update) == update for update in updates)
        assert rebuild(updates) == shapes(trees)
