"""Nothing here connects to anything but this file's own servers: other addresses meet a fake transport."""

import asyncio
import ssl

import httpx
import pytest
import trustme

from storyforest.shells.follow import public_hosts
from storyforest.shells.follow.http_client import Fetcher, Unreachable
from tests.intake.samples import NEWS, rss

PUBLIC = "93.184.216.34"
PRIVATE = """127.0.0.2 10.1.2.3 172.16.0.9 192.168.1.9 169.254.7.7 100.64.0.9 0.0.0.0 224.0.0.9
    ::1 :: fe80::9 fd00::9 fec0::9 ::ffff:10.1.2.3 64:ff9b::a01:203 2002:a01:203::"""


def resolving(monkeypatch, *answers):
    """Each look-up gets the next answer, and the last one for ever."""
    left = list(answers)

    async def resolve(host, port):
        return left.pop(0) if len(left) > 1 else left[0]

    monkeypatch.setattr(public_hosts, "resolve", resolve)


def fetch_from_a_fake(url, sent, redirect=None):
    def answer(request):
        sent.append(request)
        headers = {"Location": redirect} if redirect else {}
        return httpx.Response(302 if redirect else 200, headers=headers, stream=httpx.ByteStream(b"page"))

    return asyncio.run(Fetcher(20, transport=httpx.MockTransport(answer)).get(url))


def test_neither_a_link_nor_a_redirect_reaches_a_private_server(sites, desk):
    site, inner = sites(), sites()
    links = [f"{inner.url}/a", f"http://localhost:{inner.port}/b", f"{site.url}/own"]
    site.pages["/feed"] = rss([NEWS[0] | {"url": link} for link in links])
    site.pages["/moved"] = (302, {"Location": f"{inner.url}/feed"}, "")
    site.pages["/list"] = f'<opml><outline xmlUrl="{inner.url}/feed"/></opml>'
    counts = desk.follow(*(f"{site.url}/{path}" for path in ("feed", "moved", "list")), full_text=True)
    assert counts == {"read": 1, "delivered": 3, "failed": 2}
    assert not inner.requests and not site.asked_for("/own")
    assert "".join(desk.said).count("is a private address") == 5


@pytest.mark.parametrize(
    "address",
    PRIVATE.split(),
)
def test_a_name_with_any_private_address_is_refused(monkeypatch, address):
    resolving(monkeypatch, [PUBLIC, address])
    with pytest.raises(Unreachable, match="private"):
        fetch_from_a_fake("http://news.example/1", sent := [])
    assert not sent


def test_the_address_that_was_checked_is_the_one_that_is_asked(monkeypatch):
    resolving(monkeypatch, [PUBLIC], ["10.1.2.3"])
    with pytest.raises(Unreachable, match="private"):
        fetch_from_a_fake("https://news.example/1", sent := [], redirect="/2")
    assert [(request.url.host, request.headers["host"]) for request in sent] == [(PUBLIC, "news.example")]


@pytest.mark.parametrize("target", ["file:///news.txt", "ftp://news.example/1", "http://[", "//"])
def test_a_redirect_leads_only_to_the_web(monkeypatch, target):
    resolving(monkeypatch, [PUBLIC])
    with pytest.raises(Unreachable):
        fetch_from_a_fake("https://news.example/1", sent := [], redirect=target)
    assert all(request.url.scheme.startswith("http") and request.url.host == PUBLIC for request in sent)


def test_a_certificate_is_checked_against_the_name_and_not_the_pinned_address(sites, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("news.example").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    site = sites(tls)
    site.pages["/1"] = "page"
    resolving(monkeypatch, ["127.0.0.1"])
    monkeypatch.setattr(public_hosts, "is_public", lambda address: address.is_loopback)
    assert asyncio.run(Fetcher(20).get(f"https://news.example:{site.port}/1")).body == b"page"
    with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
        asyncio.run(Fetcher(20).get(f"https://other.example:{site.port}/1"))
