"""The command that shows what the models read in articles."""

from dataclasses import replace
from itertools import islice
from typing import Annotated

from pydantic_core import to_json

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.dialect import Dialect
from storyforest.engine.pipeline import BATCH_SIZE, Pipeline
from storyforest.shells.cli import options
from storyforest.shells.cli.inputs import Input
from storyforest_models.encoder import DEFAULT_ENCODER

_KEYWORDS = 12


def analyse(
    files: options.Files,
    whole: Annotated[bool, options.option("whole", "Read past the lead.")] = False,
    maps: options.MapOption = None,
    timezone: options.TimezoneOption = "UTC",
    date_order: options.DateOrderOption = None,
    encoding: options.EncodingOption = None,
    tagger: options.TaggerOption = None,
    profile: options.ProfileOption = None,
    encoder: options.EncoderOption = DEFAULT_ENCODER,
    device: options.DeviceOption = "auto",
    models: options.ModelsOption = None,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
) -> None:
    """Print each article's keywords, triggers, entities and frame as a JSON line. Nothing is stored."""
    pipeline = Pipeline(encoder, device, models, tagger, profile)
    # Spans count the characters of the text that the user has.
    given = Input(
        files, DEFAULT_FOREST, replace(Dialect.of(maps, timezone, date_order, encoding), verbatim=True)
    )
    articles = given.articles()
    while batch := list(islice(articles, batch_size)):
        for received, (analysis, mentions) in zip(
            batch, pipeline.analyser.read(batch, whole=whole), strict=True
        ):
            line = {
                "id": received.id,
                "lang": received.article.lang or analysis.lang,
                "keywords": analysis.keywords[:_KEYWORDS],
                "triggers": mentions.triggers,
                "entities": mentions.entities,
                "frame": analysis.account,
                "model": analysis.model,
            }
            print(to_json(line).decode())
    given.check()
