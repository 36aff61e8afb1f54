"""Signing in with a token, and out again. `sessions` has the cookie."""

from typing import Literal
from urllib.parse import parse_qs

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from storyforest.shells.web.pages.visit import Visit
from storyforest.shells.web.sessions import end_session, has_session, start_session

# Why the form is shown again. `ended` is a session whose token is no longer the server's.
Fault = Literal["wrong", "retyped", "ended"]

_MAX_FORM_BYTES = 64_000


def form_instead(request: Request) -> Response:
    """In place of a page that needs a token. It leads on to that page."""
    fault: Fault | None = None
    if "authorization" in request.headers:
        fault = "wrong"
    elif has_session(request):
        fault = "ended"
    query = request.scope["query_string"].decode("latin-1")
    path = request.scope["raw_path"].decode("latin-1")
    return _form(request, 401, fault, f"{path}?{query}" if query else path)


async def sign_in(request: Request) -> Response:
    then = _own_address(request.query_params.get("then", ""))
    access = request.app.state.settings.access
    if not access.has_tokens:
        return RedirectResponse(then, 303)
    if request.method != "POST":
        return _form(request, 200, None, then)
    token = parse_qs(await _form_body(request)).get("token", [""])[0].strip()
    if not access.accepts(token):
        return _form(request, 401, "wrong" if token.isascii() else "retyped", then)
    response = RedirectResponse(then, 303)
    start_session(request, response, token)
    return response


async def sign_out(request: Request) -> Response:
    response = RedirectResponse("/sign-in", 303)
    end_session(request, response)
    return response


def _form(request: Request, status: int, fault: Fault | None, then: str) -> Response:
    response = Visit(request).render("sign_in.html", status, fault=fault, then=then)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _own_address(address: str) -> str:
    """A link from elsewhere must not make this server send its user to another site."""
    is_own = address.startswith("/") and not address.startswith(("//", "/\\")) and address.isprintable()
    return address if is_own else "/"


async def _form_body(request: Request) -> str:
    """Anyone may send one, so it has a limit of its own."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            raise HTTPException(413, "That is too long for a token.")
    return body.decode(errors="replace")
