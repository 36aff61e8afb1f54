"""What the models read from one article. `storyforest.analysis` makes it, and the engine places it."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from storyforest.domain.validated import Validated

MAX_TERMS = 128
FIRST_PASSAGES, LAST_PASSAGES = 40, 8
MAX_PREDICATES = 64
KINDS = ("dead", "injured", "missing")
# What two articles are compared by, besides their terms. The order is that of the stored gists.
FACETS = ("triggers", "trigger_types", "category", "actors", "places", "dates")
# The high bytes of the float16s that are finite: those whose exponent is not all ones.
_FINITE = bytes(high for high in range(256) if high & 0x7C != 0x7C)

Offset = Annotated[int, Field(ge=0, lt=2**31)]
Argument = tuple[Offset, Offset, Literal[0, 1, 2]]  # Start, end, and an index into `spans.ROLES`.
Predicate = tuple[Offset, Offset, list[Argument]]  # A trigger's start and end in the text, and its arguments.


@dataclass(frozen=True)
class Account:
    category: str
    trigger: str | None
    participants: list[str]
    place: str | None
    date: datetime.date | None
    tolls: dict[str, int]


class Analysis(Validated):
    """What the cluster step needs to know of an article. The lists run in step, most salient term first."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    lang: str = Field(description="An ISO 639-1 code, or und.")
    terms: list[str] = Field(max_length=MAX_TERMS)
    weights: list[Annotated[float, Field(gt=0, lt=100)]] = Field(description="By count and position.")
    flags: list[Annotated[int, Field(ge=0, lt=16)]] = Field(description="1 title, 2 lead, 4 name, 8 number.")
    keywords: list[str] = Field(description="The first terms, as they are written.")
    account: Account
    facts: dict[str, list[str]] = Field(description="Its triggers, actors, places and dates, for comparing.")
    vector: bytes = Field(description="Little-endian float16.")
    encoder: str = Field(description="The fingerprint of the encoder's weights.")
    model: str = Field(description="The version of the taggers and the other heads.")
    passages: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field(
        [], max_length=FIRST_PASSAGES + LAST_PASSAGES, description="Hashes of its clauses."
    )
    predicates: list[Predicate] = Field([], max_length=MAX_PREDICATES, description="The text's triggers.")
    headline: "Analysis | None" = Field(
        default=None, description="Of the title alone, if the text seems unrelated."
    )

    def with_terms(self, rows: Sequence[int]) -> Self:
        """A copy that has only the terms in these rows."""
        columns = {name: getattr(self, name) for name in ("terms", "weights", "flags", "keywords")}
        kept = {name: [column[row] for row in rows if row < len(column)] for name, column in columns.items()}
        return self.model_copy(update=kept)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not len(self.keywords) <= len(self.terms) == len(self.weights) == len(self.flags):
            raise ValueError("the lists differ in length")
        if not all(kind in KINDS and 0 <= count < 10**9 for kind, count in self.account.tolls.items()):
            raise ValueError("a toll is not a count of dead, injured or missing")
        if self.headline and len(self.headline.vector) != len(self.vector):
            raise ValueError("the headline's vector differs in length")
        if len(self.vector) % 2 or self.vector[1::2].translate(None, _FINITE):
            raise ValueError("the vector is not finite")
        return self
