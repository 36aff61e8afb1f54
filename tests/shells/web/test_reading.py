import csv
import io

import feedparser
import pytest

from storyforest.views.reader import Reader
from tests.hostile import TITLES
from tests.serving import wait_for


def items(client, path, **params):
    return client.get(path, params=params).raise_for_status().json()["items"]


def test_stories_and_events_are_found_in_both_languages_and_by_each_filter(reading):
    dam = reading.get("/v1/articles/sample-001").json()
    story, event = (
        reading.get(f"/v1/{kind}/{dam[name]}").json()
        for kind, name in (("stories", "story"), ("events", "event"))
    )
    for path, found in (("/v1/stories", story), ("/v1/events", event)):
        everything = items(reading, path, limit=200)
        for filters in (
            {"q": "Harrowmere DAMS"},
            {"place": "Eldwick"},
            {"entity": "calder vale"},
            {"category": event["frame"]["media_topic"]},
            {"category": "flood"},
            {"source": "WWW.Courier.example"},
            {"lang": "en-GB"},
            {"since": "2025-03-04", "until": "2025-03-04"},
            {"min_sources": 3, "lang": "en", "q": ""},
        ):
            ids = [each["id"] for each in items(reading, path, limit=200, **filters)]
            assert found["id"] in ids and len(ids) < len(everything), filters
        topic = next(each["topic"] for each in everything if each["topic"])
        assert items(reading, path, topic=topic) == [each for each in everything if each["topic"] == topic]
        assert items(reading, path, q="云岚") == items(reading, path, q="雲嵐", lang="zh") != []
        assert items(reading, path, q="?!") == []


def test_articles_are_searched_and_counted_as_json_and_csv_and_feeds_agree(reading):
    def table(path, **params):
        return list(csv.DictReader(io.StringIO(reading.get(path, params=params).text[1:])))

    lawyer, recall = (
        items(reading, "/v1/articles", q='"Conrad Bexley"'),
        items(reading, "/v1/articles", q="电池召回"),
    )
    assert (len(lawyer), len(recall)) == (6, 4) and all("Bexley" in each["snippet"] for each in lawyer)
    assert [row["snippet"] for row in table("/v1/articles.csv", q="电池召回")] == [
        it["snippet"] for it in recall
    ]
    counts = items(reading, "/v1/counts", q="Bexley", by="lang")
    assert counts == [{"key": "en", "articles": 6}]
    assert table("/v1/counts.csv", q="Bexley", by="lang") == [{"key": "en", "articles": "6"}]
    feed = feedparser.parse(reading.get("/v1/feed.atom", params={"q": "Bexley"}).content)
    assert len(feed.entries) == len({each["event"] for each in lawyer})
    meant = items(reading, "/v1/articles", about="electric cars recalled over battery fires", limit=5)
    assert {each["story"] for each in meant} == {recall[0]["story"]} and "zh" in {
        each["lang"] for each in meant
    }


@pytest.mark.parametrize("sort", ["latest", "size", "trending"])
def test_pages_join_up_to_what_python_gives(reading, served, sort):
    found, cursor = [], ""
    while cursor is not None:
        page = reading.get("/v1/stories", params={"sort": sort, "limit": 3, "cursor": cursor}).json()
        found, cursor = found + page["items"], page["next_cursor"]
    assert found == [story.model_dump(mode="json") for story in Reader(served[0]).stories(sort=sort)]
    table = csv.DictReader(io.StringIO(reading.get("/v1/stories.csv", params={"sort": sort}).text[1:]))
    assert [row["id"] for row in table] == [story["id"] for story in found]


def test_a_tree_an_event_and_why_an_article_is_there(reading):
    article = reading.get("/v1/articles/sample-002").json()
    nearest = article["matches"][0]
    assert nearest["article"] == "sample-001" and nearest["score"] > 0.5 and nearest["shared_keywords"]
    tree = reading.get(f"/v1/stories/{article['story']}").json()
    event = reading.get(f"/v1/events/{article['event']}").json()
    assert tree["events"][0] == event and event["frame"]["dead"]["count"] >= 9
    assert sum(tree["volume"]) == tree["article_count"] and tree["source_count"] >= event["source_count"] > 1
    path = f"/v1/events/{event['id']}/articles"
    first = reading.get(path, params={"limit": 2}).json()
    rest = items(reading, path, cursor=first["next_cursor"])
    assert [each["id"] for each in first["items"] + rest] == event["articles"]
    cut = reading.get(f"/v1/stories/{tree['id']}", params={"until": "2025-03-10"}).json()
    assert [each["id"] for each in cut["events"]] == [
        each["id"] for each in tree["events"] if each["started_at"] < "2025-03-11"
    ]
    assert items(reading, "/v1/topics")[0]["keywords"]
    assert any(
        "Harrowmere" in topic["keywords"] for topic in items(reading, "/v1/topics", until="2025-03-05")
    )


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/v1/stories/story-999", 404, "has no story 'story-999'"),
        ("/v1/stories/story-999/export", 404, "has no story"),
        ("/v1/stories/story-1/export?what=articles&format=mermaid", 422, "cannot be exported as mermaid"),
        ("/v1/articles/a/b", 404, "has no article 'a/b'"),
        ("/v1/stories?limit=201", 422, "limit: Input should be less than or equal to 200"),
        ("/v1/stories?sort=best", 422, "'latest', 'size', 'trending' or 'relevance'"),
        ("/v1/articles?sort=size", 422, "by latest or by relevance"),
        ("/v1/articles?cursor=article.latest." + "9" * 19, 422, "cursor"),
        ("/v1/changes?q=(dam", 422, "q: at character 1, this bracket is never closed"),
        ("/v1/counts?since=2025-03-05&until=2025-03-01", 422, "is after until"),
        ("/v1/events?since=03/04/2025", 422, "since: "),
        ("/v1/events.csv?cursor=x", 422, "cursor"),
        ("/v1/stories?query=dam", 422, "no parameter 'query'"),
        ("/v1/stories?forest=" + "f" * 201, 422, "forest"),
    ],
)
def test_errors_name_their_cause(reading, path, status, cause):
    answer = reading.get(path)
    assert answer.status_code == status and cause in answer.json()["detail"]


