"""Topics as other programs fill them: with transactions, tombstones and Schema Registry's framing."""

import json
from contextlib import ExitStack, closing
from itertools import count

import pytest
from kafka import KafkaProducer

from storyforest.domain.dialect import PLAIN
from storyforest.engine.stores import open_store
from storyforest.shells.kafka.admin import Admin, create_topics
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.monitoring import Monitor
from storyforest.views.reader import Reader
from storyforest_workers.analyse import AnalyseStep
from storyforest_workers.cluster import ClusterStep
from storyforest_workers.ownership import Forests
from storyforest_workers.step import Incoming
from tests.news import DAM, DAM_AGAIN, NOW, TALKS, VOTE
from tests.workers.processes import WorkerProcess, read_topic, wait_for

FRAME = b"\0\0\x01\x86\xc8"  # Schema 100,040.
AVRO = FRAME + b"\x06dam\x2eHarrow Valley dam fails"
PROTOBUF = FRAME + b"\0\n\x03dam\x12\x17Harrow Valley dam fails"
_offsets = count()


def encoded(row):
    return json.dumps(row).encode()


def held(store):
    return {(name, it.id) for name in store.forests() for it in Reader(store.of(name)).all_articles()}


@pytest.fixture
def deliver(store, fast):
    """Takes keys and values through both steps, with a list for Kafka. Gives the reasons of rejections."""
    sent = []

    def send(messages):
        sent.extend(message.value for message in messages)
        return []

    analyse = AnalyseStep(fast, "default", PLAIN, "analysed", send)
    forests = Forests(lambda name: fast.engine(store.of(name)), lambda: 1, lambda: {0})
    cluster = ClusterStep(store, forests, Kafka("127.0.0.1:1"), lambda _: [], Monitor("cluster"))

    def incoming(key, value):
        offset = next(_offsets)
        return Incoming("topic", 0, offset, NOW.replace(microsecond=offset), value or b"", key, value is None)

    def deliver(*messages):
        sent.clear()
        rejected = analyse.handle([incoming(*each) for each in messages]).rejected
        rejected += cluster.handle([incoming(None, value) for value in sent]).rejected
        return [reason for _, reason in rejected]

    return deliver


@pytest.mark.parametrize("in_one_batch", [False, True])
@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"id": "dam"}, b"dam"),
        ({"id": "dam"}, b"default/dam"),
        ({"id": "dam", "forest": "oil"}, b"oil/dam"),
        ({"id": "dam", "forest": "desk/oil"}, b"desk/oil/dam"),
        ({"id": "2024/03/dam"}, b"2024/03/dam"),
        ({"id": "https://news.example/dam", "forest": "oil"}, b"oil/https://news.example/dam"),
        ({"id": "https://news.example/dam"}, b"https://news.example/dam"),
        ({"id": None, "url": "https://news.example/dam"}, b"https://news.example/dam"),
        ({"id": "dam"}, b'"dam"'),
        ({"id": "dam"}, FRAME + b'"dam"'),
        ({"id": 4471201}, b'{"id": 4471201}'),
        ({"id": 4471201}, b'{"schema": {"type": "struct"}, "payload": {"id": 4471201}}'),
    ],
)
def test_a_tombstone_withdraws_the_article_that_its_key_names(deliver, store, fields, key, in_one_batch):
    messages = [(b"vote", encoded(VOTE)), (key, encoded(DAM | fields)), (key, None)]
    for batch in [messages] if in_one_batch else [[message] for message in messages]:
        assert deliver(*batch) == []
    assert held(store) == {("default", "vote")}
    assert set(store.forests()) == {"default", fields.get("forest", "default")}


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        (None, None, "without a key"),
        (AVRO, None, "key is Avro or Protobuf"),
        (b"\xff\xfe", None, "neither text nor JSON"),
        (b'{"row": 3}', None, "row"),
        (b"dam", b"", "empty"),
        (b"dam", AVRO, "Avro or Protobuf"),
        (b"dam", PROTOBUF, "schema 100040"),
        (b"dam", b"Obj\x01\x04\x14avro.codec", "it is Avro"),
    ],
)
def test_what_cannot_be_read_is_named_and_withdraws_nothing(deliver, store, key, value, words):
    (reason,) = deliver((b"dam", encoded(DAM)), (key, value))
    assert words in reason and held(store) == {("default", "dam")}


def test_on_a_real_broker(kafka, redis_url, tmp_path):
    names = {
        f"{it}_topic": f"others.{it}" for it in ("articles", "analysed", "updates", "rejected", "status")
    }
    names |= {f"{it}_group": f"others.{it}" for it in ("analyse", "cluster")}
    settings, topic = Kafka(kafka, partitions=1, **names), names["articles_topic"]
    flags = [f"--kafka-{name.replace('_', '-')}={value}" for name, value in names.items()]
    flags += ["--kafka", kafka, "--store", f"{redis_url}/9"]
    create_topics(settings, *settings.topics)
    with ExitStack() as stack:
        producer = stack.enter_context(closing(KafkaProducer(bootstrap_servers=kafka, transactional_id="it")))
        admin = stack.enter_context(closing(Admin(settings)))
        store = stack.enter_context(closing(open_store(f"{redis_url}/9", "default")))
        producer.init_transactions()

        def transaction(end, *messages, to=topic):
            producer.begin_transaction()
            for key, value in messages:
                producer.send(to, value, key).get(60)
            end()

        def start(role, *more):
            return stack.enter_context(WorkerProcess(tmp_path / f"{role}.log", role, *flags, *more))

        def is_caught_up():
            partitions = admin.partitions(topic)
            return admin.committed("analyse", partitions) == admin.last_offsets(partitions)

        commit, abort = producer.commit_transaction, producer.abort_transaction
        transaction(abort, (b"talks", encoded(TALKS)))
        workers = [start("analyse", "--profile", "fast"), start("cluster")]
        wait_for(is_caught_up, *workers)  # Though it has never had a message.

        transaction(commit, (b"dam", FRAME + encoded(DAM)), (b"vote", encoded(VOTE)), (b"x", AVRO))
        transaction(abort, (b"dam", None), (b"talks", encoded(TALKS)))
        transaction(commit, (b"default/vote", None), (b"dam-again", encoded(DAM_AGAIN)))
        transaction(abort, (b"talks", encoded(TALKS)))
        wait_for(lambda: held(store) == {("default", "dam"), ("default", "dam-again")}, *workers)
        wait_for(lambda: is_caught_up() and admin.lag("analyse") == admin.lag("cluster") == 0, *workers)

        transaction(lambda: None, (b"talks", encoded(TALKS)))
        assert admin.lag("analyse") == 0  # An open transaction waits for its producer, not for a worker.
        commit()
        wait_for(lambda: ("default", "talks") in held(store) and is_caught_up(), *workers)
        assert workers[0].metric("skipped_messages_total", step="analyse") == 0
        assert workers[0].metric("messages_in_total", step="analyse") == 6

        transaction(abort, (None, b'{"reason": "aborted"}'), to=settings.rejected_topic)
        (rejected,) = read_topic(settings, settings.rejected_topic)
        assert "Avro or Protobuf" in rejected["reason"]
