"""What a query means, on invented news."""

from contextlib import closing, suppress
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from storyforest.domain.messages import Corrected
from storyforest.engine.engine import Engine
from storyforest.engine.stores import open_store
from storyforest.views.filters import BadQuery, Counting, Search, parse
from storyforest.views.query.syntax import literal
from storyforest.views.reader import Reader
from storyforest.views.search.meaning import vector_of
from tests.news import DAM, DAM_AGAIN, TALKS, VOTE, analyse, feed
from tests.scan import dead_keyword_links

DAY = {"published_at": "2024-03-06T08:00:00Z"}
TEXTS = {
    "es": "Las inundaciones en Cádiz dejan tres pueblos sin luz",
    "de": "Überschwemmungen zerstören Häuser an der Straße",
    "ru": "Землетрясение разрушило школы",
    "zh": "馳曜汽車宣布電池召回，涉及4,000辆Model轿车",
    "hi": "नेपाल में भूकंप के झटके",
    "ko": "포항에서 지진이 났다",
    "ja": "新しいワクチンを承認",
    "th": "ไฟไหม้โรงงานกลางดึก",
    "ar": "زِلْزال يقتل ١٢",
    "tr": "İzmir'de yangın",
}
NEWS = [
    DAM | {"source": "BBC News"},
    DAM_AGAIN | {"source": "Gazette", "published_at": "2024-03-07T10:00:00Z"},
    VOTE | {"source": "gazette"},
    TALKS,
    DAY | {"id": "us", "title": "U.S. bans <b>Acme's</b> drones", "text": "Sales &amp; repairs of them end."},
    DAY | {"id": "pronoun", "title": "Tell us what you think of the new ferry"},
    DAY | {"id": "apart", "title": "厂家更换电池，召回计划取消", "lang": "zh"},
    *(DAY | {"id": lang, "title": title, "lang": lang} for lang, title in TEXTS.items()),
]


@pytest.fixture(scope="module")
def reader(fast):
    """Each event is a story of its own, so that no result hangs on how the model groups them."""
    models = replace(fast.models, same_story=lambda features, *_: np.zeros(len(features)))
    with closing(open_store(":memory:", "default")) as store:
        feed(Engine(store, models), analyse(fast, NEWS))
        yield Reader(store)


def found(reader, query="", **filters):
    return [article.id for article in reader.find_articles(parse(Search, q=query, **filters)).items]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("floods Maro", "dam dam-again"),
        ('"dam gave way"', "dam"),
        ('"gave dam way"', ""),
        ("“Ines Maro” -dam", "talks"),
        ("Maro NOT (fails OR fishing)", "dam-again"),
        ("mayor OR cod AND Bergen", "talks vote"),
        ("electio*", "vote"),
        ('"rain Tuesday"~4', "dam"),
        ('"rain Tuesday"~3', ""),
        ("title:missing", "dam-again"),
        ("title:(dam -collapse)", "dam"),
        ("text:fails", ""),
        ('Maro -source:"BBC News"', "dam-again talks"),
        ("the ferry from", "pronoun"),
        ("US", "us"),
        ("Acme U.S. sale", "us"),
        ("amp", ""),
        ("4000 2", "dam dam-again"),
        ("?!", ""),
        ("inundación cadiz", "es"),
        ("uberschwemmung haus strasse", "de"),
        ("школа", "ru"),
        ("电池召回", "zh"),
        ("電池 召回", "apart zh"),
        ('"汽车 召回"~4 models', "zh"),
        ('"汽车 召回"~3', ""),
        ("भूकंप", "hi"),
        ("지진", "ko"),
        ("ワクチン", "ja"),
        ("โรงงาน", "th"),
        ("زلزال 12", "ar"),
        ("izmir yangin", "tr"),
    ],
)
def test_a_query_finds(reader, query, ids):
    assert sorted(found(reader, query)) == ids.split()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('flood "dam burst', 'character 7, this quotation mark is never closed: flood ▸"dam burst'),
        ("(flood OR storm", "character 1, this bracket is never closed"),
        ("flood) dam", "character 6, this bracket closes nothing"),
        ("flood OR OR dam", "character 10, a word is missing"),
        ("flood AND", "character 10, a word is missing"),
        ("author:Maro", "character 1, there is no field author"),
        ("*flood", "character 1, * can only end a word"),
        ('"dam burst"~far', "character 13, ~ takes a number"),
        ('"a b"~5 ' * 41, "character 321, more than 40 pairs"),
        ("(" * 500, "nested"),
    ],
)
def test_a_malformed_query_is_told_where(query, message):
    with pytest.raises(BadQuery) as refusal:
        parse(Search, q=query)
    assert message in str(refusal.value)


def test_any_text_is_answered_or_refused_and_a_literal_is_never_refused(reader):
    random = Random(0)
    parts = [
        *'()"“*~-:.,|\\ \0\u0301²½ﷺ\u200d\xad&',
        " ",
        "OR",
        "NOT",
        "title:",
        "lang:",
        "dam",
        "电",
        "5",
        "ー",
        "ั",
    ]
    for _ in range(1500):
        text = "".join(random.choices(parts, k=random.randint(1, 6)))
        with suppress(BadQuery):
            found(reader, text, limit=1)
        found(reader, literal(text), entity=text, limit=1)


