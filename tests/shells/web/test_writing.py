import gzip
import json
from concurrent.futures import ThreadPoolExecutor

from storyforest.engine.engine import Engine
from storyforest.shells.web.access import MAX_BODY_BYTES
from storyforest.shells.web.routes.submissions import MAX_ARTICLES
from tests.invariants import check_forest
from tests.news import DAM, DAM_AGAIN, SAMPLE, VOTE, analyse, read_jsonl


def outcomes(answer):
    return [item["outcome"] for item in answer.json()["items"]]


def test_each_article_has_an_outcome_and_is_there_at_once(writing):
    odd = VOTE | {"id": "wire/2024?a=1#b", "published_at": "2999-01-01"}
    answer = writing.post("/v1/articles", json=[DAM_AGAIN, {"colour": "red"}, DAM, DAM, odd])
    assert answer.status_code == 200 and outcomes(answer) == ["new", "rejected", "new", "known", "new"]
    again, bad, dam, _, future = answer.json()["items"]
    assert again["event"] == dam["event"] and "no title" in bad["reason"] and "2999" in future["reason"]
    assert writing.get(f"/v1/events/{dam['event']}").json()["articles"] == ["dam", "dam-again"]
    assert writing.get("/v1/articles/wire/2024%3Fa=1%23b").json()["undated"]
    later = [
        DAM,
        DAM_AGAIN | {"title": "Three missing after Harrow dam collapse"},
        {"id": odd["id"], "withdrawn": True},
    ]
    assert outcomes(writing.post("/v1/articles", json=later)) == ["known", "updated", "withdrawn"]
    elsewhere = writing.store.forest + " too"
    assert outcomes(writing.post("/v1/articles?forest=", json=VOTE | {"forest": elsewhere})) == ["new"]
    assert writing.get("/v1/articles/vote", params={"forest": elsewhere}).status_code == 200
    check_forest(writing.store)


def test_a_request_takes_what_a_file_does(writing):
    lines = gzip.compress(f"{json.dumps(DAM)}\n{{oops\n{json.dumps(DAM_AGAIN)}\n".encode())
    assert outcomes(writing.post("/v1/articles", content=lines)) == ["new", "rejected", "new"]
    table = "Kopf;date\nOrlu elected mayor of Selwick;05/03/2024 08:00\n"
    dialect = {"map": "title=Kopf", "date_order": "dmy", "timezone": "+08:00"}
    answer = writing.post("/v1/articles", params=dialect, content=table, headers={"content-type": "text/csv"})
    (item,) = answer.json()["items"]
    assert writing.get(f"/v1/articles/{item['id']}").json()["published_at"] == "2024-03-05T00:00:00Z"
    assert "time zone" in writing.post("/v1/articles?timezone=Mars", json=DAM).json()["detail"]


