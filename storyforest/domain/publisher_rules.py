"""A forest's publishers, and what its operator has decided about them."""

from collections.abc import Sequence

from storyforest.domain.publisher_names import Origin, exact_key, key_for, origin_of
from storyforest.domain.record import Record

MAX_ORIGINS = 64


class Publisher(Record):
    """One outlet, under its key. It has a record for as long as it has articles."""

    name: str  # The best of its articles' spellings, or empty. A name that the operator gave comes first.
    articles: int = 0
    origins: tuple[Origin, ...] = ()  # Of its articles. With MAX_ORIGINS of them, it may have others too.


class PublisherRule(Record):
    """One correction that stands: `source` goes by `name` or, without one, is blocked."""

    correction: str
    source: str
    name: str = ""


class PublisherRules:
    """Applies a forest's rules, in the order in which they were made. `Tables.rules` builds it."""

    def __init__(self, rules: Sequence[PublisherRule]) -> None:
        self.rules = list(rules)
        self.names: dict[str, str] = {}  # By key, those that the operator gave.
        self._renames: list[tuple[str, str]] = []
        self._keys: dict[Origin, str] = {}
        for rule in (rule for rule in rules if rule.name):
            source = key_for(rule.source)
            if exact_key(self.names.get(source, "")) != exact_key(rule.source):
                source = exact_key(rule.source)  # So "WSJ" is that spelling alone, unless it is the name.
            self._renames.append((source, target := key_for(rule.name)))
            self.names[target] = rule.name
        self._blocks = {
            key: rule
            for rule in rules
            if not rule.name
            for key in (self.key_meant(rule.source), exact_key(rule.source))
        }

    def key_of(self, origin: Origin) -> str:
        """The publisher that the articles of this origin are counted under."""
        if not self._renames:
            return origin.key
        if origin not in self._keys:
            key, is_apart = origin.key, False
            for source, target in self._renames:
                # A name that is given also takes in the articles that bear it already.
                if source in origin.details or target in origin.details:
                    key, is_apart = target, True
                elif source == key or (origin.key in (source, target) and not is_apart):
                    key = target
            self._keys[origin] = key
        return self._keys[origin]

    def key_meant(self, name: str) -> str:
        """The publisher that a user means by a name or an address."""
        return self.key_of(origin_of(name)[0])

    def block_on(self, origin: Origin) -> PublisherRule | None:
        """The rule that keeps the articles of this origin out, if one does."""
        return next(filter(None, map(self._blocks.get, (self.key_of(origin), *origin.details))), None)

    @property
    def blocks(self) -> list[PublisherRule]:
        return [rule for rule in self.rules if not rule.name]
