"""The shipped alert rules, in a real Prometheus, through real outages.

Every duration in the rules is divided by `HASTE`, in a copy. Their thresholds and expressions are as shipped.
"""

import json
import re
import signal
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import redis
from kafka import KafkaAdminClient

from storyforest.engine.pipeline import Pipeline
from storyforest.shells.kafka.admin import Admin
from storyforest.shells.kafka.publisher import Outgoing, Publisher
from storyforest.shells.kafka.settings import Kafka
from tests.deploy.tools import DEPLOY, rules, tool
from tests.services import Server, free_port, kafka_process, redis_process
from tests.serving import serving
from tests.workers.processes import WorkerProcess, wait_for

HASTE = 30
PATIENCE_SECONDS = 400
_PROMETHEUS = """
global: {scrape_interval: 2s, scrape_timeout: 2s, evaluation_interval: 1s}
rule_files: [rules.yml]
scrape_configs: [{job_name: all, file_sd_configs: [{files: [targets.json], refresh_interval: 1s}]}]
"""


def in_real_outages():
    with TemporaryDirectory() as folder, ExitStack() as stack:
        site = Site(Path(folder), stack)
        print(
            f"durations divided by {HASTE}; one analyse and one cluster worker, serve, and no enrich worker"
        )
        site.stay_calm()
        for outage in (bad_messages, redis_killed, kafka_killed, store_fills, backlog, messages_deleted):
            outage(site)
        site.stay_calm()
    unseen = {rule["alert"] for rule in rules()} - {alert.partition(" ")[0] for alert in site.cleared}
    print(f"NOT SEEN: {', '.join(sorted(unseen))}" if unseen else "every rule has fired and cleared")


def bad_messages(site):
    with site.outage("40 messages that are no articles"):
        site.send([b"{}"] * 40)
        site.expect("StoryForestRejecting analyse")


def redis_killed(site):
    with site.outage("Redis killed"):
        site.redis.kill()
        site.publish(5)
        site.expect(
            "StoryForestWaiting store",
            "StoryForestDown cluster",
            "StoryForestDown serve",
            "StoryForestStalled cluster",
        )
        site.redis.start()


def kafka_killed(site):
    with site.outage("Kafka killed"):
        site.broker.kill()
        site.expect("StoryForestWaiting kafka", "StoryForestDown analyse", "StoryForestDown cluster")
        site.broker.start()


