"""Learning relations from records in DocRED's format, and scoring them."""

import logging
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import nn

from storyforest_models import ModelError
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.gcgcn import Document
from storyforest_models.gcgcn.batch import Batch, Example
from storyforest_models.gcgcn.docred import Triple, read_records
from storyforest_models.gcgcn.extractor import NeuralExtractor
from storyforest_models.gcgcn.graph import TYPES
from storyforest_models.gcgcn.network import BLOCKS, Network, Shape, threshold_loss
from storyforest_models.spans import OTHER
from storyforest_models.tagging.corpus import Record
from storyforest_models.tagging.scoring import score_sets
from storyforest_models.tagging.training_loop import Schedule, seeded

logger = logging.getLogger(__name__)

SCHEDULE = Schedule(epochs=8, learning_rate=2e-3, batch_size=6, weight_decay=0.1)
# The confidence at which F1 is scored, chosen on DocRED's dev.
THRESHOLD = 0.4

_WARM_UP = 0.05
# Two types of entity that have less than this share of the labels are never scored as a pair.
_RARE = 0.001


def train_relations(
    records: Sequence[Record],
    encoder: TransformerEncoder,
    out_folder: Path,
    resume: Path | None = None,
    names: Mapping[str, str] | None = None,
    blocks: Sequence[str] = BLOCKS,
    schedule: Schedule = SCHEDULE,
) -> Path:
    """`resume` is a folder of models to start from; if it has no GCGCN, the shipped one is meant.

    `names` names labels for readers. Any other label keeps the name that it had, or is its own name.
    """
    documents, triples = read_records(records)
    labels = sorted({label for some in triples for _, label, _ in some})
    if not labels:
        raise ModelError('No record has a relation in its "labels".')
    if unknown := set(blocks) - set(BLOCKS):
        raise ModelError(f"There is no block {unknown.pop()}. Choose from: {', '.join(BLOCKS)}.")
    earlier = NeuralExtractor.load(resume, encoder) if resume else None
    known = {**(earlier.names if earlier else {}), **(names or {})}
    shape = earlier.shape if earlier else Shape(blocks)
    with seeded():
        network = Network(_features_of(encoder), len(labels), shape).to(encoder.device)
        if earlier:
            _carry_over(earlier, network, labels)
        network.possible.copy_(_possible_types(documents, triples))
        extractor = NeuralExtractor(network, shape, {each: known.get(each, each) for each in labels}, encoder)
        prepared = {row: each for row, each in extractor.prepare(documents).items() if len(each.pairs)}
        if not prepared:
            raise ModelError("No record has two entities within the words that are read.")
        examples = list(prepared.values())
        if not earlier:
            sample = examples[:: len(examples) // 100 + 1]
            network.words.standardise_for(torch.cat([each.states for each in sample]))
        _fit(network, examples, [_targets(prepared[row], triples[row], labels) for row in prepared], schedule)
    return extractor.save(out_folder)


def evaluate_relations(
    records: Sequence[Record], encoder: TransformerEncoder, models_folder: Path | None = None
) -> dict[str, float]:
    """Micro F1 over (document, subject, label, object), on the records' own entities."""
    documents, triples = read_records(records)
    found = NeuralExtractor.load(models_folder, encoder).extract(documents, THRESHOLD)
    return score_sets(
        {(row, *triple) for row, some in enumerate(triples) for triple in some},
        {(row, each.subject, each.label, each.object) for row, some in enumerate(found) for each in some},
    )


def _features_of(encoder: TransformerEncoder) -> int:
    return next(encoder.encode_whole(["a"]))[1].shape[1]


def _carry_over(earlier: NeuralExtractor, network: Network, labels: list[str]) -> None:
    """All the weights, but of the classifier only the rows of labels that both have."""
    own = network.state_dict()
    rows = {labels.index(label): row for row, label in enumerate(earlier.names) if label in labels}
    for name, values in earlier.network.state_dict().items():
        if name.startswith("classifier."):
            own[name][list(rows)] = values[list(rows.values())]
        else:
            own[name].copy_(values)


def _possible_types(documents: Sequence[Document], triples: Sequence[set[Triple]]) -> torch.Tensor:
    counts: Counter[tuple[str, str]] = Counter()
    for document, some in zip(documents, triples, strict=True):
        types = [entity.type if entity.type in TYPES else OTHER for entity in document.entities]
        counts.update((types[u], types[v]) for u, _, v in some)
    return torch.tensor([[counts[a, b] >= _RARE * counts.total() for b in TYPES] for a in TYPES])


def _targets(example: Example, triples: set[Triple], labels: list[str]) -> torch.Tensor:
    """[pair, label]"""
    entities = example.graph.entities
    rows = {(entities[u], entities[v]): row for row, (u, v) in enumerate(example.pairs.tolist())}
    is_true = torch.zeros(len(rows), len(labels), dtype=torch.bool)
    for u, label, v in triples:
        if (u, v) in rows:
            is_true[rows[u, v], labels.index(label)] = True
    return is_true.to(example.states.device)


def _fit(network: Network, examples: list[Example], targets: list[torch.Tensor], schedule: Schedule) -> None:
    network.train()
    optimiser = torch.optim.AdamW(
        network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    steps = schedule.epochs * -(-len(examples) // schedule.batch_size)
    decay = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    chance = random.Random(0)
    for epoch in range(schedule.epochs):
        total = 0.0
        order = sorted(
            range(len(examples)), key=lambda row: len(examples[row].states) + chance.uniform(0, 16)
        )
        starts = range(0, len(order), schedule.batch_size)
        for start in chance.sample(starts, len(starts)):
            rows = order[start : start + schedule.batch_size]
            batch = Batch([examples[row] for row in rows])
            with batch.precision():
                scores = network(batch)
            loss = threshold_loss(scores, torch.cat([targets[row] for row in rows]))
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
            decay.step()
            total += loss.item()
        logger.info("Epoch %d of %d: loss %.3f", epoch + 1, schedule.epochs, total / len(examples))
    network.eval()
