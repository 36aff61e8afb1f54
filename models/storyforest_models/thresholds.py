"""How sure a model must be before its answer is shown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOOR = 0.5  # An answer that is likelier to be wrong is never shown.


def threshold_for(confidence: NDArray[Any], is_right: NDArray[Any], precision: float) -> float:
    """The lowest confidence at which the answers shown reach this precision. Give it held-out answers."""
    order = np.argsort(-confidence)
    (enough,) = (is_right[order].cumsum() / np.arange(1, len(order) + 1) >= precision).nonzero()
    return max(float(confidence[order[enough[-1]]]), FLOOR) if len(enough) else 1.0
