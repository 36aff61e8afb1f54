"""Records and changes in the fewest bytes, for Redis, which holds them in memory.

`unpack` gives back the very bytes that `pack` was given, whatever they are. A packed value is MARK, the
number of its form, and that form's bytes. Any other value stands for itself, as all those of format 1 do.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from typing import Any

from storyforest.domain.records import Event, Story
from storyforest.store import forms
from storyforest.store.contract import UNREADABLE
from storyforest.store.forms import Form, Parts
from storyforest.store.zstd import Codec

CHANGE = "change"  # The log's entries are packed as if they were records of this kind, with empty keys.
MARK = b"\xc1"  # No MessagePack value starts with it, and no JSON.
LEAST_PACKED = 20  # Bytes. A shorter value would gain nothing.

# A form's place in this list is stored, so a new one goes last.
_ALL_FORMS = [
    _FIELDS := forms.Whole(forms.FIELDS),
    _PLAIN := forms.Whole(forms.PLAIN),
    _SHORT := forms.Whole(),
    _CHANGE := forms.Whole(forms.CHANGES),
    _PROSE := forms.Prose(),
    _ENTRY := forms.Entry(),
    _EVENT := forms.WithGist(Event.__struct_fields__),
    _STORY := forms.WithGist(Story.__struct_fields__),
    _SUMS := forms.Sums(),
    _LINKS := forms.Links(),
]
# For each kind, the forms to try. The last suits any value.
_FORMS: dict[str, list[Form]] = {
    CHANGE: [_CHANGE],
    "original": [_PROSE, _PLAIN],
    "enrichment": [_PROSE, _PLAIN],
    "entry": [_ENTRY, _FIELDS],
    "event": [_EVENT, _FIELDS],
    "story": [_STORY, _FIELDS],
    "signature": [_SUMS],
    "links": [_LINKS, _FIELDS],
    "membership": [_SHORT],
    "publisher": [_SHORT],
    "page": [_PLAIN],
}
_UNPACKED_KINDS = {"postings"}  # They are many, and would gain nothing.
_PREFIXES = {form: MARK + bytes([number]) for number, form in enumerate(_ALL_FORMS)}
_FORMS_BY_PREFIX = {prefix: form for form, prefix in _PREFIXES.items()}


def cut(kind: str, key: bytes, value: bytes) -> tuple[Form, Parts]:
    """The form that a value is packed in, and its parts. The recipe of the dictionaries calls this too."""
    for form in _FORMS.get(kind) or [_FIELDS]:
        try:
            if (parts := form.cut(key, value)) is not None:
                return form, parts
        except UNREADABLE:
            continue
    raise AssertionError("a kind's last form suits any value")


def pack(kind: str, keys: Sequence[bytes], values: Sequence[bytes]) -> list[bytes]:
    packed = list(values)
    by_form: defaultdict[Form, dict[int, Parts]] = defaultdict(dict)
    least = inf if kind in _UNPACKED_KINDS else LEAST_PACKED
    for row, value in enumerate(values):
        if len(value) >= least or value[:1] == MARK:
            form, parts = cut(kind, keys[row], value)
            by_form[form][row] = parts
    for form, rows in by_form.items():
        _apply(Codec.compress, form, list(rows.values()))
        prefix = _PREFIXES[form]
        for row, parts in rows.items():
            stored = prefix + form.store(parts)
            if len(stored) < len(values[row]) or values[row][:1] == MARK:
                packed[row] = stored
    return packed


def unpack(keys: Sequence[bytes], packed: Sequence[Any]) -> list[Any]:
    """None stays None. A damaged value stays as it is stored, so that `check` finds it cannot be read."""
    values = list(packed)
    by_form: defaultdict[Form, dict[int, Parts]] = defaultdict(dict)
    with suppress(*UNREADABLE, AttributeError):  # A damaged part may be of any type.
        for row, value in enumerate(packed):
            if value and (form := _FORMS_BY_PREFIX.get(value[:2])):
                by_form[form][row] = form.load(value[2:])
        for form, rows in by_form.items():
            _apply(Codec.decompress, form, list(rows.values()))
            for row, parts in rows.items():
                values[row] = form.join(keys[row], parts)
        return values
    if len(packed) == 1:
        return list(packed)
    return [unpack([key], [value])[0] for key, value in zip(keys, packed, strict=True)]


def _apply(method: Callable[[Codec, Sequence[bytes]], list[bytes]], form: Form, values: list[Parts]) -> None:
    for column, codec in enumerate(form.codecs):
        for parts, part in zip(values, method(codec, [it[column] for it in values]), strict=True):
            parts[column] = part
