"""How far each candidate stands above its rivals, which show what a mere look-alike scores here and now.

In a nearly empty forest there are no rivals, and any candidate would tower. So a rival is never taken
to score below a floor: what one usually scores in the quietest of the training streams.
"""

import numpy as np
from numpy.typing import NDArray

from storyforest_models.svm import Matrix


def over_best(scores: Matrix, is_rival: NDArray[np.bool_], floor: float) -> Matrix:
    return np.asarray(scores - (is_rival * scores).max(1, initial=floor))


def over_usual(scores: Matrix, is_rival: NDArray[np.bool_], floor: float) -> Matrix:
    return np.asarray(scores - ((is_rival * scores).sum(1) / (is_rival.sum(1) + 1)).clip(min=floor))
