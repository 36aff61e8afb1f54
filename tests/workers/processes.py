"""Workers as real processes, watched from outside as an operator would."""

import json
import subprocess
import time
from contextlib import closing

import httpx
from prometheus_client.parser import text_string_to_metric_families

from storyforest.shells.kafka.tail import Tail
from tests.commands import BIN
from tests.services import free_port


class WorkerProcess:
    def __init__(self, log, *arguments, env=None, program=(BIN / "storyforest-worker",)):
        self.log, self._arguments, self._env = log, (*program, *arguments), env
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.address = f"127.0.0.1:{(port := free_port())}"
        command = [*self._arguments, "--monitor-port", port]
        with self.log.open("a") as output:
            self.process = subprocess.Popen(list(map(str, command)), stderr=output, env=self._env)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def get(self, path):
        """None until it listens. A worker that has ended by itself fails the test."""
        assert self.process.poll() is None, f"a worker has died:\n{self.log.read_text()[-3000:]}"
        try:
            return httpx.get(f"http://{self.address}{path}", timeout=30, trust_env=False, verify=False)
        except httpx.TransportError:
            return None

    def is_ready(self):
        return (answer := self.get("/readyz")) is not None and answer.status_code == 200

    def metric(self, name, **labels):
        families = text_string_to_metric_families(answer.text) if (answer := self.get("/metrics")) else ()
        samples = (sample for family in families for sample in family.samples)
        return next(
            (it.value for it in samples if (it.name, it.labels) == (f"storyforest_{name}", labels)), None
        )


def wait_for(condition, *workers, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        for worker in workers:
            assert worker.process.poll() is None, f"a worker has died:\n{worker.log.read_text()[-3000:]}"
        logs = "".join(f"\n{worker.log}:\n{worker.log.read_text()[-1500:]}" for worker in workers)
        assert time.monotonic() < deadline, f"gave up waiting{logs}"
        time.sleep(0.2)
    return found


def read_topic(kafka, topic):
    with closing(Tail(kafka, topic)) as tail:
        return [json.loads(record.value) for record in tail.read()]


def count_articles(store):
    return sum(map(len, store.scan("articles")))
