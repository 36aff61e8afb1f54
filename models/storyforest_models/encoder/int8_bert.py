"""BERT with its large products in whole numbers of 8 bits, which a CPU with VNNI does four times as fast."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from storyforest_models.encoder.bert import Bert
from storyforest_models.jit import compiled

Singles = NDArray[np.float32]

_LARGEST = 127
_SIGN = -(2**31)


class Int8Bert(Bert):
    """Each token is rounded on its own scale, so a text's result does not depend on its batch.

    Attention, the norms and the sums between the layers stay in float32.
    """

    def __init__(
        self, weights: dict[str, Tensor], config: dict[str, Any], device: str, precision: torch.dtype
    ) -> None:
        super().__init__(weights, config, device, precision)
        matrices = [
            it for it, array in self._weights.items() if it.startswith("encoder") and array.dim() == 2
        ]
        self._rounded = {name: _rounded(self._weights.pop(name).numpy(), False) for name in matrices}
        # Of the rounded weights. With the exact ones, a token's middle would magnify their errors.
        self._sums = {
            name: whole.sum(1, np.float32) * steps for name, (whole, steps, _) in self._rounded.items()
        }

    def _attend(self, parts: Tensor, mask: Tensor) -> Tensor:
        """A text at a time. Padding would change the last bits of its sums, and rounding magnifies those."""
        attended = torch.zeros_like(parts[0])
        for row, length in enumerate(mask.sum(1).tolist()):
            query, key, value = parts[:, row, None, :, :length]
            attended[row, :, :length] = functional.scaled_dot_product_attention(query, key, value)[0]
        return attended

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        tokens, steps, middles = _rounded(inputs.flatten(0, 1).contiguous().numpy(), True)
        weight, weight_steps, _ = self._rounded[f"{name}.weight"]
        products = torch._int_mm(torch.from_numpy(tokens), torch.from_numpy(weight).T)
        columns = weight_steps, self._sums[f"{name}.weight"], self._weights[f"{name}.bias"].numpy()
        _scale_back(products.numpy(), steps, middles, *columns)
        return products.view(torch.float32).view(*inputs.shape[:2], -1)


# Under torch these two would make ten passes over the memory, and take longer than the product.
@compiled
def _rounded(rows: Singles, is_centred: bool) -> tuple[NDArray[np.int8], Singles, Singles]:
    """Each row as `middle + step * whole`. Returns the whole numbers, the steps and the middles.

    A token's values are lopsided, so centring them nearly halves the step. Otherwise the middle is 0.
    """
    whole, bits = np.empty(rows.shape, np.int8), rows.view(np.int32)
    steps, middles = np.empty(len(rows), np.float32), np.zeros(len(rows), np.float32)
    extremes = np.empty(2, np.int32)
    as_floats = extremes.view(np.float32)
    for row in range(len(rows)):
        # Floats of one sign sort by size as their bits do, and a CPU compares many integers at once.
        above = below = np.int32(0)
        for column in range(rows.shape[1]):
            above = max(above, bits[row, column])
            below = max(below, np.int32(bits[row, column] ^ _SIGN))
        extremes[0], extremes[1] = above, below
        if is_centred:
            middles[row] = (as_floats[0] - as_floats[1]) / 2
        middle = middles[row]
        steps[row] = max(as_floats[0] - middle, as_floats[1] + middle, 1e-12) / _LARGEST
        factor = np.float32(1 / steps[row])
        for column in range(rows.shape[1]):
            whole[row, column] = np.int32(np.rint((rows[row, column] - middle) * factor))
    return whole, steps, middles


@compiled
def _scale_back(
    products: NDArray[np.int32],
    steps: Singles,
    middles: Singles,
    weight_steps: Singles,
    weight_sums: Singles,
    bias: Singles,
) -> None:
    """Leaves float32 in the products' own memory, which is still in the CPU's cache."""
    scaled = np.empty(products.shape[1], np.float32)
    bits = scaled.view(np.int32)
    for row in range(len(products)):
        step, middle = steps[row], middles[row]
        for column in range(len(scaled)):
            product = np.float32(products[row, column]) * step * weight_steps[column]
            scaled[column] = product + middle * weight_sums[column] + bias[column]
        for column in range(len(scaled)):
            products[row, column] = bits[column]
