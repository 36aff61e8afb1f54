"""Skip-gram with negative sampling (Mikolov et al., 2013)."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import rjieba
import torch
from numpy.typing import NDArray

from storyforest_models import ModelError
from storyforest_models.word2vec import Word2vec, hash_word

VOCABULARY = {"en": 12_000, "zh": 30_000}
DIMENSIONS = 64
MIN_COUNT = 3
WINDOW = 4
EPOCHS = 2
NEGATIVES = 5
SUBSAMPLING = 2e-4
LEARNING_RATE = 0.04
# The pairs of a batch share their negative samples, which turns the work into matrix products.
BATCH_PAIRS, SHARED_NEGATIVES = 1024, 128


def train_word2vec(records: Iterable[Mapping[str, Any]], lang: str, out_folder: Path) -> Path:
    """Train on the `text` of articles. An ETEGAN tagger must be trained again afterwards."""
    if lang not in VOCABULARY:
        raise ModelError(f"Word2vec can be trained for {' and '.join(VOCABULARY)}, not for {lang}.")
    cut = rjieba.cut if lang == "zh" else re.compile(r"\w+").findall
    texts = dict.fromkeys(record.get("text") or "" for record in records)
    stream = [hash_word(word) for text in texts for word in cut(text) if word.isalnum()]
    common = Counter(stream).most_common(VOCABULARY[lang])
    words = np.array(sorted(word for word, count in common if count >= MIN_COUNT), np.uint32)
    if len(words) < 2:
        raise ModelError("The articles have too little text to train Word2vec on.")
    hashes = np.array(stream, np.uint32)
    vectors = _skip_gram(np.searchsorted(words, hashes[np.isin(hashes, words)]), len(words))
    unit_vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
    return Word2vec(words, unit_vectors.half().numpy()).save(lang, out_folder)


def _skip_gram(stream: NDArray[np.intp], size: int) -> torch.Tensor:
    random = np.random.default_rng(0)
    shares = np.bincount(stream, minlength=size) / len(stream)
    noise = shares**0.75 / (shares**0.75).sum()
    inputs = torch.from_numpy(random.uniform(-0.5, 0.5, (size, DIMENSIONS)) / DIMENSIONS).float()
    outputs = torch.zeros(size, DIMENSIONS)
    rounds = EPOCHS * 2 * WINDOW
    for done in range(rounds):
        # A round pairs each word with one neighbour; near ones are drawn more often.
        kept = stream[random.random(len(stream)) < np.sqrt(SUBSAMPLING / shares)[stream]]
        places = random.permutation(len(kept))
        reach = random.integers(1, random.integers(1, WINDOW + 1, len(kept)) + 1)
        neighbours = (places + reach * random.choice([-1, 1], len(kept))) % max(len(kept), 1)
        centres = torch.from_numpy(kept[places]).split(BATCH_PAIRS)
        contexts = torch.from_numpy(kept[neighbours]).split(BATCH_PAIRS)
        negatives = torch.from_numpy(random.choice(size, (len(centres), SHARED_NEGATIVES), p=noise))
        for batch in zip(centres, contexts, negatives, strict=True):
            _descend(inputs, outputs, *batch, rate=LEARNING_RATE * (1 - done / rounds))
    return inputs


def _descend(
    inputs: torch.Tensor,
    outputs: torch.Tensor,
    centres: torch.Tensor,
    contexts: torch.Tensor,
    negatives: torch.Tensor,
    *,
    rate: float,
) -> None:
    centre = inputs.index_select(0, centres)
    context, negative = outputs.index_select(0, contexts), outputs.index_select(0, negatives)
    pull = rate * torch.sigmoid(-(centre * context).sum(1, keepdim=True))
    push = torch.sigmoid(centre @ negative.T) * (-rate * NEGATIVES / SHARED_NEGATIVES)
    inputs.index_add_(0, centres, pull * context + push @ negative)
    outputs.index_add_(0, contexts, pull * centre)
    outputs.index_add_(0, negatives, push.T @ centre)