@pytest.mark.parametrize(
    ("format", "start"),
    [
        ("csv", "\ufeffid,"),
        ("graphml", "<?xml"),
        ("mermaid", "flowchart"),
        ("html", "<!doctype"),
        ("jsonl", "{"),
    ],
)
def test_a_story_is_a_file_to_save(reading, format, start):
    answer = reading.get("/v1/stories/story-1/export", params={"format": format})
    assert answer.text.startswith(start) and "Harrowmere" in answer.text
    assert answer.headers["content-disposition"].startswith('attachment; filename="story-1.')


def test_feeds_of_a_story_and_of_a_search(reading):
    tree = reading.get("/v1/stories/story-1").json()
    feed = feedparser.parse(reading.get("/v1/stories/story-1/feed.atom").content)
    assert not feed.bozo and feed.version == "atom10" and feed.feed.title == tree["title"]
    assert {entry.title for entry in feed.entries} == {event["title"] for event in tree["events"]}
    assert reading.get(feed.entries[0].link, follow_redirects=True).status_code == 200
    feed = feedparser.parse(reading.get("/v1/feed.atom", params={"q": "云岚", "since": "2025-03-10"}).content)
    events = items(reading, "/v1/events", q="云岚", since="2025-03-10")
    assert [entry.title for entry in feed.entries] == [event["title"] for event in events] != []


def test_markup_stays_text_in_a_feed(writing):
    rows = [{"title": title, "published_at": f"20{n + 10}-01-01"} for n, title in enumerate(TITLES)]
    writing.post("/v1/articles", json=rows).raise_for_status()
    feed = feedparser.parse(writing.get("/v1/feed.atom").content, sanitize_html=False)
    assert not feed.bozo and len(feed.entries) == len(TITLES)
    assert {(entry.title_detail.type, entry.summary_detail.type) for entry in feed.entries} == {
        ("text/plain",) * 2
    }
    assert TITLES[1] in [entry.title for entry in feed.entries]


def test_health_and_metrics(reading):
    assert reading.get("/healthz").status_code == 200
    wait_for(lambda: reading.get("/readyz").status_code == 200)
    reading.get("/v1/stories/story-1")
    assert (
        'storyforest_http_seconds_count{route="/v1/stories/{id}",status="200"}'
        in reading.get("/metrics").text
    )


def test_a_tree_is_folded_by_a_limit_and_unfolds(reading):
    path = f"/v1/stories/{reading.get('/v1/articles/sample-001').json()['story']}"
    tree = reading.get(path, params={"limit": 1}).json()
    (top,) = tree["events"]
    assert top["folded"] and 1 + top["folded"] + tree["folded"] == tree["event_count"]
    assert len(reading.get(path, params={"under": top["id"]}).json()["events"]) == 1 + top["folded"]
    assert reading.get(f"{path}/export", params={"limit": 1}).json() == tree
    assert reading.get(path, params={"limit": 0}).status_code == 422
    assert reading.get(path, params={"under": "event-999999"}).status_code == 404


def test_entities_are_completed_and_each_has_its_own_address(reading):
    listed = items(reading, "/v1/entities", limit=100)
    assert any(not each["id"].isascii() for each in listed)
    for each in listed[:5] + listed[-5:]:
        whole = reading.get(f"/v1/entities/{each['id']}").raise_for_status().json()
        assert sum(day["articles"] for day in whole["timeline"]) == each["article_count"]
        assert each in items(reading, "/v1/entities", q=each["name"][:-1], limit=100)
    assert reading.get("/v1/entities/nobody-at-all").status_code == 404
    assert reading.get("/v1/entities", params={"limit": 0}).status_code == 422
