"""Following a forest's change log."""

from pydantic import Field

from storyforest.messages import Update
from storyforest.query import views
from storyforest.query.filters import Filters, Text
from storyforest.query.search import Finder
from storyforest.store.base import ChangesExpired, Store
from storyforest.store.indexes import path_of
from storyforest.store.ledger import Ledger

_MAX_READ = 2000  # Of the log, for one answer, however little of it the filters keep.


class Following(Filters):
    """The filters choose stories, as they are when the log is read."""

    story: Text = Field(default="", description="This story alone, and any that it merges with.")
    cursor: int | None = Field(
        default=None, ge=0, le=10**15, description="The last `seq` that has been seen."
    )


def read_changes(store: Store, following: Following, after: int, limit: int) -> views.Changes:
    last = store.head().seq
    if after > last:
        raise ChangesExpired(f"The log ends at change {last}, so this cursor is from another store.")
    kept: list[Update] = []
    end = min(last, after + _MAX_READ)
    while after < end and len(kept) < limit:
        updates = [Update.model_validate_json(change) for change in store.changes(after, limit)]
        kept += _chosen(store, following, updates)
        after = updates[-1].seq
    if len(kept) > limit:
        after = kept[limit - 1].seq
    return views.Changes(items=kept[:limit], next_cursor=str(after), more=after < last)


def _chosen(store: Store, following: Following, updates: list[Update]) -> list[Update]:
    if not (following.narrows or following.story):
        return updates
    ledger = Ledger(store)
    ledger.successors.find([update.story for update in updates])  # One read for all.
    stories = {ledger.resolve(update.story) for update in updates}
    if following.story:
        stories &= {ledger.resolve(following.story)}
    matching = {card.id for card in Finder(store, "story", following).among([path_of(id) for id in stories])}
    # A story that is gone cannot be tested, and a correction may have taken something from one that matches.
    return [
        update
        for update in updates
        if ledger.resolve(update.story) in matching or update.type in ("story_removed", "correction")
    ]
