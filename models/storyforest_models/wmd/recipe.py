"""Learning sentence similarity from scored pairs, and scoring it beside the unsupervised distances."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from math import inf
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import linprog

from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.tagging.corpus import Record
from storyforest_models.tagging.storage import save_head
from storyforest_models.tagging.training_loop import Schedule, seeded
from storyforest_models.wmd import MODEL
from storyforest_models.wmd.corpus import Example, Forms, read_examples
from storyforest_models.wmd.factorization import Factorization
from storyforest_models.wmd.matcher import Matcher, Pair, batches_of
from storyforest_models.wmd.network import MultiLevel
from storyforest_models.wmd.transport import ORDERED, Order, cosine_cost, ordered_wmd, shares
from storyforest_models.wmd.vectors import StaticVectors, Vocabulary

logger = logging.getLogger(__name__)

SCHEDULE = Schedule(epochs=5, learning_rate=5e-3, batch_size=32)
# What is left of ordered WMD when order does not count.
SMOOTHED = replace(ORDERED, diagonal=0.0, width=inf)


def train_sentences(records: Sequence[Record], encoder: TransformerEncoder, out_folder: Path) -> Path:
    examples = read_examples(records, encoder, out_folder if out_folder.is_dir() else None)
    static = StaticVectors(encoder)
    with seeded():
        network = MultiLevel(static.width).to(encoder.device)
        _fit(network, examples, static, SCHEDULE)
    return save_head(MODEL, out_folder, encoder.fingerprint, network, {})


def evaluate_sentences(
    records: Sequence[Record], encoder: TransformerEncoder, models_folder: Path | None = None
) -> dict[str, float]:
    """Pearson's r of each variant. `pearson` is the supervised form's, on AMR where a record has it."""
    matcher = Matcher(models_folder, encoder)
    examples = read_examples(records, encoder, models_folder)

    def pearson(values: Sequence[float]) -> float:
        truth = [example.similarity for example in examples]
        return round(float(np.corrcoef(values, truth)[0, 1]), 4) if np.ptp(values) > 1e-6 else 0.0

    def pairs(form: str) -> list[Pair]:
        return [(getattr(example.first, form), getattr(example.second, form)) for example in examples]

    def supervised(form: str) -> float:
        return pearson([match.similarity for match in matcher.match(pairs(form))])

    vocabulary = StaticVectors(encoder).vocabulary(side.words for pair in pairs("flat") for side in pair)

    def unsupervised(form: str, order: Order | None) -> float:
        return pearson([-distance for distance in distances(pairs(form), vocabulary, order)])

    has_amr = any(example.first.amr or example.second.amr for example in examples)
    return {
        "pearson": supervised("best"),
        "supervised_triggers": supervised("triggers"),
        "supervised_flat": supervised("flat"),
        "plain_wmd": unsupervised("flat", None),
        "smoothed_wmd": unsupervised("flat", SMOOTHED),
        "ordered_wmd": unsupervised("flat", ORDERED),
        "ordered_wmd_triggers": unsupervised("triggers", ORDERED),
        **({"ordered_wmd_amr": unsupervised("best", ORDERED)} if has_amr else {}),
        "pairs": len(examples),
    }


def distances(pairs: Sequence[Pair], vocabulary: Vocabulary, order: Order | None) -> list[float]:
    """With uniform weights. Without an `order`, the plain Word Mover's Distance."""
    found: dict[int, float] = {}
    for rows in batches_of(pairs, 64):
        first, second = (vocabulary.gather([pairs[row][side] for row in rows]) for side in (0, 1))
        real_a, real_b = first.units >= 0, second.units >= 0
        if order:
            values = ordered_wmd(
                first.vectors, second.vectors, shares(real_a), shares(real_b), order
            ).tolist()
        else:
            costs = cosine_cost(first.vectors, second.vectors)
            values = [_least_cost(cost[a][:, b]) for cost, a, b in zip(costs, real_a, real_b, strict=True)]
        found.update(zip(rows, values, strict=True))
    return [found[row] for row in range(len(pairs))]


def _least_cost(cost: torch.Tensor) -> float:
    m, n = cost.shape
    sums = np.vstack([np.kron(np.eye(m), np.ones(n)), np.kron(np.ones(m), np.eye(n))])
    return float(linprog(cost.flatten().cpu().numpy(), A_eq=sums, b_eq=[1 / m] * m + [1 / n] * n).fun)


def _fit(network: MultiLevel, examples: Sequence[Example], static: StaticVectors, schedule: Schedule) -> None:
    optimiser = torch.optim.AdamW(
        network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    steps = schedule.epochs * -(-len(examples) // schedule.batch_size)
    decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    chance = random.Random(0)

    def any_form(forms: Forms) -> Factorization:
        # In use, a sentence with a tree meets sentences without one.
        return chance.choice([forms.flat, forms.triggers, forms.best])

    for epoch in range(schedule.epochs):
        shuffled = chance.sample(examples, len(examples))
        pairs = [(any_form(example.first), any_form(example.second)) for example in shuffled]
        batches, total = list(batches_of(pairs, schedule.batch_size)), 0.0
        for rows in chance.sample(batches, len(batches)):
            vocabulary = static.vocabulary((side.words for row in rows for side in pairs[row]), network.words)
            found = network(*(vocabulary.gather([pairs[row][side] for row in rows]) for side in (0, 1)))
            truth = found.similarity.new_tensor([shuffled[row].similarity for row in rows])
            loss = torch.nn.functional.mse_loss(found.similarity, truth)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            decay.step()
            total += loss.item()
        logger.info("Epoch %d of %d: loss %.4f", epoch + 1, schedule.epochs, total / len(batches))
    network.eval()
