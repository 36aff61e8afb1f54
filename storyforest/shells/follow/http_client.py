"""Fetching, with limits on time and size. `public_hosts` limits where a stranger's link may lead."""

import asyncio
import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from storyforest.domain.dates.parser import parse_date
from storyforest.domain.errors import StoryForestError
from storyforest.shells.follow.public_hosts import PrivateAddress, PublicOnly, port_of

MAX_BYTES = 20_000_000
MAX_REDIRECTS = 5
MAX_PAUSE_SECONDS = 6 * 3600
_HEADERS = {"User-Agent": "StoryForest (feed reader)", "Accept-Encoding": "gzip"}
_SECRET = re.compile(r"(?<=//)[^/]*@|(?i:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=)|(?<=auth=))[^&]+")


class Unreachable(StoryForestError):
    """A feed, a page or a destination has failed, and may work later."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Busy(Unreachable):
    """The server asks to be left alone for a while."""


class Refused(Unreachable):
    """Asking again soon would get the same answer."""


class Gone(Refused):
    """The server says that it will never have this again."""


@dataclass(frozen=True)
class Fetched:
    url: str  # After redirects.
    body: bytes | None  # None if it has not changed.
    content_type: str = ""
    validators: Mapping[str, str] | None = None  # The headers that make the next request conditional.


class Fetcher:
    """Fetches feeds and pages.

    `allowed` names the private hosts, as HOST or HOST:PORT, that links may lead to all the same.
    """

    def __init__(
        self, timeout: float, allowed: Collection[str] = (), transport: httpx.AsyncBaseTransport | None = None
    ) -> None:
        self._timeout = timeout
        self._allowed = {host.lower() for host in allowed}
        # No connection is kept: a pool would share one between the names that are pinned to one address.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        tls = httpx.create_ssl_context()
        client = partial(
            httpx.AsyncClient,
            headers=_HEADERS,
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),
            timeout=httpx.Timeout(None, connect=timeout / 2),
        )
        with naming_a_bad_proxy():
            self._trusting = client(verify=tls, limits=limits, transport=transport)
        direct = transport or httpx.AsyncHTTPTransport(tls, limits=limits)
        self._guarded = client(transport=PublicOnly(direct), trust_env=False)

    async def get(self, url: str, named: str = "", validators: Mapping[str, str] | None = None) -> Fetched:
        """Fetch an address. Raises Unreachable.

        `named` is the address that the user gave. Only its server may be a private one.
        """
        try:
            async with asyncio.timeout(self._timeout):
                return await self._follow(httpx.URL(url), httpx.URL(named), validators or {})
        except (TimeoutError, httpx.TimeoutException):
            raise Unreachable(f"no whole answer within {self._timeout:g} seconds") from None
        except (PrivateAddress, httpx.InvalidURL, OverflowError, ValueError) as error:
            raise Refused(str(error) or type(error).__name__) from None
        except (httpx.HTTPError, OSError, EOFError, zlib.error) as error:
            raise Unreachable(str(error) or type(error).__name__) from None

    async def close(self) -> None:
        await self._trusting.aclose()
        await self._guarded.aclose()

    async def _follow(self, url: httpx.URL, named: httpx.URL, validators: Mapping[str, str]) -> Fetched:
        """httpx makes each redirect's request. If it sent them too, it would read bodies of any size."""
        request = self._trusting.build_request("GET", url, headers=validators)
        for _ in range(MAX_REDIRECTS + 1):
            client = self._client_for(request.url, named)
            async with aclosing(await client.send(request, stream=True)) as response:
                if not response.next_request:
                    return await _fetched(response, is_conditional=bool(validators))
                request = response.next_request
        raise Refused(f"more than {MAX_REDIRECTS} redirects")

    def _client_for(self, url: httpx.URL, named: httpx.URL) -> httpx.AsyncClient:
        if url.scheme not in ("http", "https") or not url.host:
            raise Refused(f"{shown(str(url))[:200]} is not a web address")
        is_named = (url.host, url.port) == (named.host, named.port)
        is_allowed = self._allowed & {url.host, f"{url.host}:{port_of(url)}"}
        return self._trusting if is_named or is_allowed else self._guarded


@contextmanager
def naming_a_bad_proxy() -> Iterator[None]:
    """For making a client. httpx then reads the proxy variables, and its error may quote a password."""
    try:
        yield
    except (httpx.InvalidURL, ValueError):
        raise StoryForestError(
            "ALL_PROXY, HTTPS_PROXY, HTTP_PROXY or NO_PROXY cannot be used. "
            "A proxy's address starts with http://, https://, socks5:// or socks5h://."
        ) from None


def shown(url: str) -> str:
    """The address without its password or key, for messages."""
    return _SECRET.sub("…", url)


def retry_after(response: httpx.Response) -> float:
    """The seconds that the server asks us to wait, or 0."""
    written = response.headers.get("retry-after", "0")[:50]
    try:
        return (
            int(written) if written.isdecimal() else (parse_date(written) - datetime.now(UTC)).total_seconds()
        )
    except ValueError:
        return 0


def pause_after(failures: int, interval: float, asked_for: float) -> float:
    """Twice as long after each failure, or what the server asked for, up to a limit."""
    return max(interval, min(max(interval * 2.0 ** min(failures, 30), asked_for), MAX_PAUSE_SECONDS))


async def _fetched(response: httpx.Response, is_conditional: bool) -> Fetched:
    url, headers = str(response.url.copy_with(userinfo=b"")), response.headers
    if response.status_code == 304 and is_conditional:
        return Fetched(url, None)
    if not response.is_success:
        raise _failure(response)
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        _check_size(body)
    unpacked = await asyncio.to_thread(_unpacked, bytes(body), headers.get("content-encoding", "").lower())
    _check_size(unpacked)
    pairs = (("If-None-Match", "etag"), ("If-Modified-Since", "last-modified"))
    validators = {ask: headers[name] for ask, name in pairs if name in headers and headers[name].isascii()}
    return Fetched(url, unpacked, headers.get("content-type", ""), validators)


def _failure(response: httpx.Response) -> Unreachable:
    status, asked_for = response.status_code, retry_after(response)
    kind: type[Unreachable]
    if status == 429 or (status == 503 and asked_for > 0):
        kind = Busy
    elif status == 408 or response.is_server_error:
        kind = Unreachable
    else:
        kind = Gone if status == 410 else Refused
    return kind(f"HTTP {status} {response.reason_phrase}", asked_for)


def _unpacked(body: bytes, encoding: str) -> bytes:
    """Up to just past the limit. The decoder in httpx has none, and reads only the first member of a gzip."""
    if encoding == "deflate":
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MAX_BYTES + 1)
    if encoding not in ("gzip", "x-gzip"):
        return body
    unpacked = bytearray()
    with gzip.open(io.BytesIO(body)) as file:
        try:
            while chunk := file.read1(MAX_BYTES + 1 - len(unpacked)):
                unpacked += chunk
        except gzip.BadGzipFile as error:
            if not (unpacked and "Not a gzipped file" in str(error)):  # Some servers add a comment after it.
                raise
    return bytes(unpacked)


def _check_size(body: bytes | bytearray) -> None:
    if len(body) > MAX_BYTES:
        raise Refused(f"it is larger than the limit of {MAX_BYTES:,} bytes")
