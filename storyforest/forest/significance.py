"""How much each event matters to its story. It is worked out from the nodes alone, and never stored."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from math import sqrt
from statistics import median
from struct import pack, unpack
from zlib import crc32

from storyforest.domain.records import DAY, Event, Node
from storyforest.forest.coverage import independent_coverage
from storyforest.forest.headlines import flaws_of

FURTHER_REPORT = 0.25  # What a publisher's second report is worth, against its first.
REMEMBERED = 8  # A keyword is new again when so many events have passed without it.
REPETITION = 0.25  # What an event with no new keyword is worth, against a wholly new one.
STRAY = 0.4  # Likewise for one that shares no keyword with the rest of its story.
GENERATION = 0.25  # What a development is worth to an event, for each step between them.
LATEST_MATTERS = 0.5  # Of the weight of the weightiest recent event.
FADINGS = 8  # How often an event's weight halves in the span of its story, but at most once a day.
LONG = 2 * REMEMBERED  # Events. A longer story is read by its turning points, which should span its life.
LAST_WORD = 2.0  # The factor for a long story's latest event, from which nothing has had time to grow.


def describe_node(node: Node, event: Event) -> None:
    """Copy into a node the little of its event that ranking and naming need."""
    headline = event.title.casefold()
    own = [term for term, label in event.keywords.items() if label.casefold() in headline]
    terms = [*own, *(term for term in event.keywords if term not in own)]
    node.publishers, node.originals = independent_coverage(event)
    node.terms = pack(f"<{len(terms)}H", *map(mark_of, terms))
    node.headline_terms, node.flaws = len(own), flaws_of(event.title)


def mark_of(term: str) -> int:
    """A two-byte hash of a keyword, which is enough to tell apart those of one story."""
    return crc32(term.encode()) & 0xFFFF


def terms_of(node: Node) -> tuple[int, ...]:
    """The marks of an event's keywords, those in its headline first."""
    return unpack(f"<{len(node.terms) // 2}H", node.terms)


def reach_of(node: Node) -> float:
    """How widely an event was reported: 1 for one report, and about the square root of its publishers.

    A publisher's further reports count a little, so that the events of a single wire differ too.
    """
    return sqrt(max(node.publishers + FURTHER_REPORT * (node.originals - node.publishers), 1))


def weights_of(nodes: Sequence[Node]) -> list[float]:
    """Each event's reach, less if it is a stray: one whose keywords few of the others have."""
    terms = list(map(terms_of, nodes))
    holders = Counter(chain.from_iterable(terms))
    shared = [sum(map(holders.__getitem__, own)) - len(own) for own in terms]
    enough = median(shared) / 2
    return [
        reach_of(node) * (STRAY + (1 - STRAY) * count / enough if count < enough else 1)
        for node, count in zip(nodes, shared, strict=True)
    ]


def latest_node(nodes: Sequence[Node]) -> Node:
    """The event to show as a story's latest: the last that is not minor beside the other recent ones."""
    last = nodes[-1].start
    half_life = max((last - nodes[0].start) / FADINGS, DAY)
    weights = weights_of(nodes)
    weightiest = max(
        weight * 2 ** ((node.start - last) / half_life) for node, weight in zip(nodes, weights, strict=True)
    )
    return next(
        node
        for node, weight in zip(reversed(nodes), reversed(weights), strict=True)
        if weight >= LATEST_MATTERS * weightiest
    )


def significances_of(nodes: Sequence[Node]) -> dict[str, float]:
    """By event id: its weight and its novelty, and more for what grew from it. The nodes are a story's."""
    own = [
        weight * (REPETITION + (1 - REPETITION) * novelty)
        for weight, novelty in zip(weights_of(nodes), _novelties(nodes), strict=True)
    ]
    grown: defaultdict[str | None, float] = defaultdict(float)
    for node, worth in zip(reversed(nodes), reversed(own), strict=True):  # Children before their parents.
        grown[node.parent] += GENERATION * (worth + grown[node.event])
    latest = latest_node(nodes) if len(nodes) > LONG else None
    # The product keeps a slight event from ranking high only because it came just before a great one.
    return {
        node.event: round(
            (worth + sqrt(worth * grown[node.event]) / 2) * (LAST_WORD if node is latest else 1), 3
        )
        for node, worth in zip(nodes, own, strict=True)
    }


def _novelties(nodes: Sequence[Node]) -> list[float]:
    """The share of each event's keywords that the events before it did not have."""
    forgotten_at: dict[int, int] = {}
    novelties = []
    for row, terms in enumerate(map(terms_of, nodes)):
        new = [term for term in terms if forgotten_at.get(term, -1) < row]
        novelties.append(len(new) / len(terms) if terms else 1.0)
        forgotten_at.update(dict.fromkeys(terms, row + REMEMBERED))
    if len(nodes) > LONG:  # The events just after the first look new only because little came before them.
        usual = median(novelties[REMEMBERED:])
        for row in range(1, REMEMBERED):
            novelties[row] *= usual + (1 - usual) * row / REMEMBERED
    return novelties
