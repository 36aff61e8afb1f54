"""An article's own fields: what a change of them may hold, and the pairs that they are found by."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import AfterValidator, JsonValue

MAX_FIELDS = 100  # That can be changed on one article, and that are columns of one table.
MAX_NAME = 100
MAX_VALUE = 200  # Characters. A longer value that came with its article is kept, but not found.
MAX_VALUES = 200  # Of one article, with each item of a list. Those that it has beyond are not found.

Scalar = str | int | float | bool


def _within_limits(fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if not 0 < len(fields) <= MAX_FIELDS:
        raise ValueError(f"give 1 to {MAX_FIELDS} fields")
    for name, value in fields.items():
        if not is_usable_name(name):
            raise ValueError(f"a field's name has 1 to {MAX_NAME} characters, no = and no space at its ends")
        items = value if isinstance(value, list) else [] if value is None else [value]
        if not all(isinstance(item, Scalar) and len(text_of(item)) <= MAX_VALUE for item in items):
            raise ValueError(
                f"{name!a} is to be a text of at most {MAX_VALUE} characters, a number, true or false, "
                "a list of those, or null"
            )
    try:
        json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise ValueError("a value is not Unicode text, or not a finite number") from None
    if sum(len(value) if isinstance(value, list) else 1 for value in fields.values()) > MAX_VALUES:
        raise ValueError(f"give at most {MAX_VALUES} values in all")
    return fields


FieldChanges = Annotated[dict[str, JsonValue], AfterValidator(_within_limits)]


def is_usable_name(name: str) -> bool:
    """Whether a filter can name it."""
    return 0 < len(name) <= MAX_NAME and "=" not in name and name == name.strip()


def flattened(fields: Mapping[str, JsonValue], prefix: str = "") -> Iterator[tuple[str, JsonValue]]:
    """The fields that are not null. Those of an object have its name and a dot before theirs."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value


def text_of(value: Scalar) -> str:
    """A value as a filter and a count write it. The number 5.0 is 5."""
    if isinstance(value, str):
        return value.strip()
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def pairs_of(fields: Mapping[str, JsonValue]) -> list[str]:
    """The NAME=VALUE that an article is found by, one for each value."""
    texts = (
        (name, text_of(item))
        for name, value in flattened(fields)
        for item in (value if isinstance(value, list) else [value])
        if isinstance(item, Scalar) and is_usable_name(name)
    )
    return [*dict.fromkeys(f"{name}={text}" for name, text in texts if 0 < len(text) <= MAX_VALUE)][
        :MAX_VALUES
    ]
