"""One deployment in somebody else's cluster: TLS, SASL, their names, and no rights but to read and write."""

import json
import os
import subprocess
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from kafka import KafkaAdminClient, TopicPartition
from kafka.net.transport import KafkaSSLTransport

from storyforest.domain.corrections import Rename
from storyforest.domain.messages import Corrected
from storyforest.engine.stores import open_store
from storyforest.shells.kafka import client
from storyforest.shells.kafka.admin import Admin, create_topics
from storyforest.shells.kafka.publisher import Outgoing, Publisher
from storyforest.shells.kafka.settings import Kafka, KafkaAway, KafkaRefused
from storyforest.shells.monitoring import Monitor
from storyforest.store.tables import Tables
from tests.commands import BIN, invoke
from tests.news import DAM, DAM_AGAIN, NOW, VOTE, export, received, write_jsonl
from tests.services import free_port
from tests.services.secured import NAMES, PASSWORD, USER, secured_kafka, secured_redis, write_certificates
from tests.workers.processes import WorkerProcess, count_articles, read_topic, wait_for

BAD = '{"id": "bad", "tlte": "\\u001b[2J"}'


@pytest.fixture(scope="module")
def site(kafka_installed, redis_installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("secured")
    write_certificates(folder)
    with ExitStack() as stack:
        addresses, redis = (
            stack.enter_context(secured_kafka(folder)),
            stack.enter_context(secured_redis(folder)),
        )
        root = Kafka(addresses["PLAINTEXT"], partitions=2, **NAMES)
        publisher = stack.enter_context(closing(Publisher(root)))
        create_topics(root, *root.topics)
        publisher.publish([received(VOTE)])  # Before the start position.
        _lose_messages(root, publisher)

        settings = {f"kafka_{name}": value for name, value in NAMES.items()}
        settings |= {"store": redis, "kafka_ca": folder / "ca.pem", "log_format": "json"}
        certified = _environment(settings, kafka=addresses["SSL"], kafka_cert=folder / "client.pem")
        env = _environment(
            settings, kafka=addresses["SASL_SSL"], kafka_username=USER, kafka_password=PASSWORD
        )
        analyse = ("analyse", "--kafka-mechanism", "SCRAM-SHA-512", "--kafka-start", "latest")
        dialect = ("--map", "title=rubrik", "--timezone", "Asia/Shanghai")
        analyse += ("--profile", "fast")
        workers = [
            stack.enter_context(WorkerProcess(folder / "analyse.log", *analyse, *dialect, env=env)),
            stack.enter_context(
                WorkerProcess(folder / "cluster.log", "cluster", "--no-keep-text", env=certified)
            ),
        ]
        wait_for(lambda: all(worker.is_ready() for worker in workers), *workers)

        invoke("publish", write_jsonl(folder / "dam.jsonl", [DAM, DAM_AGAIN]), env=env)
        foreign = {
            "id": "foreign",
            "rubrik": "Tram line opens in Selwick",
            "published_at": "2024-03-05 08:00",
        }
        values = (json.dumps(foreign), json.dumps({"id": "undated", "title": DAM["title"]}), BAD)
        publisher.send(Outgoing(root.articles_topic, None, value.encode(), NOW) for value in values)
        store = stack.enter_context(closing(open_store(redis, "default")))
        with closing(Admin(root)) as admin:
            wait_for(lambda: count_articles(store) == 4 and not admin.lag("analyse"), *workers)
        user = replace(
            root, servers=addresses["SASL_SSL"], ca=folder / "ca.pem", username=USER, password=PASSWORD
        )
        yield SimpleNamespace(kafka=user, root=root, redis=redis, store=store, workers=workers, env=env)


def _environment(settings, **more):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("STORYFOREST_")}
    return inherited | {
        f"STORYFOREST_{name.upper()}": str(value) for name, value in (settings | more).items()
    }


def _lose_messages(kafka, publisher):
    """As retention does while the workers are down."""
    with closing(Admin(kafka)) as admin:
        admin.start_group("cluster")
    publisher.send([Outgoing(kafka.analysed_topic, "default", b"lost")] * 3)
    with closing(KafkaAdminClient(bootstrap_servers=kafka.servers)) as admin:
        admin.delete_records({TopicPartition(kafka.analysed_topic, client.partition_of("default", 2)): 3})


@pytest.mark.long
def test_articles_from_the_start_position_on_are_stored_as_the_settings_say(site):
    articles = {article.id: article for article in export(site.store)[0]}
    assert set(articles) == {"dam", "dam-again", "foreign", "undated"}
    assert articles["dam"].event == articles["dam-again"].event
    assert articles["foreign"].published_at.isoformat() == "2024-03-05T00:00:00+00:00"
    assert articles["undated"].published_at == NOW
    assert Tables(site.store).articles["dam"].received.article.text == ""


def test_a_correction_reaches_the_owner_of_its_forest(site):
    event = export(site.store)[0][0].event
    with closing(Publisher(site.kafka)) as publisher:
        publisher.correct(Corrected.of("default", Rename(action="rename", id=event, title="Renamed")))
    wait_for(
        lambda: read_topic(site.kafka, site.kafka.updates_topic)[-1]["type"] == "correction", *site.workers
    )
    assert Tables(site.store).events[event].title == "Renamed"
    assert len(read_topic(site.kafka, site.kafka.analysed_topic)) == 5  # None had to be passed on.


