"""Health and metrics."""

from time import perf_counter

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from storyforest.shells.web.dependencies import ServerMonitor, TokenGrant

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz")
def readyz(request: Request, monitor: ServerMonitor) -> dict[str, str]:
    """The store answers and, if this server does the processing, its models are loaded and can run."""
    request.app.state.store_watch.look()
    if problem := monitor.problem:
        raise HTTPException(503, problem)
    return {"status": "ok"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(monitor: ServerMonitor, grant: TokenGrant) -> Response:
    """For Prometheus. A token that names its forests gets the series of those forests alone."""
    return Response(monitor.exposition(grant.readable), media_type=CONTENT_TYPE_LATEST)


class Timer:
    """Times each request to the start of its answer, so that a stream counts like any other."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "storyforest_http_seconds", "The time to answer.", ("route", "status"), registry=registry
        )
        self._seconds.labels("/v1/articles", 507)  # An alert must see the first refusal of a full store.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = perf_counter()

        def observe(status: int) -> None:
            route = getattr(scope.get("route"), "path", "other")
            self._seconds.labels(route, status).observe(perf_counter() - start)

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                observe(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, timed)
        except Exception:
            observe(500)
            raise
