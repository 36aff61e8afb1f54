"""The offsets of a text's triggers and their arguments, in a small form to store with the article.

Summaries read them from there, and so need not run the encoder again.
"""

from storyforest.analysis.mentions import Mentions
from storyforest.domain.analysis import MAX_PREDICATES, Argument, Predicate
from storyforest_models import spans


def predicates_of(mentions: Mentions) -> list[Predicate]:
    """Pack the triggers of the text. Those of the title are left out."""
    predicates: list[Predicate] = []
    for trigger in [each for each in mentions.triggers if each.field == "text"][:MAX_PREDICATES]:
        arguments: list[Argument] = [(m.start, m.end, 0) for m in trigger.participants if m.field == "text"]
        if (place := trigger.place) and place.field == "text":
            arguments.append((place.start, place.end, 1))
        if (time := trigger.time) and time.field == "text":
            arguments.append((time.start, time.end, 2))
        predicates.append((trigger.start, trigger.end, arguments))
    return predicates


def triggers_of(predicates: list[Predicate]) -> tuple[spans.Trigger, ...]:
    """Unpack them for the summariser."""
    return tuple(
        spans.Trigger(
            start, end, "", 1, tuple(spans.Span(a, b, spans.ROLES[role]) for a, b, role in arguments)
        )
        for start, end, arguments in predicates
    )
