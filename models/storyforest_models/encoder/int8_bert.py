"""BERT with its large products in whole numbers of 8 bits, which a CPU with VNNI does four times as fast."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from storyforest_models.encoder.bert import Bert

_LARGEST = 127


class Rounded(NamedTuple):
    """A matrix as `steps * whole`, with one size of step for each row."""

    whole: Tensor
    steps: Tensor

    @classmethod
    def of(cls, rows: Tensor) -> "Rounded":
        steps = torch.maximum(rows.amax(1), -rows.amin(1)).clamp_(min=1e-12)[:, None] / _LARGEST
        return cls((rows * steps.reciprocal()).round_().to(torch.int8), steps)


class Int8Bert(Bert):
    """Each token is rounded on its own scale, so a text's result does not depend on its batch.

    Attention, the norms and the sums between the layers stay in float32.
    """

    def __init__(
        self, weights: dict[str, Tensor], config: dict[str, Any], device: str, precision: torch.dtype
    ) -> None:
        super().__init__(weights, config, device, precision)
        matrices = [
            name for name, it in self._weights.items() if name.startswith("encoder") and it.dim() == 2
        ]
        self._rounded = {name: Rounded.of(self._weights.pop(name)) for name in matrices}

    def _attend(self, parts: Tensor, mask: Tensor) -> Tensor:
        """A text at a time. Padding would change the last bits of its sums, and rounding magnifies those."""
        attended = torch.zeros_like(parts[0])
        for row, length in enumerate(mask.sum(1).tolist()):
            query, key, value = parts[:, row, None, :, :length]
            attended[row, :, :length] = functional.scaled_dot_product_attention(query, key, value)[0]
        return attended

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        tokens, weight = Rounded.of(inputs.flatten(0, 1)), self._rounded[f"{name}.weight"]
        whole = torch._int_mm(tokens.whole, weight.whole.T)
        # All in the same memory, which then stays in the CPU's cache.
        products = whole.view(torch.float32).copy_(whole).mul_(tokens.steps)
        torch.addcmul(self._weights[f"{name}.bias"], products, weight.steps.T, out=products)
        return products.unflatten(0, inputs.shape[:2])
