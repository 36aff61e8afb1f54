from contextlib import closing
from dataclasses import replace
from itertools import islice

import httpx
from kafka import KafkaConsumer

from storyforest.domain.messages import parse_message
from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from storyforest.shells.kafka.settings import Kafka
from tests import services
from tests.news import DAM, DAM_AGAIN, VOTE, analyse
from tests.serving import serving, wait_for


def test_a_replica_reads_redis_and_sends_its_writes_to_kafka(kafka, redis_url, pipeline):
    topics = {f"{name}_topic": f"replica.{name}" for name in ("articles", "analysed", "status")}
    settings = replace(Kafka(kafka, partitions=1), **topics)
    with (
        closing(open_store(redis_url, "replica")) as store,
        serving(redis_url, forest="replica", pipeline=pipeline, kafka=settings) as address,
        httpx.Client(base_url=address, timeout=60) as client,
    ):
        engine = Engine(store, pipeline.models)
        engine.apply(analyse(pipeline, [DAM]))
        head = store.head()
        answer = client.post("/v1/articles", json=[VOTE, {}])
        assert answer.status_code == 202 and (answer.json()["accepted"], answer.json()["rejected"]) == (1, 1)
        rename = {"action": "rename", "id": "story-1", "title": "Dam"}
        assert client.post("/v1/corrections", json=rename | {"id": "story-9"}).status_code == 404
        made = client.post("/v1/corrections", json=rename)
        assert made.status_code == 202
        assert client.post("/v1/match", json=DAM_AGAIN).json()["event"] == "event-1"
        assert store.head() == head

        names = settings.articles_topic, settings.analysed_topic
        with closing(
            KafkaConsumer(*names, bootstrap_servers=kafka, auto_offset_reset="earliest")
        ) as consumer:
            sent = {}
            wait_for(lambda: sent.update(consumer.poll(100)) or len(sent) == 2)
        values = {partition.topic: record.value for partition, (record,) in sent.items()}
        assert b'"forest":"replica"' in values[settings.articles_topic]
        correction = parse_message(values[settings.analysed_topic])
        assert correction.id == made.json()["id"]
        engine.correct(correction)
        assert client.get("/v1/stories/story-1").json()["title"] == "Dam"

        (listed,) = client.get("/v1/corrections").json()["items"]
        undo = client.post("/v1/corrections", json={"action": "undo", "correction": listed["id"]})
        assert undo.status_code == 202 and listed["id"] == correction.id
        with closing(
            KafkaConsumer(
                names[1], bootstrap_servers=kafka, auto_offset_reset="earliest", consumer_timeout_ms=60_000
            )
        ) as consumer:
            for record in islice(consumer, 2):  # The rename comes again.
                engine.correct(parse_message(record.value))
        assert client.get("/v1/stories/story-1").json()["title"] == DAM["title"]


def test_without_its_store_a_server_is_alive_but_not_ready(redis_installed, pipeline):
    port = services.free_port()
    with services.redis_server(port) as url:
        running = serving(url, pipeline=pipeline)
        address = running.__enter__()
    try:
        with httpx.Client(base_url=address, timeout=60) as client:
            statuses = [client.get(path).status_code for path in ("/healthz", "/readyz", "/v1/stories")]
            assert statuses == [200, 503, 503] and client.post("/v1/articles", json=DAM).status_code == 503
            with services.redis_server(port):
                wait_for(lambda: client.get("/readyz").is_success)
                assert client.post("/v1/articles", json=DAM).json()["new"] == 1
    finally:
        running.__exit__(None, None, None)
