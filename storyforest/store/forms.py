"""The forms in which `packing` keeps values. Each cuts a value into parts that compress better apart."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from struct import pack
from typing import Any
from zlib import crc32

from msgspec import Raw, msgpack

from storyforest.domain.records import KEYWORDS, IndexedArticle
from storyforest.store.zstd import Codec

PROSE = Codec("prose", 3)
FIELDS = Codec("fields", 3)
CHANGES = Codec("changes", 1)
# The dictionaries of these two matter only for their tables of how common each byte is.
VECTORS = Codec("vectors", 1)
WEIGHTS = Codec("weights", 1)
PLAIN = Codec(None, 1)

Parts = list[Any]

_encode = msgpack.Encoder().encode
_decode_parts = msgpack.Decoder(Parts).decode
_decode_fields = msgpack.Decoder(list[Raw]).decode
_decode_gist = msgpack.Decoder(tuple[bytes, bytes, bytes, bytes]).decode
_decode_bytes = msgpack.Decoder(bytes).decode
_decode_keywords = msgpack.Decoder(dict[str, Raw]).decode
_decode_links = msgpack.Decoder(dict[str, float]).decode

# No UTF-8 holds any of these bytes, so no key does.
_ESCAPE, _ESCAPED, _FIRST_WORD, _OTHER_WORDS = b"\xc1", b"\xc1\xf8", b"\xc1\xf9", b"\xc1\xfa"
_FEW_WEIGHTS = 96  # Bytes. Fewer than this do not pay for a frame of their own.


class Form(ABC):
    """The first parts are compressed, each with its own codec, and the others are kept as they are."""

    codecs: tuple[Codec, ...] = ()

    @abstractmethod
    def cut(self, key: bytes, value: bytes) -> Parts | None:
        """If the value does not suit this form, it returns None or raises one of UNREADABLE."""

    @abstractmethod
    def join(self, key: bytes, parts: Parts) -> bytes:
        """Undo `cut`."""

    def store(self, parts: Parts) -> bytes:
        return _encode(parts)

    def load(self, stored: bytes) -> Parts:
        return _decode_parts(stored)


class Whole(Form):
    """The value as one part, without its key. It suits any value."""

    def __init__(self, *codecs: Codec) -> None:
        self.codecs = codecs

    def cut(self, key: bytes, value: bytes) -> Parts | None:
        return [_without_key(key, value)]

    def join(self, key: bytes, parts: Parts) -> bytes:
        return _with_key(key, parts[0])

    def store(self, parts: Parts) -> bytes:
        return bytes(parts[0])

    def load(self, stored: bytes) -> Parts:
        return [stored]


class Prose(Whole):
    """For text in the Latin script. Other scripts compress better without a dictionary than with this one."""

    def __init__(self) -> None:
        super().__init__(PROSE)

    def cut(self, key: bytes, value: bytes) -> Parts | None:
        return super().cut(key, value) if len(value.decode("ascii", "ignore")) > 0.7 * len(value) else None


class Sums(Whole):
    """For arrays of wide but small numbers. The bytes are sorted by place, so that the zeros come in runs."""

    _STRIDE = 24  # A whole number of int32s, of int64s, and of a term's weights.

    def __init__(self) -> None:
        super().__init__(PLAIN)

    def cut(self, key: bytes, value: bytes) -> Parts:
        return [b"".join([value[place :: self._STRIDE] for place in range(self._STRIDE)])]

    def join(self, key: bytes, parts: Parts) -> bytes:
        value, start = bytearray(len(parts[0])), 0
        for place in range(self._STRIDE):
            end = start + len(range(place, len(value), self._STRIDE))
            value[place :: self._STRIDE], start = parts[0][start:end], end
        return bytes(value)


class WithGist(Form):
    """For a record with a gist. Words, weights and vectors compress best apart, and hashes not at all."""

    codecs = (FIELDS, WEIGHTS, VECTORS)

    def __init__(self, names: Sequence[str]) -> None:
        self._gist = names.index("gist")

    def cut(self, key: bytes, value: bytes) -> Parts | None:
        fields: list[Any] = _decode_fields(value)
        terms, weights, vector, facts = fields[self._gist] = _decode_gist(fields[self._gist])
        if not vector or _encode(fields) != value:
            return None
        fields[self._gist], weights = (weights, b"") if len(weights) < _FEW_WEIGHTS else (b"", weights)
        others = self._take_from(fields)
        return [_without_key(key, _encode(fields)), weights, vector, terms, facts, *others]

    def join(self, key: bytes, parts: Parts) -> bytes:
        rest, weights, vector, terms, facts, *others = parts
        fields: list[Any] = _decode_fields(_with_key(key, rest))
        fields[self._gist] = terms, weights or fields[self._gist], vector, facts
        self._give_to(fields, others)
        return _encode(fields)

    def _take_from(self, fields: list[Any]) -> Parts:
        return []

    def _give_to(self, fields: list[Any], taken: Parts) -> None:
        pass


class Entry(WithGist):
    """For an `IndexedArticle`. Its passages are hashes too, and its `keys` follow from its keywords."""

    _KEYS, _PASSAGES, _KEYWORDS = map(
        IndexedArticle.__struct_fields__.index, ("keys", "passages", "keywords")
    )

    def __init__(self) -> None:
        super().__init__(IndexedArticle.__struct_fields__)

    def _take_from(self, fields: list[Any]) -> Parts:
        keys, passages = fields[self._KEYS], fields[self._PASSAGES]
        if keys != Raw(_encode(self._keys_of(fields))) or passages != Raw(_encode(_decode_bytes(passages))):
            raise ValueError("they would not be put back as they are")
        fields[self._KEYS] = fields[self._PASSAGES] = None
        return [passages]

    def _give_to(self, fields: list[Any], taken: Parts) -> None:
        fields[self._KEYS], fields[self._PASSAGES] = self._keys_of(fields), taken[0]

    def _keys_of(self, fields: list[Any]) -> bytes:
        terms = _decode_keywords(fields[self._KEYWORDS])
        return pack(f"<{len(terms)}I", *map(crc32, map(str.encode, terms))).ljust(4 * KEYWORDS, b"\0")


class Links(Form):
    """For an article's links. Each becomes one number: its event's, and then its score in thousandths."""

    def cut(self, key: bytes, value: bytes) -> Parts | None:
        links = _decode_links(value).items()
        numbers = [int(id[len("event-") :]) << 10 | int(1000 * score % 1024 + 0.5) for id, score in links]
        fit = all(0 <= number < 2**64 for number in numbers)
        return numbers if fit and self.join(key, numbers) == value else None

    def join(self, key: bytes, parts: Parts) -> bytes:
        return _encode({f"event-{number >> 10}": (number & 1023) / 1000 for number in parts})


def _without_key(key: bytes, value: bytes) -> bytes:
    """Most records repeat their key, or its two parts, which a space divides. Marks take their places."""
    value = value.replace(_ESCAPE, _ESCAPED)
    first, _, others = key.partition(b" ")
    if len(first) > 2:
        value = value.replace(first, _FIRST_WORD)
    return value.replace(others, _OTHER_WORDS) if len(others) > 2 else value


def _with_key(key: bytes, value: bytes) -> bytes:
    first, _, others = key.partition(b" ")
    return value.replace(_OTHER_WORDS, others).replace(_FIRST_WORD, first).replace(_ESCAPED, _ESCAPE)
