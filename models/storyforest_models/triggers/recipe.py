"""Training and scoring the trigger taggers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from storyforest_models import ModelError
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.pos.head import PosHead
from storyforest_models.tagging import Architecture
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.bio import count_tags, tags_of
from storyforest_models.tagging.corpus import Record, Window, language_of, read_windows, trigger_documents
from storyforest_models.tagging.lexicon import FOLDS, Lexicon
from storyforest_models.tagging.passage import CONTEXTS
from storyforest_models.tagging.scoring import run_over, score_spans
from storyforest_models.tagging.training_loop import Schedule, fit, seeded
from storyforest_models.triggers.network import Design, TriggerNetwork
from storyforest_models.triggers.tagger import Tagger, choose_architecture
from storyforest_models.word2vec import Word2vec


@dataclass(frozen=True)
class Recipe:
    design: Design
    schedule: Schedule
    variants: int  # How many ways the documents are cut into windows. An epoch reads them all.
    seed: int = 0


RECIPES: dict[tuple[Architecture, str], Recipe] = {
    ("agged", "en"): Recipe(
        Design("agged", projection=128, width=128, dropout=0.25, eagerness=1.15, lexicon_share=0.3),
        Schedule(epochs=10, learning_rate=3e-3),
        variants=1,
    ),
    ("agged", "zh"): Recipe(
        Design("agged", projection=128, width=128, dropout=0.4, eagerness=1.15),
        Schedule(epochs=4, learning_rate=5e-3, weight_decay=0.2),
        variants=3,
    ),
    ("etegan", "en"): Recipe(
        Design("etegan", projection=128, width=64, dropout=0.15, eagerness=0.75),
        Schedule(epochs=3, learning_rate=4e-3),
        variants=1,
    ),
    ("etegan", "zh"): Recipe(
        Design("etegan", projection=192, width=64, dropout=0.4, eagerness=0.5),
        Schedule(epochs=4, learning_rate=6e-3, weight_decay=0.2),
        variants=6,
    ),
}


def train_triggers(
    records: Sequence[Record],
    encoder: TransformerEncoder,
    out_folder: Path,
    tagger: Architecture | None = None,
    recipe: Recipe | None = None,
) -> Path:
    """Train the records' language's tagger, and return its file.

    It builds on the parts of speech and word vectors in `out_folder`, or else on the shipped ones.
    """
    lang = language_of(records)
    recipe = recipe or RECIPES[choose_architecture(lang, tagger), lang]
    documents = trigger_documents(records)
    types = sorted({span.type for document in documents for span in document.spans})
    if not types:
        raise ModelError("The records hold no triggers to learn from.")
    out_folder.mkdir(parents=True, exist_ok=True)
    word2vec = Word2vec.load(lang, out_folder) if recipe.design.architecture == "etegan" else None
    pos = PosHead(out_folder, encoder) if lang == "en" else None
    variants = [read_windows(documents, lang, encoder, variant) for variant in range(recipe.variants)]
    if pos:
        for windows in variants:
            run_over(windows, pos.fill_in)
    return fit_tagger(variants, lang, types, word2vec, recipe).save(lang, out_folder, encoder)


def fit_tagger(
    variants: Sequence[Sequence[Window]],
    lang: str,
    types: list[str],
    word2vec: Word2vec | None,
    recipe: Recipe,
) -> Tagger:
    windows = [window for variant in variants for window in variant]
    passages = [window.passage for window in windows]
    tags = [tags_of(window.passage, window.spans, types) for window in windows]

    def lexicon_without(fold: int | None) -> Lexicon:
        rows = [row for row, window in enumerate(variants[0]) if window.document % FOLDS != fold]
        return Lexicon.count([passages[row].contexts for row in rows], [tags[row] for row in rows])

    # A lexicon that had seen a window would be right about it, and the network would trust it blindly.
    lexicons = [lexicon_without(fold) for fold in range(FOLDS)]
    evidence: list[NDArray[np.float32]] = [
        lexicons[window.document % FOLDS].recall(window.passage.contexts) for window in windows
    ]
    with seeded(recipe.seed):
        features = passages[0].states.shape[1]
        network = TriggerNetwork(recipe.design, features, CONTEXTS[lang], count_tags(types), word2vec)

        def loss_of(batch: Batch, rows: list[int]) -> Tensor:
            return network.loss(
                batch, batch.pad([evidence[row] for row in rows]), batch.pad([tags[row] for row in rows])
            )

        fit(network, passages, loss_of, recipe.schedule)
    return Tagger(types, lexicon_without(None), network)


def evaluate_triggers(
    records: Sequence[Record],
    encoder: TransformerEncoder,
    models_folder: Path | None = None,
    tagger: Architecture | None = None,
) -> dict[str, float | bool]:
    """Exact-span `f1`, `precision` and `recall`, and the same three as `untyped_…`.

    Where most of the records' triggers have types that the tagger lacks, `typed` is false and the
    main figures are the untyped ones.
    """
    lang = language_of(records)
    trained, _ = Tagger.load(choose_architecture(lang, tagger), lang, models_folder, encoder)
    documents = trigger_documents(records)
    windows = read_windows(documents, lang, encoder)
    if lang == "en":
        run_over(windows, PosHead(models_folder, encoder).fill_in)
    scores = score_spans(documents, windows, run_over(windows, trained.find))
    is_known = [span.type in trained.types for document in documents for span in document.spans]
    is_typed = 2 * sum(is_known) > len(is_known)
    if not is_typed:
        scores |= {name: scores[f"untyped_{name}"] for name in ("f1", "precision", "recall")}
    return scores | {"typed": is_typed}
