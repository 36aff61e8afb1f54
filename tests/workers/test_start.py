import random
import socket
import sys

import pytest
from aiokafka.partitioner import DefaultPartitioner

from storyforest.domain.errors import StoryForestError
from storyforest.shells.kafka.client import partition_of
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.monitoring import Monitor
from storyforest_workers.probes import serve_probes
from tests.services import free_port
from tests.workers.processes import WorkerProcess, wait_for


def test_both_clients_choose_the_same_partition_for_a_forest():
    chance = random.Random(5)
    for _ in range(300):
        forest, partitions = (
            "".join(chance.choices("ab /新闻é", k=chance.randint(1, 12))),
            chance.randint(1, 40),
        )
        every = list(range(partitions))
        assert partition_of(forest, partitions) == DefaultPartitioner()(forest.encode(), every, every[:1])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"servers": "broker"}, "HOST:PORT"),
        ({"servers": "ann:secret@broker:9092"}, "HOST:PORT"),
        ({"password": "secret"}, "--kafka-username"),
        ({"updates_topic": "news.articles"}, "different names"),
        ({"updates_topic": "news updates"}, "letters"),
        ({"partitions": 0}, "one partition"),
        ({"ca": "/no/such.pem"}, "such.pem"),
    ],
)
def test_wrong_settings_are_named(settings, words):
    with pytest.raises(StoryForestError, match=words) as raised:
        Kafka(**{"servers": "127.0.0.1:9092"} | settings).ssl_context()
    assert "secret" not in str(raised.value)


def test_a_worker_started_before_kafka_waits_and_can_be_stopped(tmp_path):
    with WorkerProcess(
        tmp_path / "log", "analyse", "--kafka", f"127.0.0.1:{free_port()}", "--profile", "fast"
    ) as worker:
        wait_for(lambda: worker.metric("waiting", cause="kafka"), worker)
        assert (worker.get("/healthz").status_code, worker.get("/readyz").status_code) == (200, 503)
        assert "Kafka at 127.0.0.1" in worker.get("/readyz").text
        worker.process.terminate()
        assert worker.process.wait(60) == 0


def test_a_worker_starts_again_if_kafka_goes_just_as_faust_joins(tmp_path, redis_url):
    script = tmp_path / "worker.py"
    script.write_text(
        "from storyforest.shells.kafka.admin import Admin\n"
        "from storyforest_workers.cli import main\n"
        "Admin.ensure = Admin.start_group = lambda *_: None  # As if Kafka had still been there.\n"
        "main()"
    )
    arguments = ("cluster", "--kafka", f"127.0.0.1:{free_port()}", "--store", redis_url)
    with WorkerProcess(tmp_path / "log", *arguments, program=(sys.executable, script)) as worker:
        wait_for(lambda: worker.log.read_text().count("Health and metrics are at") > 1, worker)
    assert "Starting again" in worker.log.read_text()


def test_workers_find_a_free_port_unless_they_are_told_one():
    monitor = Monitor("analyse")
    ports = [serve_probes("127.0.0.1", None, monitor, bool) for _ in range(2)]
    assert ports[0] != ports[1]
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(StoryForestError, match="--monitor-port"),
    ):
        serve_probes("127.0.0.1", taken.getsockname()[1], monitor, bool)
