"""The command that shows what the models read in articles."""

from itertools import islice
from typing import Annotated

import typer
from pydantic_core import to_json

from storyforest.cli import options
from storyforest.cli.terminal import note
from storyforest.intake.article import DEFAULT_FOREST
from storyforest.intake.files import read_lines
from storyforest.pipeline import BATCH_SIZE, Pipeline, receive_all
from storyforest_models.encoder import DEFAULT_ENCODER

_KEYWORDS = 12


def analyse(
    files: options.Files,
    whole: Annotated[bool, options.option("whole", "Read past the lead.")] = False,
    tagger: options.TaggerOption = None,
    profile: options.ProfileOption = "standard",
    encoder: options.EncoderOption = DEFAULT_ENCODER,
    device: options.DeviceOption = "auto",
    models: options.ModelsOption = None,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
) -> None:
    """Print each article's keywords, triggers, entities and frame as a JSON line. Nothing is stored."""
    pipeline = Pipeline(encoder, device, models, tagger)
    rejected = printed = 0

    def reject(place: str, reason: str) -> None:
        nonlocal rejected
        rejected += 1
        note(f"{place}: rejected: {reason}")

    articles = receive_all(read_lines(files), DEFAULT_FOREST, reject, warn=lambda *_: None)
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
        printed += len(batch)
    if rejected and not printed:
        raise typer.Exit(1)
