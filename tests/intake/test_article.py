import json
from datetime import timedelta
from random import Random

import pytest

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.errors import BadArticle
from storyforest.intake.validation import MAX_ARTICLE_BYTES
from tests.news import DAM, NOW, received


def test_other_fields_are_metadata_and_gold_labels_are_dropped():
    article = received(DAM | {"Desk": "world", "event": "e", "Story": "s", "metadata": {"a": 1}}).article
    assert article.metadata == {"Desk": "world", "a": 1}


def test_letter_case_and_empty_cells_do_not_matter():
    resaved = {f" {name.upper()}": value for name, value in DAM.items()} | {"url": "", "lang": None}
    raw = b"\xef\xbb\xbf" + json.dumps(resaved | {"source": float("nan")}).encode() + b"\r\n"
    assert received(raw) == received(DAM)


@pytest.mark.parametrize(("given", "id"), [(17, "17"), (0, "0"), ("a/b c", "a/b c")])
def test_ids_are_opaque(given, id):
    assert received({"id": given, "title": "t"}).id == id


def test_a_missing_id_comes_from_the_url_or_else_the_content():
    url = "https://courier.example/1"
    assert received({"title": "a", "url": url}).id == received({"title": "b", "url": url}).id
    assert received({"title": "a", "url": url}).id == received({"url": url, "withdrawn": True}).id
    assert received({"title": "a"}).id == received({"title": "a"}).id != received({"title": "b"}).id


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (b"{", "not JSON"),
        (b"[1]", "this is a list"),
        (b'{"title": "\xff"}', "not UTF-8"),
        (b'{"title": "a", "x": "\\ud83d"}', "not Unicode"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"title": "a", "x": ' + b"[" * 220 + b"]" * 220 + b"}", "nested too deeply"),
        ({"rubric": "a"}, "no title and no text; its other fields: rubric"),
        ({"title": [1]}, "title: Input should be a valid string"),
        ({"title": "a", "Title": "b"}, "given twice"),
        ({"title": "a", "published_at": "soon"}, "published_at: 'soon' is not a date"),
        ({"withdrawn": True}, "no title and no text"),
        ({"text": "a" * MAX_ARTICLE_BYTES}, "the limit is"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_article_is_refused_with_the_cause(given, cause):
    with pytest.raises(BadArticle, match=cause):
        received(given)


def test_the_time_of_receipt_dates_undated_and_future_articles():
    soon = NOW + timedelta(hours=14)
    assert received({"title": "a"}).time == NOW.timestamp()
    assert received({"title": "a", "published_at": "2099-01-01"}).time == NOW.timestamp()
    assert received({"title": "a", "published_at": soon}).time == soon.timestamp()


def test_any_json_is_refused_or_survives_storage():
    random = Random(0)
    names = [
        "id",
        "title",
        "text",
        "published_at",
        "updated_at",
        "withdrawn",
        "source",
        "url",
        "metadata",
        "x",
    ]
    values = [
        None,
        "",
        "a",
        "\0",
        "新闻",
        0,
        -1.5,
        10**30,
        True,
        [],
        {"name": 1},
        "0001-01-02",
        "http://[",
        1e400,
    ]
    accepted = 0
    for _ in range(2000):
        raw = json.dumps({name: random.choice(values) for name in random.sample(names, 4)}).encode()
        try:
            original = received(raw)
        except BadArticle:
            continue
        accepted += 1
        again = ReceivedArticle.model_validate_json(original.model_dump_json())
        assert (again.digest, again.time) == (original.digest, original.time)
        assert isinstance(again.article.masthead, str)
    assert accepted > 100
