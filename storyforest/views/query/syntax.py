"""The language of `q`, read into a tree. docs/search.md describes it.

    either := all ("OR" all)*
    all    := one (["AND"] one)*
    one    := ("NOT" | "-") one | [field ":"] (word | word "*" | '"' words '"' ["~" number] | "(" either ")")

Tantivy has a parser, but it cuts words with one tokenizer for all languages, and its errors give no place.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NoReturn

from storyforest_models.lazy import lazy_imports, lazy_pattern

with lazy_imports():
    from storyforest.views.query.words import is_stop_word, is_unspaced, readable, written_words

TEXT_FIELDS = ("title", "text")
FILTER_FIELDS = ("source", "lang", "category", "entity", "place")
MAX_DISTANCE = 50
MAX_DEPTH = 20
MAX_NEAR_PAIRS = 40  # Each may cost a hundred phrases.
MAX_PREFIXES = 100  # Each may read a tenth of the index.
_SHOWN = 24  # Characters on each side of a mistake.

_TOKEN = lazy_pattern(
    r"""(?P<open>[(（])|(?P<close>[)）])
    |["“”„](?P<phrase>[^"“”]*)(?P<closed>["“”])?(?:~(?P<distance>[^\s()（）]*))?
    |(?P<minus>-(?=[^\s)）-]))
    |(?P<field>[A-Za-z]+):(?=[^\s/:)）])
    |(?P<word>[^\s()（）"“”„]+)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Phrase:
    """Words in a row. A single word is a phrase too."""

    words: tuple[str, ...]
    field: str = ""


@dataclass(frozen=True)
class Prefix:
    start: str
    field: str = ""


@dataclass(frozen=True)
class Near:
    """Two phrases, in either order, with at most so many words between them."""

    one: Phrase
    other: Phrase
    distance: int


@dataclass(frozen=True)
class Filter:
    name: str
    value: str


@dataclass(frozen=True)
class Not:
    part: "Node"


@dataclass(frozen=True)
class All:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Either:
    parts: tuple["Node", ...]


Node = Phrase | Prefix | Near | Filter | Not | All | Either
NOTHING = Either(())  # What a query of punctuation alone comes to.


@lru_cache(maxsize=256)
def parse_query(text: str) -> Node:
    """The tree of a query. Raises ValueError, with the place of the mistake."""
    return _Parser(text).whole()


def literal(text: str) -> str:
    """A query for this text as it stands, such as a keyword, whatever signs or operators it has."""
    if text.isalnum() and text not in ("AND", "OR", "NOT"):
        return text
    return '"{}"'.format(re.sub('["“”„*]', " ", text))


def all_words_of(text: str, field: str) -> Node:
    """A query for all the words of a text in one field, with no operators."""
    phrases = (Phrase(tuple(written_words(part)), field) for part in readable(text).split())
    return _all([phrase for phrase in phrases if phrase.words])


def sought_in(node: Node) -> Iterator[Phrase | Prefix]:
    """The phrases and prefixes that a snippet should highlight."""
    match node:
        case Phrase() | Prefix():
            yield node
        case Near():
            yield from (node.one, node.other)
        case All(parts) | Either(parts):
            for part in parts:
                yield from sought_in(part)


def check_cost(queries: Iterable[str]) -> None:
    """Raise ValueError if one search's queries, taken together, would take too much time or memory."""
    leaves = [leaf for query in queries for leaf in _leaves(parse_query(query))]
    if sum(isinstance(leaf, Prefix) for leaf in leaves) > MAX_PREFIXES:
        raise ValueError(f"q may have {MAX_PREFIXES} words that end in *")
    if sum(_in_pairs(leaf) for leaf in leaves if isinstance(leaf, Near)) > MAX_NEAR_PAIRS:
        raise ValueError("q asks for too many words to be near. Use fewer words, or a smaller number after ~")


def _leaves(node: Node) -> Iterator[Node]:
    match node:
        case Not(part):
            yield from _leaves(part)
        case All(parts) | Either(parts):
            for part in parts:
                yield from _leaves(part)
        case _:
            yield node


def _in_pairs(near: Near) -> float:
    """All its words are sought again for each gap. Two words at the greatest distance count as one pair."""
    words = len(near.one.words) + len(near.other.words)
    return max(words * (near.distance + 1) / (2 * (MAX_DISTANCE + 1)), 1)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(_TOKEN.finditer(text))[::-1]  # The next is the last.
        self._near_pairs = 0

    def whole(self) -> Node:
        node = self._either("", 0)
        if self._tokens:
            self._fail(self._tokens[-1].start(), "this bracket closes nothing")
        return node

    def _either(self, field: str, depth: int) -> Node:
        parts = [self._all(field, depth)]
        while self._take("OR"):
            parts.append(self._all(field, depth))
        return parts[0] if len(parts) == 1 else Either(tuple(parts))

    def _all(self, field: str, depth: int) -> Node:
        parts, optional = [], []
        while True:
            token = self._tokens[-1] if self._tokens else None
            parts.append(part := self._one(field, depth))
            if token and token["word"] and _is_stop_word(part):
                optional.append(parts.pop())
            if not self._take("AND") and self._is_at_an_end():
                break
        # A bare "the" asks for nothing, unless the query asks for nothing else.
        parts = [part for part in parts if part != NOTHING]
        return _all(parts if any(not isinstance(part, Not) for part in parts) else parts + optional)

    def _one(self, field: str, depth: int) -> Node:
        if self._is_at_an_end() or self._tokens[-1][0] == "AND":
            self._fail(self._tokens[-1].start() if self._tokens else len(self._text), "a word is missing")
        token = self._tokens.pop()
        if depth > MAX_DEPTH:
            self._fail(token.start(), f"it is nested more than {MAX_DEPTH} deep")
        if token["minus"] or token[0] == "NOT":
            return Not(self._one(field, depth + 1))
        if name := token["field"]:
            if name.lower() not in (fields := TEXT_FIELDS + FILTER_FIELDS):
                self._fail(token.start(), f"there is no field {name}; there are {', '.join(fields)}")
            return self._one(name.lower(), depth + 1)
        if token["open"]:
            node = self._either(field, depth + 1)
            if not self._tokens:
                self._fail(token.start(), "this bracket is never closed")
            self._tokens.pop()
            return node
        return self._word(token, field) if token["word"] else self._quoted(token, field)

    def _word(self, token: re.Match[str], field: str) -> Node:
        text = token[0]
        if field in FILTER_FIELDS:
            return Filter(field, text)
        words, start = written_words(readable(text)), text.removesuffix("*")
        if misplaced := re.search(r"\*|~\d*$", start) or (not words and re.search(r"\*", text)):
            hint = "* can only end a word" if misplaced[0] == "*" else '~ goes after a phrase: "dam burst"~5'
            self._fail(token.start() + misplaced.start(), hint)
        if text == start or is_unspaced(words[-1]):
            return Phrase(tuple(words), field) if words else NOTHING
        before = [Phrase(tuple(words[:-1]), field)] if words[:-1] else []
        return _all([*before, Prefix(words[-1], field)])

    def _quoted(self, token: re.Match[str], field: str) -> Node:
        text, distance = readable(token["phrase"]), token["distance"]
        if not token["closed"]:
            self._fail(token.start(), "this quotation mark is never closed")
        if field in FILTER_FIELDS:
            return Filter(field, text)
        if "*" in token["phrase"]:
            self._fail(token.start() + token[0].index("*"), "* cannot stand in a phrase")
        if distance is not None and not (
            re.fullmatch("[0-9]{1,2}", distance) and int(distance) <= MAX_DISTANCE
        ):
            self._fail(token.start("distance"), f"~ takes a number of words, up to {MAX_DISTANCE}")
        pieces = [text] if distance is None else text.split()
        phrases = [Phrase(tuple(words), field) for words in map(written_words, pieces) if words]
        pairs = [Near(one, other, int(distance)) for one, other in pairwise(phrases)]
        self._near_pairs += len(pairs)
        if self._near_pairs > MAX_NEAR_PAIRS:
            self._fail(token.start(), f"more than {MAX_NEAR_PAIRS} pairs of words are to be near")
        return _all([*(pairs or phrases)])

    def _is_at_an_end(self) -> bool:
        return not self._tokens or bool(self._tokens[-1]["close"]) or self._tokens[-1][0] == "OR"

    def _take(self, operator: str) -> bool:
        return bool(self._tokens and self._tokens[-1][0] == operator and self._tokens.pop())

    def _fail(self, place: int, problem: str) -> NoReturn:
        before, after = self._text[max(place - _SHOWN, 0) : place], self._text[place : place + _SHOWN]
        raise ValueError(f"at character {place + 1}, {problem}: {before}▸{after}")


def _all(parts: list[Node]) -> Node:
    return All(tuple(parts)) if len(parts) > 1 else parts[0] if parts else NOTHING


def _is_stop_word(node: Node) -> bool:
    """In capitals, "IT" is a name."""
    if not isinstance(node, Phrase) or len(node.words) > 1:
        return False
    (word,) = node.words
    return is_stop_word(word) and not (len(word) > 1 and word.isupper())
