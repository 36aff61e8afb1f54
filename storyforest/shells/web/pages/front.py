"""The front page."""

import shlex
from collections import defaultdict
from datetime import UTC, datetime, time
from pathlib import Path

from fastapi import Request
from fastapi.responses import HTMLResponse

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.shells.web.dependencies import ForestReader, PagedSearch, TokenGrant
from storyforest.shells.web.pages.visit import Visit
from storyforest.store.indexes import Order
from storyforest.views.filters import Counting, Filters, parse
from storyforest_models.category import CATEGORIES

HEADLINES: dict[Order, int] = {"trending": 12, "latest": 6, "size": 6}  # Until something is asked for.
TOPICS = 10
FORESTS = 20


def front(request: Request, reader: ForestReader, grant: TokenGrant) -> HTMLResponse:
    visit = Visit(request)
    seq = reader.store.head().seq  # Before the queries, so that no change falls between.
    asked = {name: value for name, value in visit.given.items() if name in PagedSearch.model_fields}
    filters = {name: visit.values(name) for name in asked if name in Filters.model_fields}
    for name, at in (("since", time.min), ("until", time(23, 59, 59))):
        if name in filters:
            filters[name] = [visit.in_zone(value, at) for value in filters[name]]
    search = parse(PagedSearch, **asked | filters)
    if filters or "sort" in asked or "cursor" in asked:
        searches = [search]
    else:
        searches = [parse(PagedSearch, sort=sort, limit=limit) for sort, limit in HEADLINES.items()]
    lists = {each.order: reader.find_stories(each) for each in searches}
    has_stories = bool(reader.find_stories(parse(PagedSearch, limit=1)).items)
    until = max(search.until, default=None)
    if until:  # A search finds stories as they are today.
        for sort, found in lists.items():
            as_they_stood = reader.summaries([story.id for story in found.items], until)
            lists[sort] = found.model_copy(update={"items": as_they_stood})
    topics = [] if filters.keys() - {"topic", "since", "until"} else reader.topics(until)
    return visit.render(
        "front.html",
        given=defaultdict(str, visit.given),
        values=visit.values,
        now=datetime.now(UTC),
        lists=lists,
        forests=[] if filters else list(filter(grant.may_read, reader.store.forests()))[:FORESTS],
        current=reader.store.forest,
        topics=[topic for rank, topic in enumerate(topics) if rank < TOPICS or topic.id in search.topic],
        categories=CATEGORIES,
        languages=[count.key for count in reader.counts(parse(Counting, by="lang"))],
        until=until,
        is_filtered=bool(filters),
        has_filters=bool(filters.keys() - {"q", "topic"}),
        commands=None if has_stories else _ways_in(visit, reader.store.forest),
        feed=visit.link("/v1/feed.atom", **filters),
        table=visit.link("/v1/stories.csv", sort=search.order, **filters),
        changes=visit.link("/v1/changes", cursor=seq),
    )


def _ways_in(visit: Visit, forest: str) -> dict[str, str]:
    """Commands that add articles. A server's address may hold a password, so none is shown."""
    settings = visit.request.app.state.settings
    if settings.kafka:
        command, target = "publish", "--kafka HOST:PORT"
    elif "://" in settings.store:
        command, target = "ingest", "--store redis://HOST:PORT"
    else:
        command, target = "ingest", f"--store {shlex.quote(str(Path(settings.store).absolute()))}"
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
