"""The shipped models of the fast profile, on real news."""

import pytest

from storyforest.engine.engine import Engine
from storyforest.training.evaluation import evaluate_stream, score_stream
from storyforest.training.labelled import read_labelled
from storyforest.views.reader import Reader
from tests.news import feed

pytestmark = pytest.mark.long


@pytest.mark.parametrize(
    ("name", "bars"),
    [("gva", {"event": 0.90}), ("allsides", {"event": 0.92}), ("dtels", {"event": 0.86, "story": 0.93})],
)
def test_the_shipped_models_reach_their_bars_on_real_news(fast, data, name, bars):
    stream = read_labelled(data / "labelled" / f"{name}.dev.jsonl.gz")
    scores = evaluate_stream(stream, fast, 256, lambda _: None)
    for level, bar in bars.items():
        assert scores[level]["f1"] >= bar


def test_the_fast_profile_keeps_dense_news_together(store, fast, data):
    stream = read_labelled(data / "labelled" / "gnews.dev.jsonl.gz")
    crawl = [row for row in stream if row.block == stream[0].block]
    feed(Engine(store, fast.models), fast.analyse([row.received for row in crawl]))
    assert score_stream(crawl, Reader(store).all_articles())["f1"] >= 0.8
