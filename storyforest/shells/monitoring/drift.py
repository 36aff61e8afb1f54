"""Signs that clustering has gone wrong: nothing joins, or one event takes everything."""

import json

from storyforest.shells.monitoring.reports import Drift
from storyforest.store.contract import Store
from storyforest.store.tables import Tables

RECENT_CHANGES = 1000


def measure_drift(store: Store, seq: int) -> Drift | None:
    """The sizes of the events in the end of the change log. It costs the same in a forest of any size."""
    changes = store.log(max(0, seq - RECENT_CHANGES), RECENT_CHANGES)
    ids = sorted({id for change in changes if (id := json.loads(change.body).get("event"))})
    events = [event for event in Tables(store).events.stored(ids) if event]
    if not events:
        return None
    largest = max(events, key=lambda event: event.articles)
    singles = sum(event.articles == 1 for event in events)
    return Drift(
        len(events), singles / len(events), largest.articles, largest.id, largest.story, largest.title
    )
