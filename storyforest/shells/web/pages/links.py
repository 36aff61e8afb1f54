"""A story's facts as a small graph: its names on an ellipse, and a line for each pair that is linked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import cos, pi, sin

from storyforest.views import schemas

NAMES = 10
FACTS = 14
WIDTH, HEIGHT = 640, 280
_RADII = (190, 115)


@dataclass
class Name:
    text: str
    type: str
    x: int = 0
    y: int = 0


@dataclass
class Links:
    names: list[Name]
    lines: list[tuple[Name, Name, list[schemas.StoryFact]]]
    facts: list[schemas.StoryFact]


def links_of(facts: Sequence[schemas.StoryFact]) -> Links:
    """Of the leading facts, as many as fit."""
    names: dict[str, Name] = {}
    pairs: defaultdict[tuple[str, str], list[schemas.StoryFact]] = defaultdict(list)
    shown: list[schemas.StoryFact] = []
    for fact in facts:
        if len(shown) < FACTS and len(names.keys() | {fact.subject, fact.object}) <= NAMES:
            names.setdefault(fact.subject, Name(fact.subject, fact.subject_type))
            names.setdefault(fact.object, Name(fact.object, fact.object_type))
            pairs[min(fact.subject, fact.object), max(fact.subject, fact.object)].append(fact)
            shown.append(fact)
    # Depth first, so that linked names are neighbours and few lines cross.
    order: dict[str, Name] = {}
    waiting = list(reversed(names))
    while waiting:
        if (name := waiting.pop()) not in order:
            order[name] = names[name]
            waiting += [other for pair in reversed(pairs) if name in pair for other in pair]
    for place, each in enumerate(order.values()):
        angle = pi + 2 * pi * place / len(order)
        each.x, each.y = round(WIDTH / 2 + _RADII[0] * cos(angle)), round(HEIGHT / 2 + _RADII[1] * sin(angle))
    return Links(list(order.values()), [(names[a], names[b], own) for (a, b), own in pairs.items()], shown)
