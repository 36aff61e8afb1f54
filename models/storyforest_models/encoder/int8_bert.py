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
_WITHOUT_SIGN = 0x7FFFFFFF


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
        self._rounded = {name: _rounded(self._weights.pop(name).numpy()) for name in matrices}

    def _attend(self, parts: Tensor, mask: Tensor) -> Tensor:
        """A text at a time. Padding would change the last bits of its sums, and rounding magnifies those."""
        attended = torch.zeros_like(parts[0])
        for row, length in enumerate(mask.sum(1).tolist()):
            query, key, value = parts[:, row, None, :, :length]
            attended[row, :, :length] = functional.scaled_dot_product_attention(query, key, value)[0]
        return attended

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        tokens, token_steps = _rounded(inputs.flatten(0, 1).contiguous().numpy())
        weight, weight_steps = self._rounded[f"{name}.weight"]
        products = torch._int_mm(torch.from_numpy(tokens), torch.from_numpy(weight).T)
        _scale_back(products.numpy(), token_steps, weight_steps, self._weights[f"{name}.bias"].numpy())
        return products.view(torch.float32).unflatten(0, inputs.shape[:2])


# Under torch these two would make ten passes over the memory, and take longer than the product.
@compiled
def _rounded(rows: Singles) -> tuple[NDArray[np.int8], Singles]:
    """Each row as whole numbers, and the size of its step."""
    whole, steps = np.empty(rows.shape, np.int8), np.empty(len(rows), np.float32)
    bits, largest = rows.view(np.int32), steps.view(np.int32)
    for row in range(len(rows)):
        # Floats without their signs sort as their bits do, and a CPU compares many integers at once.
        most = np.int32(0)
        for column in range(rows.shape[1]):
            most = max(most, np.int32(bits[row, column] & _WITHOUT_SIGN))
        largest[row] = most
        steps[row] = max(steps[row], 1e-12) / _LARGEST
        factor = np.float32(1 / steps[row])
        for column in range(rows.shape[1]):
            whole[row, column] = np.int32(np.rint(rows[row, column] * factor))
    return whole, steps


@compiled
def _scale_back(
    products: NDArray[np.int32], row_steps: Singles, column_steps: Singles, bias: Singles
) -> None:
    """Leaves float32 in the products' own memory, which is still in the CPU's cache."""
    scaled = np.empty(products.shape[1], np.float32)
    bits = scaled.view(np.int32)
    for row in range(len(products)):
        step = row_steps[row]
        for column in range(len(scaled)):
            scaled[column] = np.float32(products[row, column]) * step * column_steps[column] + bias[column]
        for column in range(len(scaled)):
            products[row, column] = bits[column]
