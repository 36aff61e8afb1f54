"""The cookie that keeps a browser signed in.

It holds a date and a signature made with the token, and never the token itself. So any replica can check it,
and it ends when the token is changed.
"""

import hmac
import time
from collections.abc import Iterable

from starlette.requests import Request
from starlette.responses import Response

from storyforest.domain.records import DAY

SESSION_DAYS = 30


def start_session(request: Request, response: Response, token: str) -> None:
    ends = str(int(time.time()) + SESSION_DAYS * DAY)
    response.set_cookie(
        _cookie_name(request),
        f"{ends}.{_signature(token, ends)}",
        max_age=SESSION_DAYS * DAY,
        httponly=True,
        samesite="lax",
        secure=request.headers.get("origin", "").startswith("https:"),  # A proxy hides the scheme.
    )


def end_session(request: Request, response: Response) -> None:
    response.delete_cookie(_cookie_name(request))


def has_session(request: Request) -> bool:
    """Whether the browser has signed in, even if that no longer holds."""
    return _cookie_name(request) in request.cookies


def token_of_session(request: Request, tokens: Iterable[str]) -> str:
    """The one of these tokens that the browser has signed in with, or "" if there is none."""
    ends, _, signature = request.cookies.get(_cookie_name(request), "").partition(".")
    if not (ends.isascii() and ends.isdigit() and len(ends) < 20 and int(ends) > time.time()):
        return ""
    given = signature.encode(errors="replace")
    return next((it for it in tokens if hmac.compare_digest(given, _signature(it, ends).encode())), "")


def _signature(token: str, ends: str) -> str:
    return hmac.new(token.encode(), f"storyforest session {ends}".encode(), "sha256").hexdigest()


def _cookie_name(request: Request) -> str:
    """A host's ports share their cookies, and two servers there must not sign each other out."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"storyforest-session-{port}" if port.isascii() and port.isdigit() else "storyforest-session"
