"""Training and scoring the categoriser."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from storyforest_models import ModelError
from storyforest_models.category import Categoriser
from storyforest_models.encoder import Encoder

Record = Mapping[str, Any]

COST = 30.0
_LEAD_CHARACTERS = 800
_CEC_CATEGORIES = {
    "交通事故": "accident",
    "火灾": "fire",
    "地震": "earthquake",
    "食物中毒": "poisoning",
    "恐怖袭击": "attack",
}


def train_category(records: Sequence[Record], encoder: Encoder, out_folder: Path) -> Path:
    """Learn from the invented headlines, and from records with a `category` or a model-labelled id."""
    from sklearn.linear_model import LogisticRegression

    examples = _examples(records, "train")
    # Some feeds carry headlines alone.
    examples += [(lead.partition("\n")[0], category) for lead, category in examples if "\n" in lead]
    examples += [(headline, category) for category, headline in read_table("invented-headlines.tsv")]
    leads, categories = zip(*examples, strict=True)
    vectors = encoder.encode(leads).astype(np.float64)
    centre = vectors.mean(0)
    model = LogisticRegression(C=COST, class_weight="balanced", max_iter=1000).fit(
        vectors - centre, categories
    )
    bias = model.intercept_ - model.coef_ @ centre
    return Categoriser(tuple(map(str, model.classes_)), model.coef_.T, bias).save(
        out_folder, encoder.fingerprint
    )


def evaluate_category(
    records: Sequence[Record], encoder: Encoder, models_folder: Path | None = None
) -> dict[str, float]:
    """`accuracy`, and `f1` averaged over the categories that the records have."""
    from sklearn.metrics import f1_score

    categoriser, _ = Categoriser.load(models_folder, encoder.fingerprint)
    leads, gold = zip(*_examples(records, "dev"), strict=True)
    found = [category for category, _ in categoriser.choose(encoder.encode(leads))]
    return {
        "f1": float(f1_score(gold, found, labels=sorted(set(gold)), average="macro", zero_division=0)),
        "accuracy": float(np.mean(np.array(gold) == np.array(found))),
        "articles": len(gold),
    }


def _examples(records: Sequence[Record], split: str) -> list[tuple[str, str]]:
    labels = dict(read_table(f"model-labelled.{split}.tsv"))
    examples = []
    for record in records:
        if category := record.get("category") or labels.get(str(record.get("id"))):
            title = record.get("title") or ""
            body = (record.get("text") or "").removeprefix(title).lstrip()[:_LEAD_CHARACTERS]
            examples.append((f"{title}\n{body}".strip(), _CEC_CATEGORIES.get(str(category), str(category))))
    if not examples:
        raise ModelError('None of the records has a "category".')
    return examples


def read_table(name: str | Path) -> list[tuple[str, str]]:
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [
        (key, value) for key, _, value in (line.partition("\t") for line in lines if not line.startswith("#"))
    ]
