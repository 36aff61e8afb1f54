"""The commands that read gold labels."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from storyforest.analysis.analyser import Analyser
from storyforest.cli import options
from storyforest.cli.terminal import note, progress
from storyforest.events.matching import FEATURES as EVENT_FEATURES
from storyforest.intake.article import GOLD_LABELS
from storyforest.models import check_models, load_background, load_judge
from storyforest.pipeline import BATCH_SIZE, Pipeline
from storyforest.training import clustering
from storyforest.training.evaluation import evaluate_stream
from storyforest.training.labelled import read_labelled
from storyforest_models.encoder import DEFAULT_ENCODER, load_encoder
from storyforest_models.weights import weights_in


def evaluate(
    task: Annotated[Literal["stream"], typer.Argument()],
    file: Annotated[Path, typer.Argument(help="Articles with `event` or `story` labels.")],
    profile: options.ProfileOption = "standard",
    encoder: options.EncoderOption = DEFAULT_ENCODER,
    device: options.DeviceOption = "auto",
    models: options.ModelsOption = None,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
    as_json: options.JsonOption = False,
) -> None:
    """Score the pipeline on a labelled file. Nothing is stored."""
    stream = read_labelled(file)
    with progress("Placing", len(stream)) as advance:
        scores = evaluate_stream(stream, Pipeline(encoder, device, models), batch_size, advance)
    if as_json:
        print(json.dumps(scores))
        return
    for level in filter(scores.__contains__, GOLD_LABELS):
        print(
            "{}: B-cubed F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}".format(
                level, **scores[level]
            )
        )


def train(
    model: Annotated[Literal["background", "same-event", "same-story"], typer.Argument()],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Labelled streams, each run alone.")],
    models: Annotated[Path, options.option("models", "The folder that the weights go to.")] = Path("trained"),
    profile: options.ProfileOption = "standard",
    encoder: options.EncoderOption = DEFAULT_ENCODER,
    device: options.DeviceOption = "auto",
) -> None:
    """Train a model on your own labels. Each builds on those before it in the list."""
    streams = [read_labelled(file) for file in files]
    target = weights_in(models, model.replace("-", "_"))
    models.mkdir(parents=True, exist_ok=True)
    loaded = load_encoder(encoder, device)
    note(f"Encoding {sum(map(len, streams)):,} articles.")
    if model == "background":
        clustering.train_background(streams, loaded).save(target)
    else:
        background = load_background(models)
        check_models(background, loaded.fingerprint)
        lessons = clustering.prepare(streams, Analyser(loaded, background))
        if model == "same-event":
            clustering.train_same_event(lessons, background, note).save(target)
        else:
            events = load_judge("same_event", EVENT_FEATURES, models)
            clustering.train_same_story(lessons, background, events, note).save(target)
    print(f"Wrote {target}. To use it, pass --models {models}.")
