"""A head's file: its weights in float16, its settings, and the encoder that it belongs to."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from storyforest_models import ModelError
from storyforest_models.heads import read_head
from storyforest_models.weights import Arrays, weights_in, write_weights

_NETWORK = "network."


@dataclass(frozen=True)
class Stored:
    path: Path
    settings: dict[str, Any]
    arrays: Arrays

    def restore(self, network: nn.Module, device: str) -> None:
        state = {
            name.removeprefix(_NETWORK): torch.tensor(array)
            for name, array in self.arrays.items()
            if name.startswith(_NETWORK)
        }
        try:
            network.load_state_dict(state)
        except RuntimeError as error:
            raise ModelError(f"{self.path} holds another network. Run `storyforest train` again.") from error
        network.to(device).eval()


def load_head(model: str, folder: Path | None, encoder: str) -> Stored:
    path, arrays, notes = read_head(model, folder, encoder)
    return Stored(path, json.loads(notes["settings"]), arrays)


def save_head(
    model: str,
    folder: Path,
    encoder: str,
    network: nn.Module,
    settings: dict[str, Any],
    extra: Arrays | None = None,
) -> Path:
    arrays = {_NETWORK + name: value.half().cpu().numpy() for name, value in network.state_dict().items()}
    path = weights_in(folder, model)
    write_weights(path, arrays | (extra or {}), {"encoder": encoder, "settings": json.dumps(settings)})
    return path
