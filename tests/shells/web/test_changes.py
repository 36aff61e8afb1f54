import json
from contextlib import contextmanager
from itertools import islice

from storyforest.engine.engine import Engine
from storyforest.views.changes import updates_of
from tests.news import DAM, DAM_AGAIN, VOTE, analyse


def all_changes(client, **params):
    updates, page = [], {"next_cursor": "", "more": True}
    while page["more"]:
        page = client.get("/v1/changes", params=params | {"cursor": page["next_cursor"]}).json()
        updates += page["items"]
    return updates


@contextmanager
def stream(client, headers=(), **params):
    headers = {"accept": "text/event-stream", **dict(headers)}
    with client.stream("GET", "/v1/changes", params=params, headers=headers) as answer:
        assert answer.headers["content-type"].startswith("text/event-stream")

        def updates():
            fields = {}
            for line in answer.iter_lines():
                if line:
                    name, _, fields[name] = line.partition(": ")
                elif "data" in fields:  # An empty line ends an event, and the last id stays in force.
                    update = json.loads(fields.pop("data"))
                    assert update["seq"] == int(fields["id"])
                    yield update

        yield updates()


def test_pages_of_changes_have_no_gap_and_take_the_filters(reading, served):
    log = [update.model_dump(mode="json") for update in updates_of(served[0], served[0].changes(0, 10**6))]
    assert all_changes(reading, limit=7) == log
    (story,) = reading.get("/v1/stories", params={"q": "Harrowmere"}).json()["items"]
    own = [update for update in log if update["story"] == story["id"]]
    assert all_changes(reading, limit=3, q="Harrowmere") == all_changes(reading, story=story["id"]) == own
    assert all_changes(reading, min_sources=1000) == []


def test_a_stream_starts_now_and_resumes_without_a_gap(writing, pipeline):
    writing.post("/v1/articles", json=DAM)
    writing.settle()
    before = writing.store.head().seq
    with stream(writing) as live, stream(writing, q="Harrow") as filtered:
        writing.post("/v1/articles", json=VOTE | {"title": "Orlu\u2028elected \x85 mayor"})
        first = next(live)
        another_process = Engine(writing.store, pipeline.models)
        another_process.apply(analyse(pipeline, [DAM_AGAIN]))
        assert first["seq"] == before + 1 and next(filtered)["articles"] == ["dam-again"]
    pipeline.enrich(another_process)
    writing.settle()
    missed = all_changes(writing)[first["seq"] :]
    with stream(writing, {"Last-Event-ID": str(first["seq"])}, cursor=0, limit=1) as resumed:
        assert list(islice(resumed, len(missed))) == missed


def test_a_cursor_that_the_log_no_longer_has_is_gone(writing):
    writing.post("/v1/articles", json=[DAM, VOTE])
    writing.settle()
    writing.store.trim(3)
    for accept in ("application/json", "text/event-stream"):
        for cursor in (1, 99):
            assert writing.get(f"/v1/changes?cursor={cursor}", headers={"accept": accept}).status_code == 410
    assert [update["seq"] for update in all_changes(writing)] == [3, 4, 5, 6]
    assert writing.get("/v1/changes?cursor=2").status_code == 200
