"""The guard on where a stranger's link may lead."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

# IPv6 addresses that stand for the IPv4 address in their last four bytes.
_WRAPPING = [ip_network(prefix) for prefix in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


class PrivateAddress(httpx.TransportError):
    """A link leads into a private network."""


class PublicOnly(httpx.AsyncBaseTransport):
    """Passes a request on only if all its host's addresses are public.

    The request goes to the very address that was checked, because a second look-up could give another.
    """

    def __init__(self, transport: httpx.AsyncBaseTransport) -> None:
        self._transport = transport

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url, host = request.url, request.url.raw_host.decode()
        addresses = await resolve(host, port_of(url))
        if not all(is_public(ip_address(address)) for address in addresses):
            raise PrivateAddress(
                f"{url.host} is a private address, where no link may lead without --allow-host"
            )
        failure: httpx.TransportError = httpx.ConnectError(f"{url.host} has no address")
        for address in addresses:
            pinned = httpx.Request(
                request.method,
                url.copy_with(host=address),
                headers=request.headers,
                extensions={**request.extensions, "sni_hostname": host},
            )
            try:
                return await self._transport.handle_async_request(pinned)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = error
        raise failure

    async def aclose(self) -> None:
        await self._transport.aclose()


def port_of(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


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
