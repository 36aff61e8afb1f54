import gzip
from contextlib import closing
from datetime import timedelta

import pytest

from storyforest.domain.errors import BadArticle, StoryForestError
from storyforest.engine.spool import Spool
from storyforest.intake.files import read_lines
from storyforest.intake.source import MAX_RECORD
from storyforest.intake.validation import receive
from tests.news import NOW


def test_lines_keep_their_numbers_past_blank_and_oversized_ones(tmp_path):
    path = tmp_path / "news.jsonl.GZ"
    path.write_bytes(gzip.compress(b"one\n\r\n" + b"x" * 2 * MAX_RECORD + b"\nfour"))
    (one, three, four) = read_lines([path])
    assert (one, four) == ((f"{path}:1", b"one\n"), (f"{path}:4", b"four"))
    assert three[0] == f"{path}:3" and isinstance(three[1], BadArticle)


def test_a_missing_or_cut_file_is_named(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"line\n" * 1000)[:-10])
    for name in ("cut.gz", "missing.jsonl"):
        with pytest.raises(StoryForestError, match=f"{name} cannot be read"):
            list(read_lines([tmp_path / name]))


def test_the_spool_sorts_each_forest_by_time_and_keeps_the_winning_version():
    rows = [
        {"id": "b", "title": "first version", "published_at": "2024-01-03"},
        {"id": "c", "title": "c", "published_at": "2024-01-01"},
        {"id": "b", "title": "second version", "published_at": "2024-01-02"},
        {"id": "a", "title": "a", "published_at": "2024-01-02"},
        {"id": "a", "title": "elsewhere", "forest": "other"},
    ]
    articles = (receive(row, "default", NOW + timedelta(seconds=n)) for n, row in enumerate(rows))
    with closing(Spool(articles)) as spool:
        titles = [[each.article.title for each in batch] for batch in spool.batches("default", 2)]
        assert titles == [["c", "a"], ["second version"]]
        assert (spool.forests(), spool.added, spool.repeats) == (["default", "other"], 5, 1)
