"""Who may ask what. Every request passes here first."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from storyforest.shells.web.errors import error_response, is_for_programs
from storyforest.shells.web.grants import Grant, grant_of, is_writing, parse_token
from storyforest.shells.web.sessions import has_session, token_of_session

MAX_BODY_BYTES = 16 << 20

_PROBES = ("/healthz", "/readyz")
_SIGNING = ("/sign-in", "/sign-out")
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
    """The server's tokens and host names. Without tokens, whoever can reach it may read and write."""

    read_tokens: Sequence[str] = field(default=(), repr=False)
    write_tokens: Sequence[str] = field(default=(), repr=False)
    hosts: Sequence[str] = ()  # Its names, besides localhost.
    is_local: bool = True

    def __post_init__(self) -> None:
        for setting in (*self.read_tokens, *self.write_tokens):
            parse_token(setting)  # A mistake must stop the server from starting.

    @property
    def has_tokens(self) -> bool:
        return bool(self.read_tokens or self.write_tokens)

    def accepts(self, token: str) -> bool:
        return grant_of(token.encode(), self.read_tokens, self.write_tokens) != Grant()

    def check(self, request: Request) -> Grant:
        """Refuse the request, or say which forests it may use."""
        if request.scope["path"] in _PROBES:
            return Grant()
        _check_origin(request)
        if not self.has_tokens:
            self._check_host(request.headers.get("host", ""))
            return Grant(readable=None, writable=None)
        if request.scope["path"] in _SIGNING or request.scope["path"].startswith("/static/"):
            return Grant()
        secrets = (parse_token(setting)[0] for setting in (*self.read_tokens, *self.write_tokens))
        token = _token(request) or token_of_session(request, filter(None, secrets)).encode()
        grant = grant_of(token, self.read_tokens, self.write_tokens)
        if grant == Grant():
            raise _unauthorised(request, is_wrong=bool(token) or has_session(request))
        if is_writing(request) and grant.writable == frozenset():
            raise HTTPException(403, "This token can only read. Writing needs a write token.")
        return grant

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
    """Middleware that checks each request against `Access`, limits its size, and adds security headers."""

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
                if has_session(request):  # A proxy may keep what was asked for with only a cookie.
                    headers.setdefault("Cache-Control", "private")
            await send(message)

        request, answer = Request(scope), self._app
        try:
            request.state.grant = self._access.check(request)
            _check_size(int(request.headers.get("content-length", 0)))
        except HTTPException as refusal:
            answer = error_response(request, refusal)
        return await answer(scope, receive_within_limit, send_with_headers)


def _unauthorised(request: Request, *, is_wrong: bool) -> HTTPException:
    """A feed reader is asked for a password. A browser would put a box of its own over the sign-in page."""
    headers = request.headers
    opens_a_page = "text/html" in headers.get("accept", "") and not is_for_programs(request.scope["path"])
    # Some feed readers give the feed's own address as the referrer.
    host, _, path = headers.get("referer", "").partition("://")[2].partition("/")
    is_from_own_page = host == headers.get("host") and not is_for_programs(f"/{path}")
    basic = 'Basic realm="Story Forest: any name, and a token for the password"'
    return HTTPException(
        401,
        "This token is not one of the server's. It may be mistyped, or may have been changed."
        if is_wrong
        else "This server needs a token: send `Authorization: Bearer TOKEN`, or give it as the password.",
        {"WWW-Authenticate": "Bearer" if opens_a_page or is_from_own_page else basic},
    )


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
