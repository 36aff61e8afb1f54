"""Three brokers behind SASL and TLS, each of them killed in turn while real news flows."""

import os
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient
from kafka import KafkaAdminClient

from benchmarks.streams import labelled
from storyforest.engine.enricher import due_stories
from storyforest.shells.kafka.admin import create_topics
from storyforest.shells.kafka.client import translated
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.web.app import ServerSettings, create_app
from tests.commands import invoke
from tests.news import write_jsonl
from tests.services import redis_process
from tests.services.secured import NAMES, PASSWORD, USER, secured_brokers, write_certificates
from tests.workers.faults import Deployment
from tests.workers.processes import WorkerProcess, count_articles

BROKERS = 3
ARTICLES_A_ROUND = 120
_ARTICLES_A_POST = 5
_FOREST = "default"
_SETTINGS = "min.insync.replicas=2\nbroker.session.timeout.ms=9000\n"  # The second is Kafka's default.


def each_killed_in_turn():
    """So the controller, the groups' coordinator and every partition's leader each die at least once."""
    rows = sorted(labelled("allsides"), key=lambda row: row.received.time)
    articles = [row.received.article.model_dump(mode="json", exclude_defaults=True) for row in rows]
    with TemporaryDirectory() as name, _running(folder := Path(name)) as (running, brokers, server, env):
        for turn, broker in enumerate(brokers):
            running.wait(lambda: _is_in_sync(brokers[0], running.kafka) and running.is_steady())
            share = articles[turn * ARTICLES_A_ROUND :][:ARTICLES_A_ROUND]
            before, posted, published = share[:40], share[40:-20], share[-20:]
            _post(running, server, before)
            broker.kill()
            killed, under_way = time.monotonic(), len(running.sent[_FOREST]) - count_articles(running.store)
            refused = _post(running, server, posted)
            # A new process, whose list of brokers holds a dead one.
            invoke("publish", write_jsonl(folder / "late.jsonl", published), env=env)
            running.sent[_FOREST] += [article["id"] for article in published]
            running.wait(lambda: count_articles(running.store) == len(running.sent[_FOREST]))
            print(
                f"broker {turn + 1} killed with {under_way} articles under way: {refused} posts had to be "
                f"repeated, and all were stored {time.monotonic() - killed:.0f} s later"
            )
            _check_tail(running, server, turn)
            if broker is not brokers[-1]:
                broker.start()
        running.wait(lambda: next(due_stories(running.store), None) is None)
        running.settle()
        running.verify()
        print(f"{len(running.sent[_FOREST])} articles: each is stored once and summarised, `check` passes,")
        print("the updates rebuild the trees, and the server heard from the workers after every kill")


@contextmanager
def _running(folder):
    write_certificates(folder)
    with ExitStack() as stack:
        redis = stack.enter_context(redis_process())
        brokers, addresses = stack.enter_context(secured_brokers(folder, BROKERS, _SETTINGS))
        root = Kafka(addresses["PLAINTEXT"], **NAMES)
        create_topics(root, *root.topics)
        secrets = {
            "ca": folder / "ca.pem",
            "username": USER,
            "password": PASSWORD,
            "mechanism": "SCRAM-SHA-512",
        }
        kafka = replace(root, servers=addresses["SASL_SSL"], **secrets)
        env = {f"STORYFOREST_KAFKA_{name.upper()}": str(value) for name, value in (NAMES | secrets).items()}
        env["STORYFOREST_KAFKA"] = kafka.servers
        options = ("--store", redis.address, "--profile", "fast", "--batch-size", 8)
        analyser, clusterer, enricher = (
            stack.enter_context(WorkerProcess(folder / f"{role}.log", role, *options, env=os.environ | env))
            for role in ("analyse", "cluster", "enrich")
        )
        running = stack.enter_context(
            closing(Deployment(redis, None, kafka, [_FOREST], [analyser], [clusterer]))
        )
        running.workers.append(enricher)
        app = create_app(ServerSettings(redis.address, kafka=kafka, index=folder / "index"))
        yield running, brokers, stack.enter_context(TestClient(app, "http://localhost")), env


def _post(running, server, articles):
    """Post as a client does that repeats what is answered with 503. Returns how often it had to."""
    refused = 0
    for start in range(0, len(articles), _ARTICLES_A_POST):
        some = articles[start : start + _ARTICLES_A_POST]
        while (status := server.post("/v1/articles", json=some).status_code) == 503:
            refused += 1
            time.sleep(1)
        assert status == 202
        running.sent[_FOREST] += [article["id"] for article in some]
    return refused


def _check_tail(running, server, turn):
    """A rejection reaches the server only in a worker's report, through the status topic."""
    running.reject(message := f"not JSON {turn}")
    monitor = server.app.state.monitor
    running.wait(lambda: message in [each.excerpt for each in monitor.overview(_FOREST).rejections])


def _is_in_sync(broker, kafka):
    with translated(kafka), closing(KafkaAdminClient(bootstrap_servers=broker.address)) as admin:
        topics = admin.describe_topics([*kafka.topics, "__consumer_offsets"])
    copies = [len(partition["isr_nodes"]) for topic in topics for partition in topic["partitions"]]
    return set(copies) == {BROKERS}
