"""Passages padded into tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from storyforest_models.tagging.passage import Passage


class Batch:
    """Tensors are [passage, unit, ...], except `states`, which is [passage, token, feature]."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.width = _round_up(max(map(len, passages)))
        like = passages[0].states
        self.device = like.device
        tokens = _round_up(max(len(passage.states) for passage in passages))
        self.states = like.new_empty(len(passages), tokens, like.shape[1])
        for states, passage in zip(self.states, passages, strict=True):
            states[: len(passage.states)] = passage.states
            states[len(passage.states) :] = 0
        self.lengths = torch.tensor([len(passage) for passage in passages], device=self.device)
        self.mask = torch.arange(self.width, device=self.device) < self.lengths[:, None]
        self.shapes = self.pad([passage.shapes for passage in passages])
        first, end = self.pad([passage.tokens for passage in passages])[..., None].unbind(2)
        # Row t of `onwards` marks the tokens from t on, so the difference of two rows marks a unit's tokens.
        onwards = like.new_ones(tokens + 1, tokens).triu()
        inside = torch.embedding(onwards, first[..., 0]) - torch.embedding(onwards, end[..., 0])
        self.pooling = inside / (end - first).clamp(min=1).to(like.dtype)

    @property
    def pos(self) -> torch.Tensor:
        return self.pad([passage.pos for passage in self.passages])

    def pad(self, rows: Sequence[NDArray[Any]]) -> torch.Tensor:
        padded = np.zeros((len(rows), self.width, *rows[0].shape[1:]), rows[0].dtype)
        for target, row in zip(padded, rows, strict=True):
            target[: len(row)] = row
        return torch.from_numpy(padded).to(self.device)

    def precision(self) -> torch.autocast:
        """The heads multiply in bfloat16 wherever the encoder does."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.states.dtype == torch.bfloat16)


def _round_up(length: int) -> int:
    """oneDNN compiles and keeps a kernel for every shape that it meets, so keep the shapes few."""
    return -(-length // 16) * 16
