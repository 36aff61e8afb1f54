"""What /ops says of real workers: after a rush, a bad message and a kill."""

import html
import json
import re
import signal
import socket
from contextlib import closing, suppress
from datetime import timedelta
from threading import Event

import httpx
import pytest

from storyforest.domain.messages import Rejected
from storyforest.shells.kafka.admin import Admin, create_topics
from storyforest.shells.kafka.publisher import Outgoing, Publisher
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.monitoring import Monitor, monitor, roll_call
from storyforest.shells.monitoring.exchange import Exchange
from tests.commands import invoke
from tests.news import DAM, VOTE
from tests.services import redis_process
from tests.serving import serving
from tests.workers.processes import WorkerProcess, read_topic, wait_for


def names_of(test):
    names = {
        f"{it}_topic": f"{test}.{it}" for it in ("articles", "analysed", "updates", "rejected", "status")
    }
    return names | {f"{it}_group": f"{test}.{it}" for it in ("analyse", "cluster", "enrich")}


def flags_of(kafka, test):
    return ["--kafka", kafka, *(f"--kafka-{it.replace('_', '-')}={to}" for it, to in names_of(test).items())]


def hurry(monkeypatch):
    monkeypatch.setattr(monitor, "INTERVAL", timedelta(seconds=0.5))
    monkeypatch.setattr(roll_call, "SILENCE", timedelta(seconds=4))


def figure(page, id):
    """Its value, and its peak."""
    found = re.search(rf'(?s)<figure id="{id}".*?</figure>', page)[0]
    return re.findall(r'(?:"value">|peak )([\d,]+)', found)


def test_the_page_after_a_rush_a_bad_article_and_a_kill(kafka, redis_url, tmp_path, monkeypatch):
    settings = Kafka(kafka, partitions=1, **names_of("rush"))
    flags = flags_of(kafka, "rush")
    create_topics(settings, *settings.topics)
    values = [[DAM, {"kop": "The second is at fault"}, VOTE], *({"title": f"Rain {n}"} for n in range(399))]
    survivor = Monitor("analyse", None, settings)
    with (
        WorkerProcess(tmp_path / "log", "analyse", "--profile", "fast", *flags) as victim,
        closing(Publisher(settings)) as publisher,
        closing(Admin(settings)) as admin,
    ):
        wait_for(victim.is_ready, victim)
        victim.process.send_signal(signal.SIGSTOP)  # So that all of them wait at once.
        publisher.send(Outgoing(settings.articles_topic, None, json.dumps(it).encode()) for it in values)
        victim.process.send_signal(signal.SIGCONT)
        wait_for(lambda: admin.lag("analyse") == 0, victim)
        publisher.send([Outgoing(settings.updates_topic, None, b"{}")])

    hurry(monkeypatch)
    with survivor, serving(redis_url, forest="rush", kafka=settings) as site:

        def page_that(holds):
            return wait_for(lambda: holds(text := html.unescape(httpx.get(f"{site}/ops").text)) and text)

        page = page_that(lambda text: "Has died" in text and "No cluster worker" in text)
        assert figure(page, "analyse-lag") == ["0", "400"]
        taken = re.search(r'(?s)id="analyse-in".*?</figure>', page)[0]
        assert sum(map(int, re.findall(r"<title>(\d+),", taken))) == 400
        assert re.findall(r"The analyse process \S+:(\d+) has not reported", page) == [
            str(victim.process.pid)
        ]
        assert "The second is at fault" in page and DAM["title"] not in page
        assert "The second is at fault" in invoke("rejected", *flags).stdout

        assert "No enrich worker is in use" in page and "No enrich worker is reporting" not in page
        assert 'lag_messages{step="enrich"}' not in httpx.get(f"{site}/metrics").text
        with closing(Admin(settings)) as admin:
            admin.start_group("enrich")  # As a worker does that has run once.
        assert figure(page_that(lambda text: "No enrich worker is reporting" in text), "enrich-lag")[0] == "1"


def test_a_worker_whose_redis_is_frozen_keeps_reporting(kafka, redis_installed, monkeypatch):
    settings = Kafka(kafka, partitions=1, **names_of("frozen"))
    create_topics(settings, *settings.topics)
    hurry(monkeypatch)
    with (
        redis_process() as redis,
        Monitor("cluster", redis.address, settings) as worker,
        Monitor("serve", None, settings) as server,
    ):
        wait_for(lambda: server.overview("default").store_bytes[-1])
        with redis.frozen():
            for count in (1, 2, 3):
                worker.batch("cluster", 1, 1, 0)
                wait_for(
                    lambda n=count: sum(filter(None, server.overview("default").stages[2].taken)) == n,
                    seconds=25,
                )


def test_an_error_that_ends_a_worker_is_told_and_a_plain_stop_is_not(kafka):
    settings = Kafka(kafka, partitions=1, **names_of("ended"))
    create_topics(settings, *settings.topics)
    with Monitor("analyse", None, settings) as stopped:
        stopped.report()
    with suppress(OSError), Monitor("cluster", None, settings) as failed:
        failed.report()
        raise OSError("The disk is gone.")
    with Monitor("serve", None, settings) as server:

        def all_told():
            server.report()
            return len((seen := server.overview("default")).processes) == 1 and seen.absences

        (absence,) = wait_for(all_told)
    assert (absence.process.role, absence.state, absence.process.failure) == (
        "cluster",
        "dead",
        "The disk is gone.",
    )


@pytest.fixture
def absent_redis():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"redis://127.0.0.1:{reserved.getsockname()[1]}"


def test_a_topic_s_rejections_are_listed_while_redis_is_away(kafka, absent_redis):
    settings = Kafka(kafka, partitions=1, **names_of("listed"))
    create_topics(settings, settings.rejected_topic)
    rejected = Rejected(
        reason="it is empty",
        topic=settings.articles_topic,
        partition=0,
        offset=0,
        original="",
        truncated=False,
    )
    with closing(Publisher(settings)) as publisher:
        publisher.send([Outgoing(settings.rejected_topic, None, rejected.model_dump_json().encode())])
    listed = invoke("rejected", settings.articles_topic, "--store", absent_redis, *flags_of(kafka, "listed"))
    assert "it is empty" in listed.stdout


def test_a_worker_that_is_stopped_while_it_starts_has_not_died(kafka, absent_redis, tmp_path):
    settings = Kafka(kafka, partitions=1, **names_of("early"))
    create_topics(settings, *settings.topics)
    flags = ["--profile", "fast", "--store", absent_redis, *flags_of(kafka, "early")]
    with WorkerProcess(tmp_path / "log", "cluster", *flags) as worker:
        wait_for(lambda: read_topic(settings, settings.status_topic), worker)
        worker.process.terminate()
        assert worker.process.wait(60) == 0
    assert read_topic(settings, settings.status_topic)[-1].get("last")


def test_a_report_that_hangs_holds_up_no_batch_and_loses_no_count(kafka, monkeypatch):
    settings = Kafka(kafka, partitions=1, **names_of("hanging"))
    create_topics(settings, *settings.topics)
    worker, released, taken = Monitor("analyse", None, settings), Event(), []
    worker.report()

    def hang(_, report):
        released.wait(30)
        taken.extend(work.taken for work in report.work.values())

    monkeypatch.setattr(Exchange, "send", hang)
    for _ in range(3):
        worker.batch("analyse", 1, 1, 0)
        worker.send_counts()
    assert not taken
    released.set()
    with worker:
        wait_for(lambda: sum(taken) == 3, seconds=30)
