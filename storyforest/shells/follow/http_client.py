"""HTTP with limits on time and size, and on where a stranger's link may lead."""

import asyncio
import re
import socket
import zlib
from collections.abc import Collection, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from datetime import UTC, datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from storyforest.domain.dates.parser import parse_date
from storyforest.domain.errors import StoryForestError

MAX_BYTES = 20_000_000
MAX_REDIRECTS = 5
_HEADERS = {"User-Agent": "StoryForest (feed reader)", "Accept-Encoding": "gzip"}
_SECRET = re.compile(r"(?<=//)[^/]*@|(?i:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=)|(?<=auth=))[^&]+")
# IPv6 addresses that stand for the IPv4 address in their last four bytes.
_WRAPPING = [ip_network(prefix) for prefix in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


class Unreachable(StoryForestError):
    """A feed, a page or a destination has failed, and may work later."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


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
        self._trusting, self._pinning = (
            httpx.AsyncClient(
                headers=_HEADERS,
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),
                verify=tls,
                limits=limits,
                timeout=httpx.Timeout(None, connect=timeout / 2),
                transport=transport,
                trust_env=uses_proxies,
            )
            for uses_proxies in (True, False)
        )

    async def get(self, url: str, named: str = "", validators: Mapping[str, str] | None = None) -> Fetched:
        """Fetch an address. Raises Unreachable.

        `named` is the address that the user gave. Only its server may be a private one.
        """
        try:
            async with asyncio.timeout(self._timeout):
                return await self._follow(httpx.URL(url), httpx.URL(named), validators or {})
        except (TimeoutError, httpx.TimeoutException):
            raise Unreachable(f"no whole answer within {self._timeout:g} seconds") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, OverflowError, ValueError, zlib.error) as error:
            raise Unreachable(str(error) or type(error).__name__) from None

    async def close(self) -> None:
        await self._trusting.aclose()
        await self._pinning.aclose()

    async def _follow(self, url: httpx.URL, named: httpx.URL, validators: Mapping[str, str]) -> Fetched:
        for _ in range(MAX_REDIRECTS + 1):
            async with aclosing(await self._send(url, named, validators)) as response:
                if response.has_redirect_location:
                    url = url.join(response.headers["location"])
                    continue
                if response.status_code == 304 and validators:
                    return Fetched(str(url), None)
                if not response.is_success:
                    status = f"HTTP {response.status_code} {response.reason_phrase}"
                    raise Unreachable(status, retry_after(response))
                pairs = (("If-None-Match", "etag"), ("If-Modified-Since", "last-modified"))
                given = {ask: response.headers[name] for ask, name in pairs if name in response.headers}
                usable = {ask: value for ask, value in given.items() if value.isascii()}
                content_type = response.headers.get("content-type", "")
                return Fetched(str(url.copy_with(userinfo=b"")), await _body(response), content_type, usable)
        raise Unreachable(f"more than {MAX_REDIRECTS} redirects")

    async def _send(self, url: httpx.URL, named: httpx.URL, headers: Mapping[str, str]) -> httpx.Response:
        if url.scheme not in ("http", "https") or not url.host:
            raise Unreachable(f"{shown(str(url))[:200]} is not a web address")
        port = url.port or (443 if url.scheme == "https" else 80)
        if (url.host, url.port) == (named.host, named.port) or self._allowed & {
            url.host,
            f"{url.host}:{port}",
        }:
            return await self._trusting.send(
                self._trusting.build_request("GET", url, headers=headers), stream=True
            )
        host = url.raw_host.decode()
        addresses = await resolve(host, port)
        if not all(is_public(ip_address(address)) for address in addresses):
            raise Unreachable(f"{url.host} is a private address, where no link may lead without --allow-host")
        # The request goes to the very address that was checked: a second look-up could give another.
        failure: Exception = Unreachable(f"{url.host} has no address")
        for address in addresses:
            request = self._pinning.build_request(
                "GET",
                url.copy_with(host=address),
                headers={**headers, "Host": url.netloc.decode()},
                extensions={"sni_hostname": host},
            )
            try:
                return await self._pinning.send(request, stream=True)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = error
        raise failure


async def resolve(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if any(address in prefix for prefix in _WRAPPING):
            return is_public(IPv4Address(address.packed[-4:]))
        if address.sixtofour or address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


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


async def _body(response: httpx.Response) -> bytes:
    """Unpacked here, a little at a time: httpx would unpack each chunk whole, however large it grows."""
    is_packed = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += unpacker.decompress(chunk, MAX_BYTES + 1 - len(body)) if is_packed else chunk
        if max(len(body), response.num_bytes_downloaded) > MAX_BYTES:
            raise Unreachable(f"it is larger than the limit of {MAX_BYTES:,} bytes")
    return bytes(body)
