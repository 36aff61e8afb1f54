"""A worker's life, from its first probe to its exit status."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from storyforest.domain.errors import StoryForestError
from storyforest.shells import LogFormat
from storyforest.shells.kafka import settings
from storyforest.shells.kafka.settings import KafkaAway
from storyforest.shells.monitoring import Monitor
from storyforest.shells.monitoring.logs import configure_logs, log
from storyforest_workers.agent import serve
from storyforest_workers.probes import serve_probes
from storyforest_workers.retries import with_retries
from storyforest_workers.step import Step
from storyforest_workers.worker import Worker


def run_worker(
    role: settings.Step,
    kafka: settings.Kafka,
    monitor: Monitor,
    prepare: Callable[[Worker], Step],
    batch_size: int,
    probes_at: tuple[str, int | None],
    log_format: LogFormat,
) -> NoReturn:
    """Wait for Kafka, build the step with `prepare`, and consume until the process ends."""
    configure_logs(log_format)
    worker = Worker(role, kafka, monitor)

    def reach_kafka() -> None:
        output = kafka.updates_topic if role == "cluster" else kafka.analysed_topic
        for topic in (kafka.source(role), output, kafka.rejected_topic):
            worker.admin.ensure(topic)
        worker.admin.start_group(role)

    def get_ready() -> None:
        worker.step = prepare(worker)

    def leave(*_: object) -> None:
        """Until it holds partitions, there is nothing to drain."""
        monitor.close()
        os._exit(0)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, leave)
    try:
        monitor.set_problem("starting", "Starting.")
        serve_probes(*probes_at, monitor, lambda: worker.is_stuck)
        # Wrong settings must not wait for the models to load, and Faust needs a broker at its start.
        with_retries(reach_kafka, monitor)
        with monitor:
            with_retries(get_ready, monitor)
            with_retries(reach_kafka, monitor)
            asyncio.new_event_loop().run_until_complete(serve(worker, kafka, batch_size))
    except KafkaAway as error:
        # Faust gives up if Kafka goes just as it joins the group, and it cannot be started twice.
        log.warning("Starting again: %s", error)
        os.execv(sys.executable, sys.orig_argv)
    except Exception as error:
        log.critical("%s", error, exc_info=not isinstance(error, StoryForestError))
        os._exit(1)
    os._exit(0)  # A thread that waits for an absent server would keep the process alive.
