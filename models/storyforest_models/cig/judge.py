"""The trained network, on disk and in use. Importing this module imports torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from storyforest_models import ModelError
from storyforest_models.cig import MODEL
from storyforest_models.cig.graph import Graph
from storyforest_models.cig.network import Batch, Combined
from storyforest_models.svm import Matrix
from storyforest_models.weights import find_weights, read_weights, weights_in, write_weights

# The share of its correction to the SVM's margin that is used. On new stories it is too sure of itself.
TRUST = 0.4
_BATCH = 128


class CigJudge:
    """The second opinion on pairs of articles.

    It computes on the CPU and in float64, so that no machine or batch changes a rounded score.
    """

    def __init__(self, network: Combined, vocabulary: NDArray[np.uint32], context: Sequence[str]) -> None:
        self._network = network.cpu().half().double().eval()  # At its stored precision.
        self._vocabulary = vocabulary
        self._context = context

    @classmethod
    def load(cls, folder: Path | None, context: Sequence[str]) -> "CigJudge":
        path = find_weights(MODEL, folder)
        arrays, notes = read_weights(path)
        try:
            vocabulary = arrays.pop("vocabulary")
            network = Combined(len(vocabulary), len(context))
            network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        except (KeyError, RuntimeError) as error:
            raise ModelError(f"{path} holds another network. Run `storyforest train` again.") from error
        if notes.get("context") != ",".join(context):
            raise ModelError(f"{path} was trained on other features. Run `storyforest train` again.")
        return cls(network, vocabulary, context)

    def save(self, folder: Path) -> Path:
        arrays = {name: value.half().numpy() for name, value in self._network.state_dict().items()}
        path = weights_in(folder, MODEL)
        write_weights(path, arrays | {"vocabulary": self._vocabulary}, {"context": ",".join(self._context)})
        return path

    @torch.inference_mode()
    def __call__(self, graphs: Sequence[Graph], context: Matrix) -> Matrix:
        """Two probabilities of the same event for each pair: with the SVM's margin, and the graph's own."""
        logits = [
            self._network(Batch.of(graphs[row * _BATCH :][:_BATCH], self._vocabulary, rows), rows)
            for row, rows in enumerate(torch.from_numpy(context).split(_BATCH))
        ]
        combined, own = torch.cat(logits).T
        margin = torch.from_numpy(context)[:, 0]
        return torch.stack([margin.lerp(combined, TRUST), own], 1).sigmoid().numpy()
