"""How far each candidate story stands above its rivals, which show what a mere look-alike scores just now.

In a nearly empty forest there are no rivals, and any candidate would tower. So a rival is never taken
to score below a floor: what one usually scores in the quietest of the training streams.
"""

import numpy as np

from storyforest.domain.ragged import Ints
from storyforest_models.svm import Matrix


class Rivals:
    """A candidate's rivals are the other candidates of its owner."""

    def __init__(self, owners: Ints) -> None:
        firsts, ends = owners.searchsorted(owners), owners.searchsorted(owners, "right")
        peers = firsts[:, None] + np.arange((ends - firsts).max())
        is_peer = peers < ends[:, None]
        self._peers = peers * is_peer
        self._is_rival = is_peer & (peers != np.arange(len(owners))[:, None])

    def over_best(self, scores: Matrix, floor: float) -> Matrix:
        return np.asarray(scores - self._theirs(scores).max(1, initial=floor))

    def over_usual(self, scores: Matrix, floor: float) -> Matrix:
        usual = self._theirs(scores).sum(1) / (self._is_rival.sum(1) + 1)
        return np.asarray(scores - np.maximum(usual, floor))

    def _theirs(self, scores: Matrix) -> Matrix:
        return np.asarray(scores[self._peers] * self._is_rival)