def test_one_article_meets_all_the_filters(reader):
    assert len(reader.stories("Harrow")) == 1
    assert reader.stories("villages", source="BBC News") and reader.stories("rescuers", source="Gazette")
    assert not reader.stories("villages", source="Gazette")
    assert not reader.stories("villages rescuers")
    assert not reader.stories("Harrow", since="2024-03-06", until="2024-03-06")
    with pytest.raises(BadQuery, match="is after until"):
        parse(Search, since="2024-03-07", until="2024-03-06")


def test_a_snippet_is_plain_text_that_shows_the_match(reader):
    def shown(query):
        (article,) = reader.find_articles(Search(q=query)).items
        return article.snippet, [article.snippet[start:end] for start, end in article.highlights]

    snippet, marked = shown('shelter "were missing"')
    assert snippet.startswith("…") and snippet[1:] in DAM["text"] and marked == ["shelters", "were missing"]
    assert shown("电池召回")[1] == ["電池召回"]
    assert shown("repair*") == ("Sales & repairs of them end.", ["repairs"])


def test_the_best_match_comes_first_and_pages_go_on(reader):
    assert found(reader, "Maro OR fishing", sort="relevance")[0] == "talks"
    assert reader.stories("Maro OR fishing", sort="relevance")[0].title == TALKS["title"]
    for find in (reader.find_articles, reader.find_events, reader.find_stories):
        for sort in ("latest", "relevance"):
            ids, cursor = [], ""
            while cursor is not None:
                page = find(Search(q="-mayor", sort=sort, cursor=cursor, limit=2))
                ids, cursor = ids + [item.id for item in page.items], page.next_cursor
            assert len(ids) > 4 and ids == [item.id for item in find(Search(q="-mayor", sort=sort)).items]


def test_counts_and_their_keys_narrow_a_search(reader):
    def counts(**given):
        return [(count.key, count.articles) for count in reader.counts(parse(Counting, **given))]

    assert counts(q="Maro") == [("2024-03-05", 2), ("2024-03-07", 1)]
    assert counts(q="Maro", by="hour", limit=1) == [("2024-03-07T10:00:00Z", 1)]
    assert counts(by="source") == [("Gazette", 2), ("BBC News", 1)]
    for by in ("source", "lang", "category", "entity", "place"):
        for key, articles in counts(by=by):
            assert len(found(reader, **{by: key})) >= articles, key


def test_a_publisher_that_finds_nothing_has_suggestions(reader):
    assert not found(reader, source="News")
    assert [count.key for count in reader.publishers_like("News")] == ["BBC News"]
    assert [count.key for count in reader.publishers_like("Gazete")] == ["Gazette"]


def test_every_keyword_finds_its_article(reader, store, fast, fast_sample):
    feed(fast.engine(store), fast_sample)
    assert list(dead_keyword_links(store)) == list(dead_keyword_links(reader.store)) == []


def test_an_editors_name_finds_its_story_with_the_other_filters(store, fast):
    engine, reader = fast.engine(store), Reader(store)
    engine.apply(analyse(fast, NEWS[:3]))
    story = reader.stories("Harrow")[0].id
    engine.correct(
        Corrected(forest="default", id="1", body={"action": "rename", "id": story, "title": "Deluge"})
    )
    assert [it.id for it in reader.stories("deluge villages", source="BBC News")] == [story]
    assert not found(reader, "deluge")
    engine.correct(Corrected(forest="default", id="2", body={"action": "undo", "correction": "1"}))
    assert not reader.stories("deluge")


def test_an_english_question_finds_the_chinese_and_the_spanish_reports(store, pipeline):
    reports = [
        DAY
        | {
            "id": "es",
            "title": "Se rompe una presa e inunda tres pueblos",
            "text": "Miles de vecinos huyen.",
        },
        DAY | {"id": "zh", "title": "水库大坝决堤 洪水淹没三个村庄", "text": "数千名村民连夜转移。"},
    ]
    engine = pipeline.engine(store)
    reader = Reader(store, lambda text: vector_of(text, store, pipeline))
    question = "Which villages were flooded when the dam burst?"
    engine.apply(analyse(pipeline, [DAM, VOTE, TALKS]))
    assert found(reader, about=question) == ["dam"]
    engine.apply(analyse(pipeline, reports))
    assert sorted(found(reader, about=question)) == ["dam", "es", "zh"]
    assert found(reader, about=question, lang="zh") == ["zh"]
    assert reader.stories(about="who won the election for mayor")[0].title == VOTE["title"]
    engine.apply(analyse(pipeline, [{"id": "zh", "withdrawn": True}]))
    assert [it.key for it in reader.counts(Counting(about=question, by="lang"))] == ["en", "es"]
