import json
import subprocess
import time
from contextlib import closing
from dataclasses import replace

import pytest
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from storyforest.errors import ModelMismatch
from storyforest.kafka.settings import Kafka
from storyforest.messages import Analysed
from storyforest.store import open_store
from storyforest_workers.cluster import ClusterStep
from storyforest_workers.loop import Incoming
from tests.commands import BIN, storyforest, worker
from tests.invariants import check_forest, rebuild, shapes
from tests.news import DAM, NOW, SAMPLE, export, read_jsonl, write_jsonl


def wait_for(condition, *processes):
    deadline = time.monotonic() + 180
    while not condition():
        assert all(process.poll() is None for process in processes), "a worker has died"
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)


def read_topic(kafka, topic):
    with closing(KafkaConsumer(bootstrap_servers=kafka)) as consumer:
        partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
        consumer.assign(partitions)
        consumer.seek_to_beginning()
        values = []
        total = sum(consumer.end_offsets(partitions).values())
        while len(values) < total:
            values += [json.loads(record.value) for batch in consumer.poll(1000).values() for record in batch]
        return values


def test_articles_go_through_both_workers_past_bad_messages_and_a_kill(kafka, redis_url, pipeline, tmp_path):
    rows = read_jsonl(SAMPLE)
    store = open_store(redis_url, "wire")
    cluster = ("cluster", "--kafka", kafka, "--store", redis_url)

    def publish(name, some):
        done = storyforest(
            "publish", write_jsonl(tmp_path / name, some), "--kafka", kafka, "--forest", "wire"
        )
        assert done.stdout == f"{len(some)} published, 0 rejected\n"

    publish("first.jsonl", rows[:40])
    with worker("analyse", "--kafka", kafka) as analyser:
        with worker(*cluster) as owner:
            wait_for(lambda: store.head().seq, analyser, owner)
        with closing(KafkaProducer(bootstrap_servers=kafka)) as producer:
            for topic, value in (
                (Kafka.articles_topic, b"\xff not JSON"),
                (Kafka.analysed_topic, b'{"version": 2}'),
                (
                    Kafka.articles_topic,
                    json.dumps({"id": "undated", "title": DAM["title"], "forest": "wire"}).encode(),
                ),
            ):
                producer.send(topic, value, timestamp_ms=int(NOW.timestamp() * 1000)).get()
        publish("rest.jsonl", rows[30:])
        with worker(*cluster) as successor:
            wait_for(lambda: len(store.members("articles", "", 1000)) == 81, analyser, successor)
            wait_for(
                lambda: len({each["original"] for each in read_topic(kafka, Kafka.rejected_topic)}) == 2,
                successor,
            )
            wait_for(
                lambda: (
                    len({each["seq"] for each in read_topic(kafka, Kafka.updates_topic)}) == store.head().seq
                )
            )
            successor.terminate()
            assert successor.wait(60) == 0

    check_forest(store)
    articles, trees = export(store)
    assert (articles[-1].id, articles[-1].published_at) == ("undated", NOW)
    assert max(tree.article_count for tree in trees) >= 14
    assert rebuild(read_topic(kafka, Kafka.updates_topic)) == shapes(trees)
    rejected = {each["topic"]: each for each in read_topic(kafka, Kafka.rejected_topic)}
    assert rejected[Kafka.articles_topic]["original"] == "\\xff not JSON"
    assert "version" in rejected[Kafka.analysed_topic]["reason"]


def test_updates_that_a_crash_kept_from_kafka_are_sent_by_the_next_owner(redis_url, pipeline, sample):
    url = f"{redis_url}/2"
    batch = [
        Incoming(Kafka.analysed_topic, 0, 0, NOW, message.model_dump_json().encode())
        for message in sample[:10]
    ]
    unsent = next(ClusterStep(url, pipeline.models).handle(batch))
    assert list(ClusterStep(url, pipeline.models).handle(batch)) == [unsent]
    assert list(ClusterStep(url, pipeline.models).handle(batch)) == []


def test_a_stray_analysis_is_rejected_but_a_worker_with_the_wrong_models_stops(redis_url, pipeline, sample):
    def incoming(message, **changes):
        changed = Analysed.of(message.body, message.body.analysis.model_copy(update=changes))
        return Incoming(Kafka.analysed_topic, 0, 0, NOW, changed.model_dump_json().encode())

    url = f"{redis_url}/3"
    batch = [incoming(sample[0]), incoming(sample[1], encoder="other"), incoming(sample[2], vector=b"")]
    sent = [out.topic for part in ClusterStep(url, pipeline.models).handle(batch) for out in part]
    assert sent == [Kafka.rejected_topic] * 2 + [Kafka.updates_topic] * 2
    wrong = replace(pipeline.models, background=replace(pipeline.models.background, encoder="other"))
    with pytest.raises(ModelMismatch, match="reanalyse"):
        next(ClusterStep(url, wrong).handle(batch))


def test_the_cluster_worker_refuses_to_start_without_redis():
    command = [BIN / "storyforest-worker", "cluster", "--kafka", "127.0.0.1:1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "needs a Redis store" in done.stderr
