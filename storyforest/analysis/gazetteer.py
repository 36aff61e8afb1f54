"""The places that can be looked up by name, in English or Chinese.

They are read from a table that `training.gazetteer` has made from GeoNames (CC BY 4.0) and the Unicode CLDR.
"""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

import storyforest_models.places

Kind = Literal["country", "region", "county", "town", "unlisted"]
Standing = Literal["own", "alternate", "adjective"]  # What a name is to its place.

LARGE_TOWN = 300_000  # Only these keep their other Latin names: most are transliterations that no one writes.
TABLE_FILE = Path(storyforest_models.places.__file__).with_name("gazetteer.msgpack.zlib")


@dataclass(slots=True, weakref_slot=True, eq=False)
class Place:
    name: str
    kind: Kind
    within: "Place | None" = None
    country: str | None = None  # Its ISO 3166 code.
    population: int = 0  # Of a region: that of its listed towns.
    latitude: float | None = None  # Of a region or a country: the centre of its towns' people.
    longitude: float | None = None

    @property
    def lineage(self) -> list["Place"]:
        """Itself, and then each place that encloses it."""
        return [self, *self.within.lineage] if self.within else [self]

    @property
    def key(self) -> str:
        """Its full name, such as "Paris, Texas, United States". No two places have the same."""
        return f"{self.name}, {self.within.key}" if self.within else self.name


class PlaceTable(msgspec.Struct, gc=False):
    """The gazetteer as columns, which load much faster than an object for each place would."""

    # For each place, the fields of `Place`. `within` holds rows of these columns.
    names: list[str]
    kinds: list[Kind]
    within: list[int | None]
    countries: list[str | None]
    populations: list[int]
    latitudes: list[float | None]
    longitudes: list[float | None]
    # The places of `spellings[i]` are `bearers[borders[i] : borders[i + 1]]`, and `standings` runs in step.
    spellings: list[str]
    borders: list[int]
    bearers: list[int]
    standings: list[Standing]
    begun: list[str]  # See `spellings.beginnings`.

    @classmethod
    def load(cls, path: Path) -> "PlaceTable":
        return msgspec.msgpack.decode(zlib.decompress(path.read_bytes()), type=cls)

    def save(self, path: Path) -> None:
        path.write_bytes(zlib.compress(msgspec.msgpack.encode(self), 9))


class _Named(Mapping[str, dict[Place, Standing]]):
    """Makes each place when it is first looked up. There is one object for each, whichever thread asks."""

    def __init__(self, table: PlaceTable) -> None:
        self.numbers = dict(zip(table.spellings, range(len(table.spellings)), strict=True))
        self._table = table
        self._places: dict[int, Place] = {}
        self._looked_up: dict[str, dict[Place, Standing]] = {}

    def __getitem__(self, spelt: str) -> dict[Place, Standing]:
        if spelt not in self._looked_up:
            table, number = self._table, self.numbers[spelt]
            span = range(table.borders[number], table.borders[number + 1])
            self._looked_up[spelt] = {self._place(table.bearers[at]): table.standings[at] for at in span}
        return self._looked_up[spelt]

    def __iter__(self) -> Iterator[str]:
        return iter(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def _place(self, row: int) -> Place:
        table, within = self._table, self._table.within[row]
        return self._places.get(row) or self._places.setdefault(
            row,
            Place(
                table.names[row],
                table.kinds[row],
                None if within is None else self._place(within),
                table.countries[row],
                table.populations[row],
                table.latitudes[row],
                table.longitudes[row],
            ),
        )


class Gazetteer:
    """`named` has the places of each spelling, the most populous first within each kind.

    `listed` has its keys, and is quicker to ask.
    """

    def __init__(self, table: PlaceTable) -> None:
        self.named = _Named(table)
        self.listed = self.named.numbers.keys()
        self.begun = frozenset(table.begun)


@cache
def gazetteer() -> Gazetteer:
    """Loaded when a process first needs it."""
    return Gazetteer(PlaceTable.load(TABLE_FILE))
