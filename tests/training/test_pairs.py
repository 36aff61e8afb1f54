import pytest

from storyforest.training import pairs, variants
from storyforest_models import ModelError
from storyforest_models.cig import recipe
from storyforest_models.encoder import DEFAULT_ENCODER
from tests.news import DAM, DAM_AGAIN, SAMPLE, VOTE, read_jsonl, write_jsonl

LISTED = [{"a": DAM, "b": DAM_AGAIN, "label": 1}, {"a": DAM, "b": VOTE, "label": 0}]


@pytest.fixture(autouse=True)
def _one_encoder(pipeline, monkeypatch):
    monkeypatch.setattr(pairs, "load_reader", lambda *_: pipeline.analyser.reader)


def evaluate(file, folder=None):
    return pairs.evaluate_pairs([file], DEFAULT_ENCODER, "cpu", folder)


def test_a_graph_trained_on_a_users_labels_judges_other_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(variants, "HANDFULS", 2)
    monkeypatch.setattr(recipe, "MIN_STEPS", 20)
    stream = write_jsonl(
        tmp_path / "stream.jsonl", sorted(read_jsonl(SAMPLE), key=lambda row: row["event"])[:24]
    )
    listed = write_jsonl(tmp_path / "listed.jsonl", LISTED)
    notes = []
    assert pairs.train_cig([stream], DEFAULT_ENCODER, "cpu", tmp_path, notes.append).exists()
    assert "hard pairs" in notes[0]
    scores = evaluate(listed, tmp_path)
    assert (scores["pairs"], scores["same"], scores["f1"]) == (2, 1, 1)


def test_undated_articles_are_paired_with_their_neighbours(tmp_path):
    rows = [
        row | {"event": event, "published_at": None} for row, event in ((DAM, 1), (DAM_AGAIN, 1), (VOTE, 2))
    ]
    scores = evaluate(write_jsonl(tmp_path / "articles.jsonl", rows))
    assert (scores["pairs"], scores["same"], scores["accuracy"]) == (3, 1, 1)


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([{"a": DAM, "b": VOTE, "label": "maybe"}], ":1: its label"),
        ([*LISTED, {"a": DAM, "b": {}, "label": 1}], ":3: it has no title and no text"),
        ([{"a": DAM, "label": 1}], ":1: an article is a JSON object"),
        ([*LISTED, DAM], ":3: it is not of the form"),
        ([DAM | {"story": "dam"}], "no pairs"),
    ],
)
def test_bad_records_are_refused_with_the_cause(tmp_path, records, cause):
    with pytest.raises(ModelError, match=cause):
        evaluate(write_jsonl(tmp_path / "bad.jsonl", records))
