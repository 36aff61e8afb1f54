"""Options for the commands that pages suggest. A server's address may hold a password, so none is shown."""

import shlex
from pathlib import Path
from typing import Any

from storyforest.engine.settings import Settings


def store_options(settings: Any) -> str:
    """Name the server's store and, if the command is to place articles there itself, the server's models.

    A forest keeps the profile of its first article, and a server of another profile could not add to it.
    """
    address = "redis://HOST:PORT" if "://" in settings.store else _path(settings.store)
    options = ["--store", address, *([] if settings.kafka else _model_options(settings.pipeline.settings))]
    return shlex.join(options)


def kafka_option(settings: Any) -> str:
    return "--kafka HOST:PORT" if settings.kafka else ""


def _model_options(chosen: Settings) -> list[str]:
    options = ["--profile", chosen.profile] if chosen.profile else []
    if chosen.encoder != Settings().encoder:
        options += ["--encoder", chosen.encoder]
    if chosen.models:
        options += ["--models", _path(chosen.models)]
    return options if chosen.keep_text else [*options, "--no-keep-text"]


def _path(path: str | Path) -> str:
    return str(Path(path).absolute())
