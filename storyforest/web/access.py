"""Who may ask what. Every request passes here first."""

import base64
import hmac
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from storyforest.web.errors import error_response

MAX_BODY_BYTES = 16 << 20

_PROBES = ("/healthz", "/readyz")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    """Without tokens, whoever can reach the server may read and write."""

    read_tokens: Sequence[str] = field(default=(), repr=False)
    write_tokens: Sequence[str] = field(default=(), repr=False)
    hosts: Sequence[str] = ()  # Its names, besides localhost.
    is_local: bool = True

    def check(self, request: Request) -> None:
        path = request.scope["path"]
        if path in _PROBES:
            return
        _check_origin(request)
        if not (self.read_tokens or self.write_tokens):
            self._check_host(request.headers.get("host", ""))
            return
        token = _token(request)
        if _is_among(token, self.write_tokens):
            return
        if not _is_among(token, self.read_tokens):
            raise HTTPException(
                401,
                "This server needs a token: send `Authorization: Bearer TOKEN`, or give it as the password.",
                {"WWW-Authenticate": 'Basic realm="Story Forest: any name, and a token for the password"'},
            )
        if request.method not in ("GET", "HEAD") and path not in ("/v1/match", "/v1/compare"):
            raise HTTPException(403, "This token can only read. Writing needs a write token.")

    def _check_host(self, host: str) -> None:
        """A site can point its own name at this server. Its pages are then of the same origin."""
        name = host.lower()
        name = name[1:].partition("]")[0] if name.startswith("[") else name.partition(":")[0]
        with suppress(ValueError):
            ip_address(name)
            return
        is_neighbour = "." not in name and not self.is_local  # As containers name each other.
        if not (is_neighbour or name in ("localhost", *map(str.lower, self.hosts))):
            raise HTTPException(403, f"This server does not go by the name {name!r}. --allow-host adds one.")


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request, answer = Request(scope), self._app
        try:
            self._access.check(request)
            _check_size(int(request.headers.get("content-length", 0)))
        except HTTPException as refusal:
            answer = error_response(request, refusal)
        return await answer(scope, receive_within_limit, send_with_headers)


def _check_origin(request: Request) -> None:
    """Browsers say where a request comes from. Another site may link here, and do nothing else."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_link = request.method == "GET" and headers.get("sec-fetch-mode") == "navigate"
        is_own = is_link or site in ("same-origin", "none")
    else:
        is_own = "origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host")
    if not is_own:
        raise HTTPException(403, "Another site's page may not use this server.")


def _check_size(size: int) -> None:
    """The framework has such a limit too, but its answer does not name it."""
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"A request may take {MAX_BODY_BYTES:,} bytes. Send it in parts.")


def _token(request: Request) -> bytes:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            name, _, password = base64.b64decode(value).partition(b":")
            return password or name
    return value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


def _is_among(token: bytes, tokens: Sequence[str]) -> bool:
    return any(hmac.compare_digest(token, each.encode()) for each in tokens if each)
