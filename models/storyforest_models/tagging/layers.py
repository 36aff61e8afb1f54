"""Layers that more than one head uses."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.passage import Passage

# Adam moves every weight alike, so with inputs of unit size this wide layer would learn far too fast.
_INPUT_SIZE = 0.15


class FeatureDropout(nn.Module):
    """Drops the same features all along a passage, which is far cheaper than a draw for every number."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        return values * nn.functional.dropout(values.new_ones(len(values), 1, values.shape[2]), self.rate)


class Projection(nn.Module):
    """From the encoder's token states to a short vector a unit: the mean over the tokens that it overlaps."""

    mean: Tensor
    scale: Tensor

    def __init__(self, features: int, width: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.dropout = FeatureDropout(dropout)
        self.linear = nn.Linear(features, width)

    def standardise_for(self, passages: Sequence[Passage]) -> None:
        """A few of a transformer's features are far larger than the rest, and would drown them."""
        states = torch.cat([passage.states for passage in passages[:: len(passages) // 200 + 1]]).float()
        self.mean.copy_(states.mean(0))
        self.scale.copy_(_INPUT_SIZE / (states.std(0, correction=0) + 1e-2))

    def forward(self, batch: Batch) -> Tensor:
        weight = self.linear.weight * self.scale
        if self.training:
            centred = self.dropout(batch.states - self.mean.to(batch.states.dtype))
            return batch.pooling @ nn.functional.linear(centred, weight, self.linear.bias)
        # The same, without a pass over the states, which are the largest thing here.
        bias = self.linear.bias - (weight * self.mean).sum(1)
        return batch.pooling @ nn.functional.linear(batch.states, weight, bias)


class BothWays(nn.Module):
    """A recurrent layer in each direction. Packed sequences would do the same at a fraction of the speed."""

    def __init__(self, cell: type[nn.LSTM] | type[nn.GRU], features: int, width: int) -> None:
        super().__init__()
        self.forwards = cell(features, width, batch_first=True)
        self.backwards = cell(features, width, batch_first=True)

    def forward(self, values: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        count, width = values.shape[:2]
        places = torch.arange(width, device=values.device)
        # Each passage is reversed in place, so that its padding still comes last.
        mirrored = torch.where(places < lengths[:, None], lengths[:, None] - 1 - places, places)
        rows = (mirrored + width * torch.arange(count, device=values.device)[:, None]).flatten()

        def reverse(sequences: Tensor) -> Tensor:
            return sequences.flatten(0, 1).index_select(0, rows).view(count, width, -1)

        if isinstance(self.forwards, nn.GRU) and values.device.type == "cpu":
            forwards, backwards = _step_together([self.forwards, self.backwards], [values, reverse(values)])
        else:
            forwards, backwards = self.forwards(values)[0], self.backwards(reverse(values))[0]
        return forwards, reverse(backwards)


def _step_together(cells: Sequence[nn.RNNBase], inputs: Sequence[Tensor]) -> Tensor:
    """Each GRU's output. On a CPU, torch loops over the steps; here the GRUs share one loop's overhead."""
    from_inputs, from_state, input_biases, state_biases = zip(
        *(cell.parameters() for cell in cells), strict=True
    )
    projected = torch.stack(list(map(nn.functional.linear, inputs, from_inputs, input_biases))).float()
    weights, biases = torch.stack(from_state).mT.contiguous(), torch.stack(state_biases)[:, None]
    width = weights.shape[1]
    for_gates, for_candidates = projected.split(2 * width, -1)
    states = [projected.new_zeros(*projected.shape[:2], width)]
    with torch.autocast("cpu", enabled=False):
        for for_gate, for_candidate in zip(for_gates.unbind(2), for_candidates.unbind(2), strict=True):
            gates, candidate = torch.baddbmm(biases, states[-1], weights).split_with_sizes(
                [2 * width, width], -1
            )
            reset, update = torch.sigmoid(gates + for_gate).chunk(2, -1)
            states.append(torch.addcmul(for_candidate, reset, candidate).tanh().lerp(states[-1], update))
    return torch.stack(states[1:], 2)


def neighbours(values: Tensor, radius: int) -> list[Tensor]:
    """For each offset from -radius to radius, the values that far along the units; zeros past the ends."""
    padded = nn.functional.pad(values, (0, 0) * (values.dim() - 2) + (radius, radius))
    return [padded[:, offset : offset + values.shape[1]] for offset in range(2 * radius + 1)]
