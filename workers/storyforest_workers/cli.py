"""The `storyforest-worker` command."""

from typing import Annotated

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import StoryForestError
from storyforest.engine.pipeline import BATCH_SIZE, Pipeline
from storyforest.engine.settings import Settings
from storyforest.engine.stores import open_store
from storyforest.shells.cli import options
from storyforest.shells.cli.maintenance import KeepDaysOption
from storyforest.shells.cli.option_groups import MODEL_SETTINGS, with_dialect, with_kafka, with_settings
from storyforest.shells.cli.terminal import new_app, run
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.monitoring import Monitor
from storyforest.shells.monitoring.logs import log
from storyforest.store import DEFAULT_STORE, is_redis
from storyforest_workers.analyse import AnalyseStep
from storyforest_workers.cluster import ClusterStep
from storyforest_workers.enrich import EnrichStep
from storyforest_workers.ownership import Forests
from storyforest_workers.probes import FIRST_PORT
from storyforest_workers.process import run_worker
from storyforest_workers.retention import Expiry
from storyforest_workers.step import Step
from storyforest_workers.worker import Worker

HostOption = Annotated[str, options.option("monitor-host", "Where /healthz, /readyz and /metrics listen.")]
PortOption = Annotated[
    int | None,
    options.option("monitor-port", f"Default: the first that is free from {FIRST_PORT}.", min=0, max=65535),
]

app = new_app("The Kafka workers of Story Forest.")


@app.command()
@with_kafka
@with_settings(*MODEL_SETTINGS)
@with_dialect(encoding=False)
def analyse(
    settings: Settings,
    dialect: Dialect,
    kafka: Kafka,
    forest: options.ForestOption = DEFAULT_FOREST,
    store: Annotated[
        str, options.option("store", "The workers' Redis, to learn each forest's profile.")
    ] = "",
    batch_size: options.BatchSizeOption = BATCH_SIZE,
    monitor_host: HostOption = "127.0.0.1",
    monitor_port: PortOption = None,
    log_format: options.LogFormatOption = "text",
) -> None:
    """Analyse news.articles into news.analysed. --forest is for articles that name none."""
    monitor = Monitor("analyse", None, kafka)

    def prepare(worker: Worker) -> Step:
        pipeline = Pipeline(settings)
        opened = open_store(store, forest) if is_redis(store) and not settings.profile else None
        _load(pipeline.for_store(opened) if opened else [pipeline], monitor)
        return AnalyseStep(pipeline, forest, dialect, kafka.analysed_topic, worker.send, opened)

    run_worker("analyse", kafka, monitor, prepare, batch_size, (monitor_host, monitor_port), log_format)


@app.command()
@with_kafka
@with_settings("keep_text", "profile", "models")
def cluster(
    settings: Settings,
    kafka: Kafka,
    store: options.StoreOption = DEFAULT_STORE,
    keep_days: KeepDaysOption = None,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
    monitor_host: HostOption = "127.0.0.1",
    monitor_port: PortOption = None,
    log_format: options.LogFormatOption = "text",
) -> None:
    """Place news.analysed in story trees in Redis, and send the changes to news.updates."""
    _need_redis("cluster", store)
    monitor = Monitor("cluster", store, kafka)

    def prepare(worker: Worker) -> Step:
        opened = open_store(store, DEFAULT_FOREST)
        for warning in opened.warnings():
            log.warning("%s", warning)
        pipeline = Pipeline(settings)
        for needed in pipeline.for_store(opened):
            monitor.describe("cpu", needed.models.background.encoder)
        forests = Forests(
            new_engine=lambda forest: pipeline.engine(opened.of(forest)),
            count_partitions=lambda: len(worker.admin.partitions(kafka.analysed_topic)),
            ask_kafka=lambda: worker.admin.members("cluster").get(worker.id, set()),
        )
        expiry = Expiry(forests, keep_days) if keep_days else None
        return ClusterStep(opened, forests, kafka, worker.send, monitor, expiry, pipeline)

    run_worker("cluster", kafka, monitor, prepare, batch_size, (monitor_host, monitor_port), log_format)


@app.command()
@with_kafka
@with_settings(*MODEL_SETTINGS)
def enrich(
    settings: Settings,
    kafka: Kafka,
    store: options.StoreOption = DEFAULT_STORE,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
    monitor_host: HostOption = "127.0.0.1",
    monitor_port: PortOption = None,
    log_format: options.LogFormatOption = "text",
) -> None:
    """Make the summaries of the events in news.updates and, in a deep forest, their facts."""
    _need_redis("enrich", store)
    monitor = Monitor("enrich", store, kafka)

    def prepare(worker: Worker) -> Step:
        pipeline = Pipeline(settings)
        opened = open_store(store, DEFAULT_FOREST)
        _load(pipeline.for_store(opened), monitor)
        return EnrichStep(opened, pipeline, kafka.analysed_topic, worker.send)

    run_worker("enrich", kafka, monitor, prepare, batch_size, (monitor_host, monitor_port), log_format)


def _load(pipelines: list[Pipeline], monitor: Monitor) -> None:
    """A model that cannot load must fail before any partition is taken."""
    for pipeline in pipelines:
        pipeline.analyser.analyse([])
        monitor.describe(pipeline.analyser.reader.device, pipeline.analyser.reader.version)


def _need_redis(role: str, store: str) -> None:
    if not is_redis(store):
        raise StoryForestError(f"The {role} worker needs a Redis store: pass --store redis://HOST:PORT.")


def main() -> None:
    run(lambda: app)
