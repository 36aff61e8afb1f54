"""Which new events can be filed together, because none of them could start the story of another."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from storyforest.domain.gist import FULL_WEIGHT
from storyforest.domain.records import Event

TERMS = 16
KIN = 0.03  # The cosine, over their heaviest terms alone, at which one event waits for another.
MAX_WAVES = 4  # An event of the last wave finds three of its kin filed, which is enough.


def waves_of(events: Sequence[Event], linked: Sequence[Iterable[str]]) -> list[list[int]]:
    """Their rows. `linked` has the ids of the events that each must wait for in any case."""
    waves: list[list[int]] = [[] for _ in range(MAX_WAVES)]
    wave_of: dict[str, int] = {}
    holders: defaultdict[int, list[tuple[str, int]]] = defaultdict(list)
    for row, (event, links) in enumerate(zip(events, linked, strict=True)):
        products: defaultdict[str, int] = defaultdict(int)
        for term, weight in event.gist.heaviest(TERMS).items():
            for id, theirs in holders[term]:
                products[id] += weight * theirs
            holders[term].append((event.id, weight))
        kin = [*(id for id, product in products.items() if product >= KIN * FULL_WEIGHT**2), *links]
        wave_of[event.id] = min(max((wave_of.get(id, -1) for id in kin), default=-1) + 1, MAX_WAVES - 1)
        waves[wave_of[event.id]].append(row)
    return [wave for wave in waves if wave]
