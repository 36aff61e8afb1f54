"""The base of everything that is stored."""

from msgspec import Struct


class Record(Struct, array_like=True, gc=False):
    """Stored as a MessagePack array, so a new field goes last and needs a default."""
