"""The commands that read gold labels."""

import json
import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from storyforest.domain.article import GOLD_LABELS
from storyforest.engine.pipeline import BATCH_SIZE, Pipeline
from storyforest.engine.settings import Settings
from storyforest.shells.cli import options
from storyforest.shells.cli.option_groups import MODEL_SETTINGS, with_settings
from storyforest.shells.cli.terminal import note, progress
from storyforest.training import clustering, pairs, parents
from storyforest.training.evaluation import evaluate_stream
from storyforest.training.labelled import read_labelled

Head = Literal["triggers", "entities", "arguments", "category", "pos"]
Task = Literal["stream", "parent", "pairs", "sentences", "relations", Head]
Model = Literal[
    "word2vec",
    Head,
    "agged",
    "etegan",
    "background",
    "same-event",
    "same-story",
    "parent",
    "cig",
    "wmd",
    "gcgcn",
    "lexicon",
]


@with_settings(*MODEL_SETTINGS, "tagger")
def evaluate(
    settings: Settings,
    task: Annotated[Task, typer.Argument()],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Labelled JSON Lines.")],
    batch_size: options.BatchSizeOption = BATCH_SIZE,
    as_json: options.JsonOption = False,
) -> None:
    """Score the whole pipeline, or one model, on labelled data. Nothing is stored."""
    encoder, device, models = settings.encoder, settings.device, settings.models
    if task == "stream":
        stream = read_labelled(*files)
        with progress("Placing", len(stream)) as advance:
            scores = evaluate_stream(stream, Pipeline(settings), batch_size, advance)
        lines = {level: scores[level] for level in GOLD_LABELS if level in scores}
    elif task == "parent":
        scores = parents.evaluate_parent(files, Pipeline(settings))
        lines = {task: scores}
    elif task == "pairs":
        scores = pairs.evaluate_pairs(files, encoder, device, models)
        lines = {task: scores}
    else:
        from storyforest.training.heads import evaluate_head

        scores = evaluate_head(task, files, encoder, device, models, settings.tagger)
        lines = {task: scores}
    if as_json:
        print(json.dumps(scores))
        return
    for name, figures in lines.items():
        shown = (f"{figure} {value:.3f}" for figure, value in figures.items() if isinstance(value, float))
        print(f"{name}: {', '.join(shown)}")


@with_settings("tagger", "profile", "encoder", "device")
def train(
    settings: Settings,
    model: Annotated[Model, typer.Argument()],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Labelled JSON Lines.")],
    models: Annotated[Path, options.option("models", "The folder that the weights go to.")] = Path("trained"),
    resume: Annotated[bool, typer.Option("--resume", help="gcgcn: go on from its present weights.")] = False,
    names: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="gcgcn: a JSON object that names its labels."),
    ] = None,
) -> None:
    """Train a model on your own labels. It builds on the models in --models, or else on the shipped ones."""
    if (resume or names) and model != "gcgcn":
        raise typer.BadParameter("--resume and --names are for gcgcn alone.")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("storyforest_models").setLevel(logging.INFO)
    models.mkdir(parents=True, exist_ok=True)
    encoder, device = settings.encoder, settings.device
    if model in ("lexicon", "background", "same-event", "same-story"):
        streams = [read_labelled(file) for file in files]
        note(f"Reading {sum(map(len, streams)):,} articles.")
        pipeline = Pipeline(settings, profile=settings.profile or "standard")
        written = clustering.train(model.replace("-", "_"), streams, pipeline, models, note)
    elif model == "parent":
        written = parents.train_parent(files, encoder, device, models, settings.profile or "standard")
    elif model == "cig":
        written = pairs.train_cig(files, encoder, device, models, note)
    elif model == "gcgcn":
        from storyforest.training.heads import train_gcgcn

        written = train_gcgcn(files, encoder, device, models, resume, names)
    else:
        from storyforest.training.heads import train_head

        written = train_head(model, files, encoder, device, models, settings.tagger)
    print(f"Wrote {written}. To use it, pass --models {models}.")
