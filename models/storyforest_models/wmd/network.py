"""The supervised form: a Siamese comparison of two factorized sentences at each level."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import nn
from torch.nn.functional import normalize

from storyforest_models.wmd.factorization import CHILDREN, LEVELS
from storyforest_models.wmd.transport import ORDERED, cosine_cost, moving_cost, shares
from storyforest_models.wmd.vectors import Sentences

RANK, HIDDEN = 16, 32
# The network learns on what these few iterations give.
QUICK = replace(ORDERED, iterations=6)
# Cosines above which a word counts as said by the other sentence too: loosely, and all but exactly.
_MATCHES = (0.3, 0.6, 0.9)
_SHARPNESS = 12


class WordVectors(nn.Module):
    """Turns a static vector a little, and makes its length the word's importance.

    It starts as the identity and has few weights, so that it still serves a language that it never met.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.zeros(width))
        # A bias would be common to all words, and make any two long sentences alike.
        self.down = nn.Linear(width, RANK, bias=False)
        self.up = nn.Linear(RANK, width, bias=False)
        self.importance = nn.Sequential(nn.Linear(RANK + 1, RANK), nn.Tanh(), nn.Linear(RANK, 1))
        nn.init.zeros_(self.up.weight)

    def forward(self, static: torch.Tensor) -> torch.Tensor:
        length = static.norm(dim=1, keepdim=True).clamp(min=1e-3)
        direction = static / length
        low = self.down(direction)
        turned = normalize(direction * self.scale.exp() + self.up(low) / RANK)
        vectors: torch.Tensor = turned * length * self.importance(torch.cat([low, length.log()], 1)).exp()
        return vectors


class ContextEncoder(nn.Module):
    """One vector for the units of a level: a convolution over neighbours, and the maximum."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, HIDDEN, bias=False)
        self.window = nn.Linear(3 * HIDDEN, HIDDEN)

    def forward(self, units: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        padded = nn.functional.pad(self.narrow(normalize(units, dim=2)), (0, 0, 1, 1))
        windows = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], 2)
        context: torch.Tensor = (self.window(windows).relu() * present[..., None]).amax(1)
        return context


class Comparison(NamedTuple):
    similarity: torch.Tensor  # From 0 to 1.
    covered: torch.Tensor  # The share of the first sentence that the second says in like words.


class MultiLevel(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.words = WordVectors(width)
        self.context = ContextEncoder(width)
        self.dropout = nn.Dropout(0.3)
        measures = LEVELS + 1 + 2 * len(_MATCHES) + 2
        self.direct = nn.Linear(measures, 1)
        self.joined = nn.Sequential(
            nn.Linear(measures + 2 * LEVELS * HIDDEN, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1)
        )

    def forward(self, first: Sentences, second: Sentences) -> Comparison:
        """The sentences hold vectors that `words` made."""
        contexts, distances = [], []
        for (a, mass_a), (b, mass_b) in zip(levels_of(first), levels_of(second), strict=True):
            context_a, context_b = self.context(a, mass_a > 0), self.context(b, mass_b > 0)
            contexts += [(context_a - context_b).abs(), context_a * context_b]
            cost = cosine_cost(a, b)
            distances.append(cost[:, 0, 0] if a.shape[1] == 1 else moving_cost(cost, mass_a, mass_b, QUICK))
        cost, mass_a, mass_b = cosine_cost(first.vectors, second.vectors), masses(first), masses(second)
        distances.append(moving_cost(cost, mass_a, mass_b, QUICK))
        covered = torch.stack([_covered(cost, mass_a, mass_b), _covered(cost.mT, mass_b, mass_a)])
        sizes = torch.stack([(each.units >= 0).sum(1, keepdim=True).log() / 4 for each in (first, second)])
        # Least and most, so that the two sentences can change places.
        shared = [extreme for both in (covered, sizes) for extreme in (both.amin(0), both.amax(0))]
        measures = 4 * torch.cat([torch.stack(distances, 1), *shared], 1) - 2
        logit = self.direct(measures) + self.joined(
            torch.cat([measures, self.dropout(torch.cat(contexts, 1))], 1)
        )
        return Comparison(logit[:, 0].sigmoid(), covered[0, :, 1])


def masses(sentences: Sentences) -> torch.Tensor:
    return shares((sentences.vectors.norm(dim=2) + 1e-6) * (sentences.units >= 0))


def levels_of(sentences: Sentences) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """From the root down, the units' vectors and masses. Each is the sum of those of the unit's words."""
    places = torch.arange(CHILDREN ** (LEVELS - 1), device=sentences.units.device)
    members = (sentences.units[:, None, :] == places[:, None]).to(sentences.vectors.dtype)
    levels = [(members @ sentences.vectors, (members * masses(sentences)[:, None]).sum(2))]
    for _ in range(LEVELS - 1):
        vectors, mass = (each.unflatten(1, (-1, CHILDREN)).sum(2) for each in levels[0])
        levels.insert(0, (vectors, mass))
    return levels


def _covered(cost: torch.Tensor, own: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    nearest = 1 - cost.masked_fill(other[:, None] == 0, 2).amin(2, keepdim=True)
    return (own[..., None] * (_SHARPNESS * (nearest - cost.new_tensor(_MATCHES))).sigmoid()).sum(1)
