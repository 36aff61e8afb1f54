import httpx
import pytest

from storyforest.shells.web import sessions
from storyforest.shells.web.access import Access
from tests.serving import serving

BROWSER = {"accept": "text/html"}


@pytest.fixture(scope="module")
def address(tmp_path_factory, fast):
    access = Access(["reader", "forests=oil,gas:both", "schlüssel"], ["writer"])
    with serving(tmp_path_factory.mktemp("signing") / "db", pipeline=fast, access=access) as address:
        yield address


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, timeout=60, verify=False) as client:
        yield client


def test_a_wrong_token_is_told_from_none_and_a_browser_is_not_asked_for_a_password(client, address):
    for path in ("/", "/v1/stories"):
        none, wrong = client.get(path), client.get(path, auth=("", "guess"))
        assert "mistyped" in wrong.text and "mistyped" not in none.text and none.status_code == 401
    for path, headers in (("/", BROWSER), ("/v1/changes", {"referer": f"{address}/"})):
        assert client.get(path, headers=headers).headers["www-authenticate"] == "Bearer"
    for path in ("/v1/feed.atom", "/metrics"):
        for headers in (BROWSER, {"referer": f"{address}{path}"}):
            assert client.get(path, headers=headers).headers["www-authenticate"].startswith("Basic")
    assert client.get("/static/style.css").is_success


@pytest.mark.parametrize(("token", "status"), [("reader", 403), ("schlüssel", 403), (" writer\n", 200)])
def test_a_session_has_its_token_s_rights_and_does_not_show_it(client, token, status):
    cookie = client.post("/sign-in", data={"token": token}).headers["set-cookie"]
    assert "HttpOnly" in cookie and token.strip() not in cookie
    assert client.get("/v1/stories").is_success and client.post("/v1/articles", json=[]).status_code == status
    for path in ("/v1/articles", "/sign-in", "/sign-out"):
        assert client.post(path, json=[], headers={"origin": "http://127.0.0.1:1"}).status_code == 403
    client.post("/sign-out")
    assert client.get("/v1/stories").status_code == 401


def test_no_proxy_may_keep_what_a_session_has_read(client):
    client.post("/sign-in", data={"token": "reader"})
    for path in ("/", "/v1/stories", "/v1/feed.atom"):
        assert client.get(path).raise_for_status().headers["cache-control"].startswith("private")


def test_a_session_ends_and_cannot_be_lengthened(client, monkeypatch):
    monkeypatch.setattr(sessions, "SESSION_DAYS", -1)
    name, value = (
        client.post("/sign-in", data={"token": "reader"}).headers["set-cookie"].split(";")[0].split("=")
    )
    for given in (value, f"9{value}", "", "9" * 5000):
        answer = client.get("/", headers={"cookie": f"{name}={given}"})
        assert answer.status_code == 401 and "Your sign-in has ended" in answer.text


def test_a_token_for_some_forests_is_led_to_them(client):
    answer = client.post("/sign-in", data={"token": "both"}, follow_redirects=True)
    assert answer.status_code == 403 and 'href="/?forest=gas"' in answer.text


@pytest.mark.parametrize(
    "then", ["//other.example", "/\\other.example", "/\t/other.example", "http://other.example"]
)
def test_signing_in_leads_to_no_other_site(client, then):
    assert client.post("/sign-in", params={"then": then}, data={"token": "reader"}).headers["location"] == "/"
