"""Faults in JSON that have one sensible reading. Valid JSON has none of them, so it is never changed."""

import re

# GDELT does not escape backslashes. The text may be a buffer that ends in the middle of an escape.
_ESCAPE = r"""\\(?:[\\/bfnrt]|u[0-9a-fA-F]{4}|"(?!, ?"\w+" ?:)|(?:u[0-9a-fA-F]{0,3})?\Z)"""
_UP_TO_STRAY_BACKSLASH = re.compile(rf"((?:[^\\]++|{_ESCAPE})*+)(\\'?)?")
_UP_TO_LAST_COMMA = re.compile(r"""((?:[^",]++|"(?:[^"\\]++|\\.?)*+"?|,(?!\s*+[\]}]))*+),?""", re.S)
_MEANINGS = {None: "", "\\'": "'", "\\": "\\\\"}


def mended(text: str) -> str:
    """With each stray backslash escaped, and no comma after a last item. The text starts outside a string."""
    text = _UP_TO_STRAY_BACKSLASH.sub(lambda found: found[1] + _MEANINGS[found[2]], text)
    return _UP_TO_LAST_COMMA.sub(r"\1", text)
