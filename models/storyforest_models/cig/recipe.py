"""Training the graph and its combiner together."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from storyforest_models import ModelError
from storyforest_models.cig.graph import Graph
from storyforest_models.cig.judge import CigJudge
from storyforest_models.cig.network import Batch, Combined
from storyforest_models.devices import choose_device
from storyforest_models.encoder import Device
from storyforest_models.svm import Matrix
from storyforest_models.tagging.training_loop import seeded

logger = logging.getLogger(__name__)

EPOCHS = 3
MIN_STEPS = 150
BATCH = 128
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.1
OWN_LOSS = 0.3  # The weight of the graph's own verdict, beside the combined one.
MIN_GROUPS = 40  # A word gets an embedding if so many stories have it, so that no story is learned by heart.
MAX_VOCABULARY = 4000


@dataclass(frozen=True)
class Example:
    graph: Graph
    context: Matrix  # The SVM's margin comes first.
    same: bool
    group: str  # The story or event that it is from.
    weight: float = 1


def fit_cig(examples: Sequence[Example], context: Sequence[str], device: Device, seed: int = 0) -> CigJudge:
    same = sum(example.same for example in examples)
    if min(same, len(examples) - same) < 10:
        raise ModelError(
            f"The labels give {same} hard pairs that belong together and {len(examples) - same} that do not. "
            "Training needs at least 10 of each."
        )
    chosen = choose_device(device)
    vocabulary = _vocabulary(examples)
    with seeded(seed):
        network = Combined(len(vocabulary), len(context))
        network.standardise.fit(np.array([example.context for example in examples], np.float32))
        network.cig.standardise.fit(np.concatenate([example.graph.features for example in examples]))
        network.to(chosen)
        _descend(network, examples, vocabulary)
    return CigJudge(network, vocabulary, context)


def _vocabulary(examples: Sequence[Example]) -> NDArray[np.uint32]:
    words: dict[str, set[int]] = {}
    for example in examples:
        first_text = example.graph.holds[0].any(0)[example.graph.sentences]
        words.setdefault(example.group, set()).update(example.graph.words[first_text].tolist())
    common = Counter(word for group in words.values() for word in sorted(group)).most_common(MAX_VOCABULARY)
    return np.array(sorted(word for word, groups in common if groups >= MIN_GROUPS), np.uint32)


def _descend(network: Combined, examples: Sequence[Example], vocabulary: NDArray[np.uint32]) -> None:
    like = network.standardise.mean
    context, labels, weights = (
        torch.from_numpy(np.array([getattr(example, field) for example in examples])).to(like)
        for field in ("context", "same", "weight")
    )
    weights = weights[:, None] / weights.mean() * like.new_tensor([1, OWN_LOSS])
    batches = -(-len(examples) // BATCH)
    epochs = max(EPOCHS, -(-MIN_STEPS // batches))
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    decay = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / (epochs * batches))
    for epoch in range(epochs):
        total = 0.0
        for rows in torch.randperm(len(examples)).split(BATCH):
            batch = Batch.of([examples[row].graph for row in rows.tolist()], vocabulary, like)
            logits = network(batch, context[rows])
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                logits, labels[rows, None].expand_as(logits), weights[rows]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            decay.step()
            total += loss.item()
        logger.info("Epoch %d of %d: loss %.4f", epoch + 1, epochs, total / batches)
