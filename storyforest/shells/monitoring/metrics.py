"""The Prometheus metrics. docs/monitoring.md explains each."""

from collections.abc import Collection, Iterator
from copy import copy
from typing import Literal, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, Metric, ProcessCollector
from prometheus_client.registry import Collector

from storyforest.shells.monitoring.reports import Role, Stage

Cause = Literal["starting", "kafka", "store", "full", "gpu", "stopping"]

_SIZES = [4**power for power in range(7)]
_SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600]


class Metrics:
    def __init__(self, role: Role) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, help: str, *labels: str) -> Counter:
            return Counter(name, help, labels, "storyforest", registry=registry)

        def gauge(name: str, help: str, *labels: str) -> Gauge:
            return Gauge(name, help, labels, "storyforest", registry=registry)

        def histogram(name: str, help: str, buckets: list[float], *labels: str) -> Histogram:
            return Histogram(name, help, labels, "storyforest", registry=registry, buckets=buckets)

        self.info = Info("storyforest", "This process.", registry=registry)
        self.ready = gauge("ready", "1 if this process can work.", "role")
        self.waiting = gauge("waiting", "1 while this keeps the process from working.", "cause")
        self.uses_kafka = gauge("uses_kafka", "1 if this process is a worker, or leaves the work to workers.")
        self.taken = counter("messages_in", "Messages that a step has taken.", "step")
        self.given = counter("messages_out", "Messages that a step has passed on or stored.", "step")
        self.rejected = counter("rejected", "Messages that a step could not use.", "step")
        self.skipped = counter("skipped_messages", "Messages that Kafka deleted unread.", "step")
        self.relayed = counter("updates_relayed", "Updates sent to Kafka.")
        self.batch_size = histogram("batch_size", "Messages in a batch.", _SIZES, "step")
        self.batch_seconds = histogram("batch_seconds", "The time that a batch took.", _SECONDS, "step")
        self.delay = histogram("queryable_seconds", "From publishing to queryable.", _SECONDS)
        self.lag = gauge("lag_messages", "Messages that await a step, in its whole consumer group.", "step")
        self.forests = gauge("owned_forests", "Forests that this process owns.")
        self.store_bytes = gauge("store_bytes", "The size of the store.")
        self.store_limit = gauge("store_limit_bytes", "The size at which the store is full.")
        self.single_share = gauge("single_event_share", "Share of recent events with one article.", "forest")
        self.largest = gauge("largest_event_articles", "Articles in the largest recent event.", "forest")
        # A series that starts at its first count would hide that count from `increase`.
        for stage in get_args(Stage) if role == "serve" else [role]:
            for metric in (self.taken, self.given, self.rejected, self.skipped):
                metric.labels(stage)
            self.batch_size.labels(stage)
            self.batch_seconds.labels(stage)


class ForestSeries(Collector):
    """The series of some forests. Totals are left out, because they tell of the other forests too."""

    def __init__(self, registry: CollectorRegistry, forests: Collection[str]) -> None:
        self._registry = registry
        self._forests = forests

    def collect(self) -> Iterator[Metric]:
        for metric in map(copy, self._registry.collect()):
            metric.samples = [each for each in metric.samples if each.labels.get("forest") in self._forests]
            if metric.samples:
                yield metric
