"""Where a text's triggers and their arguments are. Kept with it, they spare summaries an encoder pass."""

from typing import Annotated, Literal

from pydantic import Field

from storyforest.analysis.mentions import Mentions
from storyforest_models import spans

MAX_PREDICATES = 64

Offset = Annotated[int, Field(ge=0, lt=2**31)]
Argument = tuple[Offset, Offset, Literal[0, 1, 2]]  # The last is its place in `spans.ROLES`.
Predicate = tuple[Offset, Offset, list[Argument]]


def predicates_of(mentions: Mentions) -> list[Predicate]:
    predicates: list[Predicate] = []
    for trigger in [each for each in mentions.triggers if each.field == "text"][:MAX_PREDICATES]:
        arguments: list[Argument] = [(m.start, m.end, 0) for m in trigger.participants if m.field == "text"]
        arguments += [(m.start, m.end, 1) for m in [trigger.place] if m and m.field == "text"]
        arguments += [(m.start, m.end, 2) for m in [trigger.time] if m and m.field == "text"]
        predicates.append((trigger.start, trigger.end, arguments))
    return predicates


def triggers_of(predicates: list[Predicate]) -> tuple[spans.Trigger, ...]:
    return tuple(
        spans.Trigger(
            start, end, "", 1, tuple(spans.Span(a, b, spans.ROLES[role]) for a, b, role in arguments)
        )
        for start, end, arguments in predicates
    )
