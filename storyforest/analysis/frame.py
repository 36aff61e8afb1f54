"""One article's account of what happened: who did what, where and when."""

from collections.abc import Iterable
from functools import lru_cache

from storyforest.analysis.mentions import Mention, Mentions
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


class FrameReader:
    """Reads an article's account and its facts from its mentions. The two share most of the work."""

    def __init__(self, mentions: Mentions) -> None:
        self._mentions = mentions
        # The triggers that are no mere reporting, each with its stem.
        self._happenings = [
            (key, trigger)
            for trigger in mentions.triggers
            if trigger.type not in _REPORTING_TYPES and (key := _happening_key(trigger.text)) is not None
        ]
        self._actors = _commonest(mentions, spans.PERSON, spans.ORGANISATION)
        self._places = _commonest(mentions, spans.PLACE)

    def account(self, category: str, tolls: dict[str, int]) -> Account:
        """The main trigger, and that trigger's participants, place and date."""
        mentions, main = self._mentions, self._main_key()
        # A headline's verb has few arguments, and the lead often repeats it with the rest.
        same = [trigger for key, trigger in self._happenings if key == main]
        # Headlines are not sentences, and their spans are the worse for it.
        arguments = [mention for trigger in same for mention in trigger.participants]
        participants = _labels([mention for mention in arguments if mention.field == "text"] or arguments)
        times = [trigger.time for trigger in same + mentions.triggers if trigger.time] + mentions.entities
        return Account(
            category=category,
            trigger=same[0].text.lower()[:_MAX_NAME] if same else None,
            participants=(participants or self._actors)[:MAX_PARTICIPANTS],
            place=self._place([trigger.place for trigger in same if trigger.place]),
            date=next((time.date for time in times if time.date), None),
            tolls=tolls,
        )

    def facts(self, category: str) -> dict[str, list[str]]:
        """The values for each of FACETS, spelled so that they can be compared with another article's."""
        facts: dict[str, Iterable[str]] = {
            "triggers": [key for key, _ in self._happenings],
            "trigger_types": [trigger.type for _, trigger in self._happenings],
            "category": [category] if category else [],
            "actors": map(_plain, self._actors),
            "places": map(_plain, self._places),
            "dates": [entity.date.isoformat() for entity in self._mentions.entities if entity.date],
        }
        return {facet: list(dict.fromkeys(facts[facet]))[:MAX_FACTS] for facet in FACETS}

    def _main_key(self) -> str | None:
        """The stem that is surest, earliest, most repeated, and in the headline."""
        weights: dict[str, float] = {}
        for rank, (key, trigger) in enumerate(self._happenings):
            prominence = (2 if trigger.field == "title" else 1) / (1 + rank / 4)
            if key in _CASUALTY_WORDS:
                prominence /= 3  # The tolls say that already.
            weights[key] = weights.get(key, 0) + trigger.score * prominence
        return max(weights, key=weights.__getitem__, default=None)

    def _place(self, argued: list[Mention]) -> str | None:
        """`argued` are the main trigger's places. "A house" is one too, but a name says more."""
        named = [
            entity
            for entity in self._mentions.entities
            if entity.type == spans.PLACE and any(map(entity.overlaps, argued))
        ]
        return next(iter(_labels(named) + self._places + _labels(argued)), None)


@lru_cache(maxsize=20_000)
def _happening_key(trigger: str) -> str | None:
    """A trigger's stem, or None if the word tells of no happening."""
    word = _plain(trigger)
    return (
        stem(word)[:_MAX_NAME]
        if word not in STOP_WORDS and REPORTING_WORDS.isdisjoint(word.split())
        else None
    )


def _commonest(mentions: Mentions, *types: str) -> list[str]:
    labels = [_label(entity) for entity in mentions.entities if entity.type in types]
    return sorted(dict.fromkeys(labels), key=labels.count, reverse=True)


def _labels(mentions: list[Mention]) -> list[str]:
    """Without pronouns, and without a phrase that a longer one holds."""
    if not mentions:
        return []
    labels = {label.casefold(): label for label in map(_label, mentions) if label.lower() not in STOP_WORDS}
    return [
        label for key, label in labels.items() if not any(key != other and key in other for other in labels)
    ]


def _label(mention: Mention) -> str:
    return " ".join((mention.name or mention.text).split())[:_MAX_NAME]


@lru_cache(maxsize=20_000)
def _plain(text: str) -> str:
    return normalise(text).casefold()
