"""The page that compares several searches on one chart."""

from dataclasses import dataclass

from fastapi import Request, Response

from storyforest.shells.web.dependencies import ForestReader
from storyforest.shells.web.pages.charts import Bar, Timeline, timeline_of
from storyforest.shells.web.pages.search import filters_in, malformed_among, parsed
from storyforest.shells.web.pages.visit import Visit
from storyforest.views import schemas
from storyforest.views.filters import MAX_QUERY, Question
from storyforest.views.reader import Reader
from storyforest.views.schemas import Shares
from storyforest.views.shares import MAX_COMPARED, Contest, shares_of


@dataclass
class Chart:
    shares: Shares
    timeline: Timeline | None  # Of all the searches' sums. None if they find nothing.
    stacks: list[tuple[Bar, list[int]]]  # Each bar, with each search's articles in it.


def shares(request: Request, reader: ForestReader) -> Response:
    """Until it has two searches, it shows only its form."""
    visit = Visit(request)
    filters = filters_in(visit)
    compared = list(dict.fromkeys(filter(None, map(str.strip, visit.values("compare")))))
    malformed, chart = malformed_among(compared), None
    if len(compared) > 1 and not malformed:
        chart = _chart(reader, parsed(Contest, filters, compare=compared))
    return visit.render(
        "shares.html",
        422 if malformed else 200,
        compared=compared,
        fields=max(len(compared), min(len(compared) + 1, MAX_COMPARED), 2),
        longest_query=MAX_QUERY,
        malformed=malformed,
        chart=chart,
        filters=filters,
        values=visit.values,
        within=parsed(Question, filters).in_words("since", "until"),
        # Two values of `q` would mean "either", so a search's own query joins each of the filters'.
        alone={it: [f"({it}) ({common})" for common in filters.get("q", ())] or [it] for it in compared},
        given=visit.given,
    )


def _chart(reader: Reader, contest: Contest) -> Chart:
    """Up to two days are drawn by the hour."""
    found = shares_of(reader, contest)
    if not found.items:
        return Chart(found, None, [])
    timeline = timeline_of(_counts(found), "day", contest)
    if timeline.slots <= 2:
        found = shares_of(reader, contest.model_copy(update={"by": "hour"}))
        timeline = timeline_of(_counts(found), "hour", contest)
    stacks = {bar.slot: (bar, [0] * len(contest.compare)) for bar in timeline.bars}
    for item in found.items:
        stacks[timeline.slot_of(item.key)][1][contest.compare.index(item.search)] += item.articles
    return Chart(found, timeline, list(stacks.values()))


def _counts(found: Shares) -> list[schemas.Count]:
    return [schemas.Count(key=item.key, articles=item.articles) for item in found.items]
