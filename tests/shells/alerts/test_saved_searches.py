"""Saved searches, through the API, the library and a backup."""

from contextlib import contextmanager

import httpx
import pytest

import storyforest
from storyforest.shells.alerts import saved_searches
from storyforest.shells.alerts.settings import settings_in
from storyforest.shells.web.access import Access
from storyforest.store.forest_notes import notes_of
from tests.commands import command
from tests.news import DAM, TALKS, VOTE
from tests.receivers import SECRET
from tests.serving import serving, wait_for
from tests.stores import opened


@pytest.fixture
def server(empty, fast, receiver):
    """Starts a server with a destination for its own forest, and one for the forest "oil"."""
    destinations = [receiver.destination(), receiver.destination("oil room", format="slack", forests=["oil"])]

    @contextmanager
    def start(destinations=destinations, **settings):
        alerts = settings_in({"destination": destinations})
        with (
            serving(empty, pipeline=fast, alerts=alerts, **settings) as address,
            httpx.Client(base_url=address, timeout=60, verify=False) as client,  # No certificates to load.
        ):
            yield client

    return start


def test_a_search_takes_effect_at_once_in_every_server(server, receiver, empty):
    with server() as one, server() as other:
        answer = one.post("/v1/searches", json={"name": "Maro", "q": "Maro", "destination": "desk"})
        other.post("/v1/articles", json=[DAM, VOTE])
        wait_for(lambda: receiver.calls)
        assert answer.status_code == 201
        (saved,) = other.get("/v1/searches").json()["items"]
        assert (saved["id"], saved["filters"], saved["state"]) == (
            answer.json()["id"],
            {"q": ["Maro"]},
            "active",
        )
        assert "Maro (forest default): active" in command("webhooks", "--store", empty)

        assert other.delete(f"/v1/searches/{saved['id']}").status_code == 204
        assert one.get(f"/v1/searches/{saved['id']}").status_code == 404
        one.post("/v1/searches", json={"name": "cod", "q": "cod", "destination": "desk"})
        one.post("/v1/articles", json=TALKS)
        wait_for(lambda: len(receiver.calls) > 1)
        wait_for(lambda: saved["id"] not in one.get("/metrics").text)
    assert [body["search"] for body in receiver.bodies] == ["Maro", "cod"]
    with opened(empty) as store:
        assert not [key for key in store.notes("") if saved["id"] in key]


@pytest.mark.parametrize("empty", ["sqlite"], indirect=True)
def test_tokens_keep_to_their_forests_and_never_see_an_address(server, receiver):
    access = Access(read_tokens=["forests=oil:reader"], write_tokens=["forests=oil:writer", "operator"])
    reader, writer, operator = ({"Authorization": f"Bearer {it}"} for it in ("reader", "writer", "operator"))
    receiver.judge = lambda _: 503
    with server(access=access) as client:

        def save(headers, **fields):
            return client.post("/v1/searches", json={"name": "all"} | fields, headers=headers)

        theirs = save(operator, destination="desk").json()
        assert save(reader).status_code == 403
        assert "It has 'oil room'." in save(writer, destination="desk").json()["detail"]
        assert save(writer, url=receiver.url).status_code == 422
        own = save(writer, destination="oil room").json()
        assert client.delete(f"/v1/searches/{theirs['id']}", headers=writer).status_code == 404
        assert client.delete(f"/v1/searches/{own['id']}", headers=reader).status_code == 403
        client.post("/v1/articles", json=DAM, headers=writer)
        wait_for(lambda: client.get(f"/v1/searches/{own['id']}", headers=reader).json()["state"] == "failing")
        offered = client.get("/v1/destinations", headers=reader).json()["items"]
        assert offered == [{"name": "oil room", "format": "slack"}]
        for path in ("/v1/destinations", "/v1/searches", "/searches?q=dam", "/metrics"):
            for headers in (reader, operator):
                text = client.get(path, headers=headers).text
                assert SECRET not in text and f":{receiver.server_port}" not in text
    with server([receiver.destination()]) as client:
        assert client.get(f"/v1/searches/{own['id']}?forest=oil").json()["state"] == "unavailable"


@pytest.mark.parametrize("empty", ["sqlite"], indirect=True)
def test_a_search_that_cannot_be_saved_says_why(server, monkeypatch):
    monkeypatch.setattr(saved_searches, "MAX_SEARCHES", 2)
    with server() as client:
        for fields, status, cause in [
            ({"name": "a/b", "about": "floods"}, 201, "floods"),
            ({"name": "a/b"}, 409, "already"),
            ({"name": " "}, 422, "name"),
            ({"name": "b", "q": "(dam"}, 422, "character"),
            ({"name": "b", "on": ["broke"]}, 422, "needs a destination"),
            ({"name": "b", "on": [], "destination": "desk"}, 422, "at least one"),
            ({"name": "b", "about": "floods", "destination": "desk"}, 422, "by meaning"),
            ({"name": "b", "until": "2030-01-01"}, 201, "2030-01-01T23:59:59Z"),
            ({"name": "c"}, 409, "Remove one first"),
        ]:
            answer = client.post("/v1/searches", json=fields)
            assert answer.status_code == status and cause in answer.text, fields


@pytest.mark.parametrize("chosen", [(), ("--forest", "default")])
def test_a_backup_holds_them_and_a_restore_brings_them_back(empty, tmp_path, chosen):
    with storyforest.open(empty, profile="fast") as forest:
        forest.add(DAM)
        kept = forest.save_search("dams", "dam", destination="desk", steps=[3])
        with opened(empty) as store:
            notes = notes_of(store)
        command("backup", tmp_path / "backup.db", "--store", empty, *chosen)
        forest.remove_search(kept.id)
        forest.save_search("later", destination="desk")
    command("restore", tmp_path / "backup.db", "--store", empty, "--replace", *chosen)
    with storyforest.open(empty) as forest, opened(empty) as store:
        assert forest.saved_searches() == [kept] and notes_of(store) == notes
