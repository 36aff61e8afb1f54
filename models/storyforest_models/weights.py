"""Weights on disk: plain arrays and a few strings, in safetensors files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from storyforest_models import ModelError

Arrays = dict[str, NDArray[Any]]


def find_weights(model: str, folder: Path | None) -> Path:
    """The path of a model's weights: the user's own if the folder has them, and else the shipped ones."""
    if folder is not None and not folder.is_dir():
        raise ModelError(f"The folder of models {folder} does not exist.")
    if folder is not None and (own := weights_in(folder, model)).exists():
        return own
    return weights_in(Path(__file__).parent, model)


def weights_in(folder: Path, model: str) -> Path:
    return folder / model / "weights.safetensors"


def read_weights(path: Path) -> tuple[Arrays, dict[str, str]]:
    try:
        with safe_open(path, "numpy") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise ModelError(f"The weights {path} cannot be read: {error}") from error


def read_classifier(path: Path, features: Sequence[str], training: str) -> Arrays:
    """The arrays of a model that must have been trained on these features. `training` says how to redo it."""
    arrays, notes = read_weights(path)
    if notes.get("features") != ",".join(features):
        raise ModelError(f"{path} was trained on other features. Run {training} again.")
    return arrays


def write_weights(path: Path, arrays: Arrays, notes: dict[str, str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not `save_file`, whose file only its owner can read.
    path.write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}, notes))