def test_what_cannot_be_taken_is_refused_and_nothing_is_stored(writing):
    def in_chunks():
        yield from [b" " * (1 << 20)] * (MAX_BODY_BYTES // (1 << 20) + 1)

    for body, status, cause in (
        (b"", 422, "no body"),
        (b'{"title": ', 422, "JSON"),
        (b'{"colour": "red"}', 422, "colour"),
        (b" " * (MAX_BODY_BYTES + 1), 413, f"{MAX_BODY_BYTES:,} bytes"),
        (in_chunks(), 413, f"{MAX_BODY_BYTES:,} bytes"),
        (b'{"title": "Rain"}\n' * (MAX_ARTICLES + 1), 413, f"{MAX_ARTICLES:,} articles"),
    ):
        answer = writing.post("/v1/articles", content=body)
        assert answer.status_code == status and cause in answer.json()["detail"]
    assert writing.store.head().revision == 0


def test_match_says_where_and_stores_nothing(writing):
    (dam,) = writing.post("/v1/articles", json=DAM).json()["items"]
    writing.settle()
    head = writing.store.head()
    for article in (DAM_AGAIN, DAM):
        placing = writing.post("/v1/match", json=article).json()
        assert (placing["action"], placing["event"], placing["story"]) == (
            "merge",
            dam["event"],
            dam["story"],
        )
        assert placing["event_title"] == DAM["title"] and "Harrow" in placing["matches"][0]["shared_keywords"]
    assert writing.post("/v1/match", json=VOTE).json()["action"] == "start"
    assert writing.post("/v1/match", json={"id": "dam", "withdrawn": True}).status_code == 422
    assert writing.store.head() == head


def test_a_reprint_is_marked_and_gives_no_title(writing):
    copies = [DAM | {"id": n, "title": f"SHOCK: {DAM['title']}", "source": f"site {n}"} for n in (1, 2, 3)]
    writing.post("/v1/articles", json=DAM | {"published_at": "2024-03-05T07:00Z", "source": "wire"})
    writing.post("/v1/articles", json=copies)
    (event,) = writing.get("/v1/events").json()["items"]
    articles = writing.get(f"/v1/events/{event['id']}/articles").json()["items"]
    assert [article["duplicate_of"] for article in articles] == [None, "dam", "dam", "dam"]
    assert event["title"] == DAM["title"] and "SHOCK" not in event["keywords"]


def test_corrections_are_logged_and_retired_ids_redirect(writing):
    dam, vote = writing.post("/v1/articles", json=[DAM, VOTE]).json()["items"]

    def correct(key="", **correction):
        return writing.post("/v1/corrections", json=correction, headers={"Idempotency-Key": key})

    assert correct(action="move_event", event=dam["event"], parent=dam["event"]).status_code == 409
    assert correct(action="rename", id="story-9", title="x").status_code == 404
    refused = correct(action="split_event", event=dam["event"], articles=[])
    assert refused.status_code == 422
    assert refused.json()["detail"] == "Choose the articles that are to leave the event."
    made = correct(action="merge_events", event=vote["event"], other=dam["event"]).json()
    assert (made["event"], made["story"]) == (dam["event"], dam["story"])
    for path, name in (
        ("/v1/events/{}", "event"),
        ("/v1/stories/{}", "story"),
        ("/v1/stories/{}/feed.atom", "story"),
    ):
        answer = writing.get(path.format(vote[name]))
        assert (answer.status_code, answer.headers["cache-control"]) == (308, "no-store")
        assert answer.headers["location"] == f"{path.format(dam[name])}?{answer.url.query.decode()}"
    for _ in range(2):
        assert (
            correct("once", action="rename", id=vote["story"], title="Mongoose year").json()["id"] == "once"
        )
    (story,) = writing.get("/v1/stories", params={"q": "mongoose"}).json()["items"]
    assert story["title"] == "Mongoose year" and story["edited"]
    logged = [update["correction"] for update in writing.get("/v1/changes").json()["items"]]
    assert [each["action"] for each in logged if each] == ["merge_events", "rename"]
    undo = correct(action="undo", correction=made["id"]).json()
    assert writing.get(f"/v1/events/{vote['event']}").json()["story"] == vote["story"]
    assert correct(action="undo", correction=made["id"]).status_code == 409
    listed = writing.get("/v1/corrections", params={"story": dam["story"]}).json()["items"]
    assert [(each["id"], each["undone_by"]) for each in listed] == [
        (undo["id"], None),
        ("once", None),
        (made["id"], undo["id"]),
    ]
    assert writing.get("/v1/corrections", params={"cursor": "x"}).status_code == 422
    check_forest(writing.store)


def test_many_writers_at_once_lose_nothing(writing):
    rows = read_jsonl(SAMPLE)[:12] * 2
    with ThreadPoolExecutor(len(rows)) as pool:
        answers = list(pool.map(lambda row: writing.post("/v1/articles", json=row), rows))
    for row, first, second in zip(rows, answers[:12], answers[12:], strict=False):
        assert sorted(outcomes(first) + outcomes(second)) == ["known", "new"]
        assert first.json()["items"][0]["id"] == row["id"]
    check_forest(writing.store)


def test_it_shares_the_store_with_another_writer_and_answers_during_its_turn(writing, pipeline):
    (dam,) = writing.post("/v1/articles", json=DAM).json()["items"]
    with writing.store.writing():
        assert len(writing.get("/v1/stories").json()["items"]) == 1
    Engine(writing.store, pipeline.models).apply(analyse(pipeline, [VOTE]))
    assert len(writing.get("/v1/stories").json()["items"]) == 2
    answer = writing.post("/v1/articles", json=[VOTE, DAM_AGAIN])
    assert outcomes(answer) == ["known", "new"] and answer.json()["items"][1]["event"] == dam["event"]
    check_forest(writing.store)
