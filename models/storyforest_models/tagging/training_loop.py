"""The training loop."""

import logging
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import nn

from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.layers import Projection
from storyforest_models.tagging.passage import Passage

logger = logging.getLogger(__name__)

_WARM_UP = 0.05


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float = 3e-3
    batch_size: int = 16
    weight_decay: float = 0.05


@contextmanager
def seeded(seed: int = 0) -> Iterator[None]:
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def fit(
    network: nn.Module,
    passages: Sequence[Passage],
    loss_of: Callable[[Batch, list[int]], torch.Tensor],
    schedule: Schedule,
) -> None:
    """Train a network on passages. `loss_of` is given a batch and the indices of its passages."""
    network.to(passages[0].states.device).train()
    for module in network.modules():
        if isinstance(module, Projection):
            module.standardise_for(passages)
    optimiser = torch.optim.AdamW(
        network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    steps = schedule.epochs * -(-len(passages) // schedule.batch_size)
    decay = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    chance = random.Random(0)
    for epoch in range(schedule.epochs):
        losses = []
        for rows in _shuffled_batches(passages, schedule.batch_size, chance):
            batch = Batch([passages[row] for row in rows])
            with batch.precision():
                loss = loss_of(batch, rows)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            decay.step()
            losses.append(loss.item())
        logger.info("Epoch %d of %d: loss %.4f", epoch + 1, schedule.epochs, sum(losses) / len(losses))
    network.eval()


def _shuffled_batches(passages: Sequence[Passage], size: int, chance: random.Random) -> list[list[int]]:
    """Of like lengths, to pad little, but not the same in every epoch."""
    order = sorted(range(len(passages)), key=lambda row: len(passages[row]) + chance.uniform(0, 16))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    chance.shuffle(batches)
    return batches