def store_fills(site):
    with site.outage("Redis's maxmemory lowered, twice"), redis.Redis.from_url(site.redis.address) as client:
        used = client.info("memory")["used_memory"]
        client.config_set("maxmemory", int(used / 0.87))
        site.expect("StoryForestStoreFilling")
        client.config_set("maxmemory", used // 2)
        site.send([b'{"title": "Reservoir is full to the brim"}'])
        site.expect("StoryForestStoreFull")
        client.config_set("maxmemory", 0)


def backlog(site):
    with site.outage("the analyse worker killed under 6,000 articles, and then starved"):
        site.analyser.kill()
        site.publish(6000)
        site.expect("StoryForestDown analyse", "StoryForestStalled analyse", "StoryForestLagging analyse")
        site.restart(site.analyser)
        site.expect("StoryForestSlow", meanwhile=lambda: _starve(site.analyser.process))


def messages_deleted(site):
    with site.outage("messages deleted while the analyse worker is dead"):
        site.analyser.kill()
        site.publish(20)
        with closing(Admin(site.kafka)) as admin:
            ends = admin.last_offsets(admin.partitions(site.kafka.articles_topic))
        with closing(KafkaAdminClient(bootstrap_servers=site.broker.address)) as admin:
            admin.delete_records(ends)
        site.restart(site.analyser)
        site.publish(1)
        site.expect("StoryForestMessagesLost analyse")


def _starve(process):
    """For less than its group's timeout, so that it keeps its partitions."""
    process.send_signal(signal.SIGSTOP)
    time.sleep(3)
    process.send_signal(signal.SIGCONT)


class Site:
    """A deployment in the fast profile, and the Prometheus that watches it."""

    def __init__(self, folder, stack):
        self.cleared = set()
        self._folder, self._fired = folder, {}
        self.redis, self.broker = stack.enter_context(redis_process()), stack.enter_context(kafka_process())
        self.kafka = Kafka(self.broker.address, partitions=1)
        flags = ["--kafka", self.broker.address, "--kafka-partitions", 1, "--profile", "fast"]
        self.analyser = stack.enter_context(WorkerProcess(folder / "analyse.log", "analyse", *flags))
        self.clusterer = stack.enter_context(
            WorkerProcess(folder / "cluster.log", "cluster", "--store", self.redis.address, *flags)
        )
        wait_for(
            lambda: self.analyser.is_ready() and self.clusterer.is_ready(), self.analyser, self.clusterer
        )
        self._api = stack.enter_context(
            serving(self.redis.address, kafka=self.kafka, pipeline=Pipeline(profile="fast"))
        )
        self._publisher = stack.enter_context(closing(Publisher(self.kafka)))
        self._list_targets()
        self._prometheus = stack.enter_context(
            httpx.Client(base_url=stack.enter_context(_prometheus(folder)).address, timeout=60, verify=False)
        )

    def send(self, values):
        self._publisher.send(Outgoing(self.kafka.articles_topic, None, value) for value in values)

    def publish(self, count):
        """Most are repeats, which take the same way and cost little."""
        self.send(json.dumps({"title": f"Rain falls on day {row % 20}"}).encode() for row in range(count))

    def restart(self, worker):
        worker.start()
        self._list_targets()
        wait_for(worker.is_ready, worker)

    def stay_calm(self):
        """For longer than it takes a step to count as stalled."""
        self.publish(20)
        self._fired, started = {}, time.monotonic()
        self._watch(lambda _: time.monotonic() - started > 1200 / HASTE)
        up = self._prometheus.get("/api/v1/query", params={"query": "sum(up)"}).json()["data"]["result"]
        alarms = f"FALSE ALARMS: {', '.join(self._fired)}" if self._fired else "no alert"
        print(f"calm, with {up[0]['value'][1]} targets up: {alarms}")

    @contextmanager
    def outage(self, name):
        """Its block breaks something, and mends it. Whatever has fired must then clear."""
        self._fired, started = {}, time.monotonic()
        yield
        mended, last_seen = time.monotonic(), {}

        def is_quiet(firing):
            last_seen.update(dict.fromkeys(firing, time.monotonic()))
            return not firing and time.monotonic() - max([mended, *last_seen.values()]) > 10

        self._watch(is_quiet)
        print(name)
        for alert, at in self._fired.items():
            cleared = f"{last_seen[alert] - mended:.0f} s after" if alert in last_seen else "before"
            print(f"  {alert}: fired after {at - started:.0f} s, and cleared {cleared} the end")
        self.cleared.update(self._fired)

    def expect(self, *alerts, meanwhile=lambda: None):
        self._watch(lambda firing: firing >= set(alerts) or meanwhile())

    def _watch(self, is_done):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            time.sleep(0.5)
            firing = self._firing()
            self._fired |= {alert: time.monotonic() for alert in sorted(firing - self._fired.keys())}
            if is_done(firing):
                return
            assert time.monotonic() < deadline, f"gave up waiting; these fire: {sorted(firing)}"

    def _firing(self):
        """Each by its name, and its role, cause or step."""
        alerts = self._prometheus.get("/api/v1/alerts").json()["data"]["alerts"]
        labels = (alert["labels"] for alert in alerts if alert["state"] == "firing")
        return {
            " ".join(it[key] for key in ("alertname", "role", "cause", "step") if key in it) for it in labels
        }

    def _list_targets(self):
        targets = [self._api.removeprefix("http://"), self.analyser.address, self.clusterer.address]
        (draft := self._folder / "targets.draft").write_text(json.dumps([{"targets": targets}]))
        draft.replace(self._folder / "targets.json")


@contextmanager
def _prometheus(folder):
    def hastened(duration):
        return f"{int(duration[1]) * {'m': 60, 'h': 3600}[duration[2]] // HASTE}s"

    shipped = (DEPLOY / "prometheus" / "rules.yml").read_text()
    (folder / "rules.yml").write_text(re.sub(r"\b(\d+)([mh])\b", hastened, shipped))
    (folder / "prometheus.yml").write_text(_PROMETHEUS)
    port = free_port()
    command = [
        tool("prometheus"),
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}/series",
        f"--web.listen-address=127.0.0.1:{port}",
    ]

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"{server.address}/-/ready", verify=False).is_success

    with Server(command, port, folder, f"http://127.0.0.1:{port}") as server:
        wait_for(is_ready)
        yield server
