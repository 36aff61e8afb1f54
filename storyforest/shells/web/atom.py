"""Events as an Atom feed."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import urlencode
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from fastapi import Request, Response

from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views import formats, schemas

MEDIA_TYPE = "application/atom+xml"


def feed_of(request: Request, store: Store, title: str, events: Sequence[schemas.Event]) -> Response:
    """The answer of a feed's route.

    Its links are for the address that was asked. Its ids are not, or readers would show everything again
    whenever the server moved (RFC 4287, 4.2.6).
    """
    origin = Tables(store).state.origin

    def permanent_id(*name: object) -> str:
        return uuid5(NAMESPACE_URL, json.dumps(["storyforest", origin, store.forest, *name])).urn

    filters = sorted(pair for pair in request.query_params.multi_items() if pair[0] != "forest")
    updated = max((event.ended_at for event in events), default=datetime.now(UTC))
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, id=permanent_id(request.path_params, filters), title=title, updated=formats.timestamp(updated))
    _add(SubElement(feed, "author"), name="Story Forest")
    SubElement(feed, "link", rel="self", href=str(request.url))
    for event in events:
        page = f"{request.base_url}events/{event.id}?{urlencode({'forest': store.forest})}"
        counts = f"Articles: {event.article_count}. Publishers: {event.source_count}."
        entry = SubElement(feed, "entry")
        _add(entry, id=permanent_id(event.id), title=event.title)
        _add(entry, summary=f"{counts} {', '.join(event.keywords)}")
        _add(entry, published=formats.timestamp(event.started_at), updated=formats.timestamp(event.ended_at))
        SubElement(entry, "link", href=page)
        if event.frame.category:
            SubElement(entry, "category", term=event.frame.category)
    return Response(tostring(feed, "utf-8", xml_declaration=True), media_type=MEDIA_TYPE)


def _add(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = formats.printable(text)
