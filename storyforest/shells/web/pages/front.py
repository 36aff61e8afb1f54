"""The front page: the headlines, or what a search finds."""

import shlex
from collections import defaultdict
from datetime import datetime
from typing import Any

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.shells.web.dependencies import ForestReader, PagedSearch, TokenGrant
from storyforest.shells.web.pages.charts import charts_of
from storyforest.shells.web.pages.commands import kafka_option, store_options
from storyforest.shells.web.pages.search import (
    Display,
    filters_in,
    has_reversed_dates,
    malformed_among,
    publishers_meant,
    search_in,
)
from storyforest.shells.web.pages.visit import Visit
from storyforest.store.indexes import Order
from storyforest.views import schemas
from storyforest.views.filters import MAX_QUERY, Counting, parse
from storyforest.views.reader import Reader
from storyforest_models.category_names import CATEGORIES
from storyforest_models.subjects import MEDIA_TOPICS

HEADLINES: dict[Order, int] = {"trending": 12, "latest": 6, "size": 6}  # Until something is asked for.
TOPICS = 10


def front(request: Request, reader: ForestReader, grant: TokenGrant) -> Response:
    visit = Visit(request)
    if "meaning" in visit.given:  # The form has one box, and a tick for what its text is.
        about = " ".join(visit.values("q")) or None
        return RedirectResponse(visit.here(meaning=None, q=None, about=about, sort=None), 303)
    seq = reader.store.head().seq  # Before the queries, so that no change falls between.
    filters = filters_in(visit)
    display = parse(Display, **{name: visit.given.get(name) for name in Display.model_fields})
    malformed, is_reversed = malformed_among(filters.get("q", [])), has_reversed_dates(filters)
    form = {
        "given": defaultdict(str, visit.given),
        "values": visit.values,
        "filters": filters,
        "show": display.show,
        "longest_query": MAX_QUERY,
        "categories": [*CATEGORIES, *MEDIA_TOPICS.values()],
        "languages": [count.key for count in reader.counts(parse(Counting, by="lang"))],
        "malformed": malformed,
        "is_reversed": is_reversed,
    }
    if malformed or is_reversed:
        return visit.render("refused.html", 422, **form, entities={}, topics=[])

    search = search_in(visit, display)
    until = max(search.until, default=None)
    offers_topics = not filters.keys() - {"topic", "since", "until"}
    topics = reader.topics(until) if offers_topics or search.topic else []
    if filters or visit.given.keys() & {"sort", "cursor", "show"}:
        results = _results(reader, search, display, is_counted=bool(filters) or "show" in visit.given)
    else:
        headlines = {
            sort: reader.find_stories(parse(PagedSearch, sort=sort, limit=limit)).items
            for sort, limit in HEADLINES.items()
        }
        results = {"headlines": headlines, "entities": {}}
    has_stories = bool(reader.find_stories(parse(PagedSearch, limit=1)).items)
    return visit.render(
        "front.html",
        **form | results,
        forests=[] if filters else list(filter(grant.may_read, reader.store.forests())),
        current=reader.store.forest,
        offers_topics=offers_topics,
        topics=[topic for rank, topic in enumerate(topics) if rank < TOPICS or topic.id in search.topic],
        until=until,
        commands=None if has_stories else _ways_in(visit, reader.store.forest),
        changes=visit.link("/v1/changes", cursor=seq),
    )


def forests(request: Request, grant: TokenGrant) -> Response:
    """All the forests, for when they are too many for the switcher."""
    names = list(filter(grant.may_read, request.app.state.store.forests()))
    return Visit(request).render("forests.html", names=names)


def _results(reader: Reader, search: PagedSearch, display: Display, is_counted: bool) -> dict[str, Any]:
    found = _find(reader, search, display, max(search.until, default=None))
    charts = charts_of(reader, search, display.by) if is_counted else None
    counted_entities = [row.key for row in charts.breakdowns["entity"]] if charts else []
    return {
        "headlines": None,
        "found": found,
        "order": search.order,
        "charts": charts,
        "entities": reader.entities_named([*search.entity, *counted_entities]),
        "publishers": publishers_meant(reader, search.source, bool(found.items)),
    }


def _find(reader: Reader, search: PagedSearch, display: Display, until: datetime | None) -> schemas.Page[Any]:
    if display.show == "events":
        return reader.find_events(search)
    if display.show == "articles":
        articles = reader.find_articles(search)
        return articles.model_copy(update={"items": reader.titled(articles.items)})
    stories = reader.find_stories(search)
    if not until:
        return stories
    # A search finds stories as they are today, and the page shows them as they stood.
    matching = {story.id: story.matching_articles for story in stories.items}
    earlier = reader.summaries(list(matching), until)
    items = [story.model_copy(update={"matching_articles": matching[story.id]}) for story in earlier]
    return stories.model_copy(update={"items": items})


def _ways_in(visit: Visit, forest: str) -> dict[str, str]:
    """Commands that add articles."""
    settings = visit.request.app.state.settings
    command, target = (
        "publish" if settings.kafka else "ingest",
        kafka_option(settings) or store_options(settings),
    )
    if forest != DEFAULT_FOREST:
        target += f" --forest {shlex.quote(forest)}"
    url = shlex.quote(str(visit.request.base_url.replace(path="")) + visit.link("/v1/articles"))
    token = " -H 'Authorization: Bearer TOKEN'" if settings.access.write_tokens else ""
    return {
        "file": f"storyforest {command} news.jsonl {target}",
        "feed": f"storyforest follow https://news.example/rss {target}",
        "post": f"curl {url}{token} -H 'Content-Type: application/json' \\\n"
        """  -d '{"title": "Harrowmere dam bursts", "text": "The dam gave way before dawn."}'""",
    }
