"""One article's account of what happened: who did what, where and when."""

from collections.abc import Iterable
from functools import lru_cache

from storyforest.analysis.mentions import Mention, Mentions, Trigger
from storyforest.analysis.terms import normalise, stem
from storyforest.analysis.wordlists import REPORTING_WORDS, STOP_WORDS
from storyforest.domain.analysis import FACETS, Account
from storyforest_models import spans

MAX_PARTICIPANTS = 4
MAX_FACTS = 12  # Of each facet.
_REPORTING_TYPES = ("Statement", "Communication", "Expressing_publicly", "Reporting", "Telling", "statement")
_CASUALTY_WORDS = frozenset(
    [
        "dead",
        "death",
        "die",
        "injur",
        "wound",
        "hurt",
        "miss",
        "死",
        "伤",
        "死亡",
        "遇难",
        "身亡",
        "受伤",
        "失踪",
        "失联",
    ]
)
_MAX_NAME = 80


def account_of(mentions: Mentions, category: str, tolls: dict[str, int]) -> Account:
    """One article's frame: its main trigger, and that trigger's participants, place and date."""
    happenings = _happenings(mentions)
    main = _main_trigger(happenings)
    # A headline's verb has few arguments, and the lead often repeats it with the rest.
    same = [trigger for trigger in happenings if main and _key(trigger) == _key(main)]
    ranked = [*same, *mentions.triggers]
    # Headlines are not sentences, and their spans are the worse for it.
    arguments = [mention for trigger in same for mention in trigger.participants]
    participants = _labels([mention for mention in arguments if mention.field == "text"] or arguments)
    places = _commonest(mentions, spans.PLACE)
    argued = [trigger.place for trigger in same if trigger.place]
    # "A house" is a place too, but a name says more.
    named = [
        entity
        for entity in mentions.entities
        if entity.type == spans.PLACE and any(map(entity.overlaps, argued))
    ]
    times = [*(trigger.time for trigger in ranked if trigger.time), *mentions.entities]
    return Account(
        category=category,
        trigger=main.text.lower()[:_MAX_NAME] if main else None,
        participants=(participants or _commonest(mentions, spans.PERSON, spans.ORGANISATION))[
            :MAX_PARTICIPANTS
        ],
        place=next(iter([*_labels(named), *places, *_labels(argued)]), None),
        date=next((time.date for time in times if time.date), None),
        tolls=tolls,
    )


def facts_of(mentions: Mentions, category: str) -> dict[str, list[str]]:
    """The article's values for each of FACETS, spelled so that they can be compared with another's."""
    happenings = _happenings(mentions)
    facts = {
        "triggers": map(_key, happenings),
        "trigger_types": (trigger.type for trigger in happenings),
        "category": [category] if category else [],
        "actors": map(_plain, _commonest(mentions, spans.PERSON, spans.ORGANISATION)),
        "places": map(_plain, _commonest(mentions, spans.PLACE)),
        "dates": (entity.date.isoformat() for entity in mentions.entities if entity.date),
    }
    return {facet: list(dict.fromkeys(facts[facet]))[:MAX_FACTS] for facet in FACETS}


def _happenings(mentions: Mentions) -> list[Trigger]:
    return [
        trigger
        for trigger in mentions.triggers
        if trigger.type not in _REPORTING_TYPES
        and (word := _plain(trigger.text)) not in STOP_WORDS
        and REPORTING_WORDS.isdisjoint(word.split())
    ]


def _main_trigger(triggers: list[Trigger]) -> Trigger | None:
    """The word that is surest, earliest, most repeated, and in the headline."""
    weights: dict[str, float] = {}
    for rank, trigger in enumerate(triggers):
        prominence = (2 if trigger.field == "title" else 1) / (1 + rank / 4)
        if _key(trigger) in _CASUALTY_WORDS:
            prominence /= 3  # The tolls say that already.
        weights[_key(trigger)] = weights.get(_key(trigger), 0) + trigger.score * prominence
    return max(triggers, key=lambda trigger: weights[_key(trigger)], default=None)


def _commonest(mentions: Mentions, *types: str) -> list[str]:
    labels = [_label(entity) for entity in mentions.entities if entity.type in types]
    return sorted(dict.fromkeys(labels), key=labels.count, reverse=True)


def _labels(mentions: Iterable[Mention]) -> list[str]:
    """Without pronouns, and without a phrase that a longer one holds."""
    labels = {label.casefold(): label for label in map(_label, mentions) if label.lower() not in STOP_WORDS}
    return [
        label for key, label in labels.items() if not any(key != other and key in other for other in labels)
    ]


def _label(mention: Mention) -> str:
    return " ".join((mention.name or mention.text).split())[:_MAX_NAME]


def _key(trigger: Trigger) -> str:
    return stem(_plain(trigger.text))[:_MAX_NAME]


@lru_cache(maxsize=20_000)
def _plain(text: str) -> str:
    return normalise(text).casefold()
