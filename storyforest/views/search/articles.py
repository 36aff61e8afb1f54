"""Finding and counting articles."""

import sys
from difflib import get_close_matches

import numpy as np

from storyforest.domain.publishers import host_of, is_address, site_of
from storyforest.store.contract import Store
from storyforest.store.indexes import Order
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.filters import META, BadQuery, Counting, Filters, Search
from storyforest.views.search.groups import Finder
from storyforest.views.search.matches import MAX_BUCKETS, Matches
from storyforest.views.search.meaning import Vector

SUGGESTIONS = 5
_SPARE_VALUES = 200  # Read beyond the limit, so that the last places go by name among those that tie.


def matching_articles(store: Store, filters: Filters, about: Vector | None = None) -> Matches:
    """The articles that meet the filters. An article meets `topic` and `min_sources` if its event does."""
    matches = Matches(store, "article", filters, about)
    if filters.topic or min(filters.min_sources, default=0) > 1:
        order: Order = "latest" if filters.since or filters.until else "size"
        matches.keep_in([card.id for card in Finder(store, "event", filters).first(order, "", sys.maxsize)])
    return matches


def article_ids(
    matches: Matches, search: Search, place: int | None, limit: int
) -> tuple[list[str], int | None]:
    """A page of ids, and the `place` at which the next page starts, or None if there is none."""
    if search.order == "relevance":
        end = (place or 0) + limit
        best = matches.best(end + 1)
        return matches.ids(best[place or 0 : end]), end if len(best) > end else None
    hits = matches.latest(limit + 1, place)
    return matches.ids([address for _, address in hits[:limit]]), hits[limit - 1][0] if hits[limit:] else None


def counts_of(matches: Matches, counting: Counting) -> list[schemas.Count]:
    """The matches counted by a key: times in their order, and other keys the commonest first."""
    if counting.by in ("day", "hour"):
        spans = matches.tally(counting.by, MAX_BUCKETS)
        if len(spans) >= MAX_BUCKETS:
            raise BadQuery(f"by: there are too many {counting.by}s to count. Narrow it with since and until.")
        shown = sorted(spans)[-(counting.limit or len(spans)) :]
        rows = list(zip(_time_keys(counting.by, shown), map(spans.__getitem__, shown), strict=True))
    else:
        limit = counting.limit or Counting.VALUES
        if counting.by == "source":
            tally = matches.publishers()
        elif counting.by.startswith(META):
            tally = matches.own_values(counting.by.removeprefix(META), limit)
        else:
            tally = matches.tally(counting.by, limit + _SPARE_VALUES)
        rows = _commonest_first(tally)[:limit]
    return [schemas.Count(key=key, articles=articles) for key, articles in rows]


def publishers_like(store: Store, name: str) -> list[schemas.Count]:
    """Other publishers whose names hold this one, or are held by it, or else are nearly it."""
    rules, asked = Tables(store).rules, (site_of(host_of(name)) if is_address(name) else name.casefold())
    counts = Matches(store, "article", Filters()).publishers()
    others = {label.casefold(): label for label in counts if rules.key_meant(label) != rules.key_meant(name)}
    like = [key for key in others if asked and (asked in key or f" {key} " in f" {asked} ")]
    labels = map(others.__getitem__, like or get_close_matches(asked, others, SUGGESTIONS, 0.75))
    rows = _commonest_first({label: counts[label] for label in labels})[:SUGGESTIONS]
    return [schemas.Count(key=key, articles=articles) for key, articles in rows]


def _time_keys(by: str, spans: list[int]) -> list[str]:
    """All at once, because a long forest has tens of thousands of hours."""
    if by == "day":
        return list(np.array(spans, "datetime64[D]").astype(str).tolist())
    return [f"{hour}:00:00Z" for hour in np.array(spans, "datetime64[h]").astype(str).tolist()]


def _commonest_first(tally: dict[str, int]) -> list[tuple[str, int]]:
    return sorted(tally.items(), key=lambda row: (-row[1], row[0]))
