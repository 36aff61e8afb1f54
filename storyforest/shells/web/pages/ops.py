"""The operations page, of the whole system or of one forest, and the page of a rejected article."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from fastapi import Request, Response

from storyforest.domain.errors import NotFound, StoreError
from storyforest.engine import rejections
from storyforest.engine.rejections import Kept
from storyforest.shells.monitoring import Overview
from storyforest.shells.monitoring.reasons import MAX_KINDS, OTHER_KINDS, kind_of
from storyforest.shells.monitoring.reports import MAX_REJECTIONS, Stage
from storyforest.shells.web.dependencies import (
    AnyForestStore,
    ServerMonitor,
    TokenGrant,
    asked_forest,
    check_forest,
)
from storyforest.shells.web.pages.commands import kafka_option, store_options
from storyforest.shells.web.pages.visit import Visit

MAX_ABSENCES = 10


@dataclass
class Reason:
    """A row of the totals."""

    kind: str
    lately: int  # In the last hour.
    kept: int  # In the store.


@dataclass
class Listed:
    """A rejected article: one that is kept in the store, or one that a worker has reported."""

    time: datetime
    stage: Stage
    place: str
    reason: str
    excerpt: str
    kept: Kept | None = None


def ops(request: Request, store: AnyForestStore, monitor: ServerMonitor, grant: TokenGrant) -> Response:
    """It opens also when the store is away, and then does not ask it."""
    is_operator = grant.readable is None  # The system's figures tell of every forest.
    is_whole = is_operator and not asked_forest(request)
    settings = request.app.state.settings
    kept, forests = None, []
    if not monitor.is_waiting_for("store"):
        with suppress(StoreError):  # The overview says so.
            kept = rejections.kept_in(store, every_forest=is_whole)
            forests = list(filter(grant.may_read, store.forests()))
            if not (kept or is_whole):
                check_forest(request, store, grant)
    request.state.forest = "" if is_whole else store.forest  # For the links.
    seen = monitor.overview(store.forest)
    listed = _listed(seen, kept or [], is_whole, settings.pipeline.settings.keep_text)
    places = [] if is_whole else [rejections.place_of_forest(store.forest)]
    return Visit(request).render(
        "ops.html",
        ops=seen,
        absences=seen.absences[:MAX_ABSENCES],
        has_kafka=settings.kafka is not None,
        is_operator=is_operator,
        is_whole=is_whole,
        is_store_away=kept is None,
        current=store.forest,
        forests=forests,
        reasons=_reasons(seen, kept or [], None if is_whole else store.forest),
        listed=listed,
        caps=rejections,
        command=_command(request, *places),
    )


def rejected_article(request: Request, id: str, store: AnyForestStore, grant: TokenGrant) -> Response:
    if not (kept := rejections.find_kept(store, id)):
        raise NotFound(
            "This rejected article is no longer kept. It has been replayed, removed or has expired."
        )
    request.state.forest = store.forest
    original = rejections.original_of(store, kept)
    with suppress(ValueError, RecursionError):
        laid_out = json.dumps(json.loads(original), ensure_ascii=False, indent=2)
        if len(laid_out) < 2 * len(original) + 1000:  # Deep nesting would be mostly spaces.
            original = laid_out.encode(errors="backslashreplace").decode()
    command = _command(request, kept.place) if grant.readable is None else None
    return Visit(request).render("rejected.html", kept=kept, original=original, command=command)


def _command(request: Request, *places: str) -> str:
    settings = request.app.state.settings
    return " ".join(
        filter(None, ["storyforest rejected", *places, store_options(settings), kafka_option(settings)])
    )


def _reasons(seen: Overview, kept: list[Kept], forest: str | None) -> list[Reason]:
    """The commonest first. Without a forest, they are of all forests and of the workers."""
    lately = sum((counts for name, counts in seen.reasons.items() if forest in (None, name)), Counter[str]())
    stored = Counter(kind_of(each.reason) for each in kept)
    ranked = [kind for kind, _ in (lately | stored).most_common() if kind != OTHER_KINDS]
    rows = [Reason(it, lately[it], stored[it]) for it in ranked[:MAX_KINDS]]
    rest = [*ranked[MAX_KINDS:], OTHER_KINDS]
    others = Reason(OTHER_KINDS, sum(lately[it] for it in rest), sum(stored[it] for it in rest))
    return [*rows, others] if others.lately or others.kept else rows


def _listed(seen: Overview, kept: list[Kept], is_whole: bool, shows_text: bool) -> list[Listed]:
    listed = [Listed(it.time, "intake", it.origin, it.reason, it.excerpt, it) for it in kept[:MAX_REJECTIONS]]
    for it in seen.rejections if is_whole else ():
        listed.append(Listed(it.time, it.stage, it.place, it.reason, it.excerpt if shows_text else ""))
    return sorted(listed, key=lambda it: it.time, reverse=True)[:MAX_REJECTIONS]
