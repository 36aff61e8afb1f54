"""GCGCN on DocRED, and its facts on news. For another draw: python -m benchmarks.facts train|dev SEED"""

import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from storyforest.analysis.relations import FactFinder
from storyforest.domain.article import Article
from storyforest_models.encoder import DEFAULT_ENCODER
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.gcgcn.recipe import evaluate_relations, train_relations
from storyforest_models.reader import load_reader
from tests.data import DATA
from tests.news import read_jsonl

SETS = ("allsides", "gva", "wiki")
ARTICLES_A_SET, FACTS = 200, 50


def without_each_block():
    """It trains three times, by the shipped schedule."""
    encoder = TransformerEncoder(DEFAULT_ENCODER, "auto")
    train, dev = (read_jsonl(DATA / "relations" / f"docred.{split}.jsonl.gz") for split in ("train", "dev"))
    print("both blocks, as shipped:", evaluate_relations(dev, encoder))
    for name, blocks in {"bilinear head alone": (), "CAGGC": ("caggc",), "MAGGC": ("maggc",)}.items():
        with TemporaryDirectory() as folder:
            train_relations(train, encoder, Path(folder), blocks=blocks)
            print(f"{name}:", evaluate_relations(dev, encoder, Path(folder)))


def draw_for_reading(split="dev", seed=0):
    """Shown facts at random, each with its sentence, for a reader to say whether that supports it."""
    chance = random.Random(int(seed))
    finder = FactFinder(load_reader(languages=["en"]))
    shown = []
    for name in SETS:
        rows = chance.sample(list(read_jsonl(DATA / "labelled" / f"{name}.{split}.jsonl.gz")), ARTICLES_A_SET)
        articles = [Article(title=row["title"], text=row["text"]) for row in rows]
        start = time.process_time()
        found = finder.find(articles)
        cost = 1000 * (time.process_time() - start) / len(articles)
        counts = f"{sum(map(len, found))} facts in {sum(map(bool, found))} of {len(articles)} articles"
        print(f"{name}: {counts}, at {cost:.0f} ms of CPU an article")
        shown += [(each.text, fact) for each, facts in zip(articles, found, strict=True) for fact in facts]
    for number, (text, fact) in enumerate(chance.sample(shown, min(FACTS, len(shown))), 1):
        print(f"\n{number}. {fact.subject} | {fact.relation} | {fact.object} ({fact.confidence:.2f})")
        print(" ".join(text[fact.start : fact.end].split()))


if __name__ == "__main__":
    draw_for_reading(*sys.argv[1:])