def test_metrics_count_what_happened(site):
    analyser, clusterer = site.workers
    assert [
        analyser.metric(f"{name}_total", step="analyse")
        for name in ("messages_in", "messages_out", "rejected")
    ] == [5, 4, 1]
    assert clusterer.metric("skipped_messages_total", step="cluster") == 3
    assert clusterer.metric("queryable_seconds_count") == 4
    wait_for(lambda: clusterer.metric("largest_event_articles", forest="default") == 2, clusterer)
    assert clusterer.metric("owned_forests") == 1 and clusterer.metric("store_bytes") > 0
    assert [each.get("/healthz").status_code for each in site.workers] == [200, 200]


def test_any_replica_sees_the_figures_of_both_workers(site):
    def figures(monitor):
        monitor.report()
        seen = monitor.overview("default")
        given = {stage.name: sum(filter(None, stage.given)) for stage in seen.stages}
        return seen if given["analyse"] == 4 <= given["cluster"] and seen.stages[2].lag_now == 0 else None

    for _ in range(2):
        with Monitor("serve", site.redis, site.kafka) as monitor:
            seen = wait_for(lambda monitor=monitor: figures(monitor), *site.workers)
        analyser, clusterer, _ = seen.processes
        assert (analyser.role, clusterer.forests, seen.notes) == ("analyse", ["default"], [])
        assert analyser.device in ("cpu", "cuda") and analyser.model
        assert [(each.stage, each.excerpt) for each in seen.rejections] == [("analyse", BAD)]
        assert seen.drift.largest == 2 and any(seen.delay_p95) and PASSWORD not in repr(seen)


def test_rejected_messages_are_listed_and_replayed(site):
    def rejected(*arguments):
        return invoke("rejected", *arguments, env=site.env).stdout

    (line,) = rejected().splitlines()
    assert "no title" in line and "\x1b" not in line
    assert rejected("--replay", "--reason", "some other") == "0 replayed, 0 skipped\n"
    assert rejected("--replay", line.split()[1], "--hours", "1") == "1 replayed, 0 skipped\n"
    wait_for(lambda: len(read_topic(site.kafka, site.kafka.rejected_topic)) == 2, *site.workers)
    assert json.loads(rejected("--json"))["original"] == BAD


def test_doctor_tries_each_part_and_goes_on_past_one_that_fails(site, encoder):
    wrong = site.redis.replace(PASSWORD, "guess-work")
    done = invoke(
        "doctor", "--json", "--store", wrong, "--kafka-updates-topic", "other", env=site.env, status=1
    )
    found = {each["part"]: each["status"] for each in map(json.loads, done.stdout.splitlines())}
    assert {part: status for part, status in found.items() if status != "ok"} == {
        "store": "failed",
        "other": "warning",
    }
    assert {"kafka", "acme.articles", "acme.cluster", "models", "device"} < set(found)
    assert "guess-work" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        ({"password": "guess-work"}, KafkaRefused, "(?i)authentication"),
        ({"ca": None, "tls": True}, KafkaRefused, "certificate"),
        ({"articles_topic": "acme.missing"}, KafkaRefused, "acme.missing is missing"),
        ({"servers": f"127.0.0.1:{free_port()}"}, KafkaAway, "ECONNREFUSED"),
    ],
)
def test_what_waiting_cannot_mend_is_told_from_an_outage(site, monkeypatch, change, kind, words):
    monkeypatch.setattr(client, "TIMEOUT_MS", 3000)
    with (
        closing(Publisher(replace(site.kafka, **change))) as publisher,
        pytest.raises(kind, match=words) as raised,
    ):
        publisher.publish([received(DAM)])
    assert "guess-work" not in str(raised.value)


def test_a_refusal_is_heard_by_a_client_so_slow_that_the_broker_has_hung_up(site, monkeypatch):
    receive = KafkaSSLTransport._sock_recv
    monkeypatch.setattr(KafkaSSLTransport, "_sock_recv", lambda self: time.sleep(0.1) or receive(self))
    with (
        closing(Publisher(replace(site.kafka, password="guess-work"))) as publisher,
        pytest.raises(KafkaRefused),
    ):
        publisher.publish([received(DAM)])


def test_on_sigterm_workers_leave_their_groups_and_their_logs_are_json_without_secrets(site):
    for worker in site.workers:
        worker.process.terminate()
    assert [worker.process.wait(60) for worker in site.workers] == [0, 0]
    with closing(Admin(site.kafka)) as admin:
        assert [(admin.members(step), admin.lag(step)) for step in ("analyse", "cluster")] == [({}, 0)] * 2
    logs = "".join(worker.log.read_text() for worker in site.workers)
    messages = " ".join(json.loads(line)["message"] for line in logs.splitlines())
    assert PASSWORD not in logs and "allkeys-lru" in messages and "deleted 3 messages" in messages


def test_the_cluster_worker_refuses_to_start_without_redis():
    command = [BIN / "storyforest-worker", "cluster", "--kafka", f"127.0.0.1:{free_port()}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "needs a Redis store" in done.stderr
