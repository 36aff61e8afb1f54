"""A linear-chain conditional random field."""

import numpy as np
import torch
from torch import Tensor, nn

_FORBIDDEN = -30.0


class Crf(nn.Module):
    """Emissions are [passage, unit, tag]; a mask is true for a passage's units, which come first."""

    def __init__(self, tags: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(tags, tags))  # [from, to]
        self.first = nn.Parameter(torch.zeros(tags))
        self.last = nn.Parameter(torch.zeros(tags))

    @torch.no_grad()
    def forbid_broken_spans(self) -> None:
        """Start from the rule of BIO tags: a span goes on only from a unit of its own type."""
        self.first[2::2] = _FORBIDDEN
        self.transitions[:, 2::2] = _FORBIDDEN
        for inside in range(2, len(self.first), 2):
            self.transitions[inside - 1 : inside + 1, inside] = 0

    def log_likelihood(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        emitted = emissions.gather(2, tags[..., None])[..., 0]
        moved = self.transitions[tags[:, :-1], tags[:, 1:]]
        final = tags.gather(1, mask.sum(1, keepdim=True) - 1)[:, 0]
        score = (
            self.first[tags[:, 0]] + (emitted * mask).sum(1) + (moved * mask[:, 1:]).sum(1) + self.last[final]
        )
        return score - self._log_partition(emissions, mask)

    def _log_partition(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The forward algorithm on rescaled probabilities: a step is a matrix product, not a logsumexp."""
        peaks = emissions.detach().amax(-1, keepdim=True)
        # Autocast leaves float64 alone, and its range keeps unlikely paths from vanishing.
        likelihoods = (emissions - peaks).double().exp().unbind(1)
        transitions = self.transitions.double().exp()
        reached = self.first.double().exp()
        beliefs, totals = [], []
        for likelihood in likelihoods:
            belief = reached * likelihood
            totals.append(belief.sum(1, keepdim=True))
            beliefs.append(belief / totals[-1])
            reached = beliefs[-1] @ transitions
        final = torch.stack(beliefs, 1)[torch.arange(len(mask), device=mask.device), mask.sum(1) - 1]
        steps = (torch.cat(totals, 1).log() + peaks[..., 0]) * mask
        return (steps.sum(1) + (final @ self.last.double().exp()).log()).float()

    @torch.no_grad()
    def decode(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The best tags, by Viterbi; zeros for padding. In numpy, whose small steps cost far less."""
        transitions, first, last = (part.cpu().numpy() for part in (self.transitions, self.first, self.last))
        lengths = mask.sum(1).cpu().numpy()
        best = emissions.permute(1, 2, 0).cpu().numpy().copy()  # [unit, tag, passage]
        best[0] += first[:, None]
        for unit in range(1, lengths.max()):
            best[unit] += (best[unit - 1][:, None] + transitions[:, :, None]).max(0)
        # The best way into a tag is worked out again on the way back, for the one tag that needs it.
        onward = np.concatenate([transitions, last[:, None]], axis=1)
        following = np.full(len(lengths), len(last))
        tags = np.zeros(mask.shape, np.int64)
        for unit in range(lengths.max() - 1, -1, -1):
            following = np.where(unit < lengths, (best[unit] + onward[:, following]).argmax(0), following)
            tags[:, unit] = following
        return torch.from_numpy(tags).to(mask.device) * mask
