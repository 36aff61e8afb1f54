"""Schema Registry's framing: a zero byte, a schema's id in four bytes, and then the value."""

import json
from contextlib import suppress

_HEADER_BYTES = 5
# Ids stay below 16 million, so a frame's second byte is zero too. In UTF-16 text it is not.
_FRAME = b"\0\0"
_AVRO_FILE, _AVRO_OBJECT = b"Obj\x01", b"\xc3\x01"


def unframed(value: bytes) -> bytes:
    """The JSON within a frame. Anything else is returned as it is."""
    if value.startswith(_FRAME):
        with suppress(ValueError, RecursionError):
            json.loads(value[_HEADER_BYTES:].decode())
            return value[_HEADER_BYTES:]
    return value


def binary_format(value: bytes) -> str | None:
    """What a key or value is, if it can be told that it is Avro or Protobuf. Unframe it first."""
    if value.startswith(_FRAME) and len(value) >= _HEADER_BYTES:
        schema = int.from_bytes(value[1:_HEADER_BYTES])
        return f"Avro or Protobuf, or else broken JSON, in Schema Registry's framing (schema {schema})"
    return "Avro" if value.startswith((_AVRO_FILE, _AVRO_OBJECT)) else None
