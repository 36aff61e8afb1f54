"""What HTTP asks of every route, done once for them all: HEAD, and the scheme in front of a proxy."""

import re

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send

_FORWARDED_PROTO = re.compile(r'proto="?(\w+)', re.I)


class Normaliser:
    """The outermost middleware. The routes see HEAD as GET, and the server leaves out the body."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope = dict(scope)  # The server's own must go on saying HEAD.
            headers = MutableHeaders(scope=scope)
            if scope["method"] == "HEAD":
                scope["method"] = "GET"
                if "text/event-stream" in headers.get("accept", ""):
                    del headers["accept"]  # A stream would never end.
            # Anyone may say so, since it changes nothing but the links in their own answer.
            if _scheme_at_proxy(headers) == "https":
                scope["scheme"] = "https"
        await self._app(scope, receive, send)


def _scheme_at_proxy(headers: MutableHeaders) -> str:
    """Of a chain of proxies, the first is the one that the client spoke to."""
    standard = _FORWARDED_PROTO.search(headers.get("forwarded", ""))
    scheme = standard[1] if standard else headers.get("x-forwarded-proto", "").partition(",")[0]
    return scheme.strip().lower()
