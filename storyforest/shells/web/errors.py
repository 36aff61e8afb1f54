"""From what went wrong to a status and a message."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from storyforest.domain.corrections import IN_PLAIN_WORDS
from storyforest.domain.errors import (
    BadArticle,
    BadCorrection,
    ModelMismatch,
    NotFound,
    NotSaved,
    StoryForestError,
)
from storyforest.shells.web import pages
from storyforest.store.contract import ChangesExpired, StoreFull
from storyforest.views.filters import BadQuery

_STATUSES = {
    NotFound: 404,
    BadCorrection: 409,
    ModelMismatch: 409,
    NotSaved: 409,
    ChangesExpired: 410,
    BadArticle: 422,
    BadQuery: 422,
    StoreFull: 507,
}
_FOR_PROGRAMS = ("/v1", "/metrics", "/healthz", "/readyz", "/openapi.json")

log = logging.getLogger("storyforest")


class Error(BaseModel):
    detail: str


def install(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, StoryForestError):
        app.add_exception_handler(kind, error_response)


def is_for_programs(path: str) -> bool:
    """All other paths are pages."""
    return path.startswith(_FOR_PROGRAMS)


def error_response(request: Request, error: Exception) -> Response:
    """The answer for an error: JSON on the API's paths, and a page on the others."""
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
        headers.update(error.headers or {})
    elif isinstance(error, RequestValidationError):
        status, message = 422, "; ".join(map(_problem, error.errors()[:3]))
    else:
        # Whatever else has a name is the store's, Kafka's or the encoder's fault.
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503)
        message = str(error)
        if status > 500:
            log.warning("%s", message)
            headers["Retry-After"] = "5"
    message = message.encode(errors="backslashreplace").decode()
    if is_for_programs(request.scope["path"]):
        response: Response = JSONResponse({"detail": message}, status)
    else:
        response = pages.error(request, status, message)
    response.headers.update(headers)
    return response


def _problem(problem: dict[str, str]) -> str:
    if problem["type"] == IN_PLAIN_WORDS:
        return problem["msg"]
    place = problem["loc"][1:2] if problem["loc"][0] == "query" else problem["loc"][1:]  # Not which repeat.
    where = ".".join(map(str, place or problem["loc"]))
    return f"{where}: {problem['msg'].removeprefix('Value error, ')}"
