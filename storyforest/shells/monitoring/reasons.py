"""Counting rejections by their reason, whatever value each one quotes."""

import re
from collections.abc import Mapping

MAX_KINDS = 20
OTHER_KINDS = "other reasons"

_POSITION = re.compile(r"^article \d+: ")
_VALUE = re.compile(r"""(?<!\w)(?:'[^']*'?|"[^"]*"?|\d[\d,.]*\b)""")


def kind_of(reason: str) -> str:
    """A reason's first clause, with … for what it quotes or counts."""
    without_values = _VALUE.sub("…", _POSITION.sub("", reason[:1000]))
    return re.split("[;.] ", without_values, maxsplit=1)[0][:150]


def add_reasons(counts: Mapping[str, int], more: Mapping[str, int]) -> dict[str, int]:
    """The sum of two counts by kind. A kind that finds no room is counted under `OTHER_KINDS`."""
    total = dict(counts)
    for kind, count in more.items():
        name = kind if kind in total or len(total) < MAX_KINDS else OTHER_KINDS
        total[name] = total.get(name, 0) + count
    return total
