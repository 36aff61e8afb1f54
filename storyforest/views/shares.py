"""Share of voice: several searches, counted side by side."""

from copy import copy
from typing import Self

from pydantic import Field, model_validator

from storyforest.views.filters import MAX_COUNTED, Counting, Either, Filters, Query
from storyforest.views.query.syntax import check_cost
from storyforest.views.reader import Reader
from storyforest.views.schemas import KeyedShare, Share, Shares
from storyforest_models.lazy import lazy_imports

with lazy_imports():  # They import Tantivy.
    from storyforest.views.search.articles import counts_of
    from storyforest.views.search.matches import Matches
    from storyforest.views.search.queries import any_of

MAX_COMPARED = 7  # As many as a chart has colours.


class Contest(Counting):
    """The searches to compare. The filters hold for them all."""

    compare: Either[Query] = Field(description=f"A query, as for `q`. Give it 2 to {MAX_COMPARED} times.")

    @model_validator(mode="after")
    def _check_compared(self) -> Self:
        if not 2 <= len(self.compare) == len(set(self.compare)) <= MAX_COMPARED:
            raise ValueError(f"compare: give 2 to {MAX_COMPARED} different queries")
        for query in self.compare:
            check_cost([query])
        return self


def shares_of(reader: Reader, contest: Contest) -> Shares:
    """The keys are those that a count of all the searches together has, in the same order."""
    within = reader.matching(contest)
    queries = [Matches(reader.store, "article", Filters(q=[it])).query for it in contest.compare]
    *searches, together = (copy(within) for _ in range(len(queries) + 1))
    for matches, query in zip([*searches, together], [*queries, any_of(queries)], strict=True):
        matches.narrow(query)
    is_time = contest.by in ("day", "hour")
    uncut = contest.model_copy(update={"limit": None if is_time else MAX_COUNTED})
    counts = [{it.key: it.articles for it in counts_of(matches, uncut)} for matches in searches]
    return Shares(
        totals=_shared(contest, [matches.some(1)[0] for matches in searches]),
        items=[
            KeyedShare(key=count.key, **dict(share))
            for count in counts_of(together, contest)
            for share in _shared(contest, [own.get(count.key, 0) for own in counts])
        ],
    )


def _shared(contest: Contest, articles: list[int]) -> list[Share]:
    return [
        Share(search=search, articles=own, share=round(own / (sum(articles) or 1), 4))
        for search, own in zip(contest.compare, articles, strict=True)
    ]
