"""Where an undo sends each article or event. The rule is the same for both, which are called items here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from storyforest.domain.gist import Gist, spread
from storyforest.domain.trace import Move

COMPARED_A_PART = 64  # A cap on work: a newcomer is compared with so many items of each part.


def claimed_by(later: Iterable[dict[str, Move]], moves: dict[str, Move]) -> set[str]:
    """The items that later corrections have brought in from elsewhere. They stay where those put them."""
    joined = {move.after for move in moves.values()}
    return {item for each in later for item, move in each.items() if move.before not in joined}


def share_out(
    newcomers: Sequence[str], origins: dict[str, str], gists_of: Callable[[Sequence[str]], list[Gist]]
) -> dict[str, str]:
    """Where each item goes that joined after the correction: with the older item that it is most like.

    `origins` says where each of the older items goes.
    """
    parts: defaultdict[str, list[str]] = defaultdict(list)
    for item, origin in origins.items():
        parts[origin].append(item)
    if not (newcomers and parts):
        return {}
    theirs = gists_of(newcomers)
    likeness = [
        np.max([gist.compare(theirs).overall for gist in gists_of(spread(part, COMPARED_A_PART))], axis=0)
        for part in parts.values()
    ]
    groups = list(parts)
    return {item: groups[row] for item, row in zip(newcomers, np.argmax(likeness, 0).tolist(), strict=True)}


def skip_over(moves: dict[str, Move], later: dict[str, Move]) -> None:
    """Rewrite a later correction's moves as if these had not been made, so that any order of undos works."""
    for item in moves.keys() & later.keys():
        if later[item].before == moves[item].after:
            later[item].before = moves[item].before
