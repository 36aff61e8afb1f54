"""The `storyforest-worker` command."""

from contextlib import closing

from storyforest.cli import options
from storyforest.cli.terminal import new_app, run
from storyforest.engine.engine import load_models
from storyforest.errors import StoryForestError
from storyforest.intake.article import DEFAULT_FOREST
from storyforest.kafka.admin import create_topics
from storyforest.kafka.settings import Kafka
from storyforest.pipeline import BATCH_SIZE, Pipeline
from storyforest.store import DEFAULT_STORE, is_redis, open_store
from storyforest_models.encoder import DEFAULT_ENCODER
from storyforest_workers import loop
from storyforest_workers.analyse import AnalyseStep
from storyforest_workers.cluster import ClusterStep

app = new_app("The Kafka workers of Story Forest.")


@app.command()
def analyse(
    kafka: options.KafkaOption,
    forest: options.ForestOption = DEFAULT_FOREST,
    profile: options.ProfileOption = "standard",
    encoder: options.EncoderOption = DEFAULT_ENCODER,
    device: options.DeviceOption = "auto",
    models: options.ModelsOption = None,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
) -> None:
    """Analyse news.articles into news.analysed. --forest is for articles that name none."""
    create_topics(Kafka(kafka), *Kafka(kafka).topics)
    pipeline = Pipeline(encoder, device, models)
    pipeline.analyser.analyse([])  # A model that cannot load must fail before any partition is taken.
    loop.run("analyse", kafka, Kafka.articles_topic, AnalyseStep(pipeline, forest), batch_size)


@app.command()
def cluster(
    kafka: options.KafkaOption,
    store: options.StoreOption = DEFAULT_STORE,
    profile: options.ProfileOption = "standard",
    models: options.ModelsOption = None,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
) -> None:
    """Place news.analysed in story trees in Redis, and send the changes to news.updates."""
    if not is_redis(store):
        raise StoryForestError("The cluster worker needs a Redis store: pass --store redis://HOST:PORT.")
    with closing(open_store(store, DEFAULT_FOREST)):
        create_topics(Kafka(kafka), *Kafka(kafka).topics)
    loop.run("cluster", kafka, Kafka.analysed_topic, ClusterStep(store, load_models(models)), batch_size)


def main() -> None:
    run(app)
