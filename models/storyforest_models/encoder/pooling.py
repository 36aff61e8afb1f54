"""How a model's token states become one vector. A model declares it in sentence-transformers' files."""

import json
from collections.abc import Callable
from pathlib import Path

import torch

from storyforest_models import ModelError

FIRST_TOKEN = ("cls",)
# Older files set a flag for each mode. Where several are set, their vectors are joined in this order.
_MODES_BY_FLAG = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


def declared_pooling(name: str, find: Callable[[str], Path | None]) -> tuple[str, ...]:
    """The modes that the model `name` declares. `find` gives one of its files, or None if it is absent."""
    try:
        listing = find("modules.json")
        modules = json.loads(listing.read_bytes()) if listing else []
        folder = next((it["path"] for it in modules if it["type"].endswith(".Pooling")), None)
        file = f"{folder or '1_Pooling'}/config.json"
        if not (found := find(file)):
            if folder:
                raise ModelError(f"The encoder {name} lacks {file}, which its modules.json names.")
            return FIRST_TOKEN
        settings = json.loads(found.read_bytes())
        flagged = [mode for flag, mode in _MODES_BY_FLAG.items() if settings.get(flag)]
        declared = settings.get("pooling_mode") or flagged or "mean"
        modes = (declared,) if isinstance(declared, str) else tuple(declared)
    except (json.JSONDecodeError, AttributeError, KeyError, TypeError) as error:
        raise ModelError(f"The pooling of the encoder {name} cannot be read: {error!r}.") from error
    if unknown := [mode for mode in modes if mode not in _MODES_BY_FLAG.values()]:
        raise ModelError(f"The encoder {name} declares the pooling {unknown[0]!r}, which is not supported.")
    return modes


def pool(modes: tuple[str, ...], states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """From [text, token, feature] to [text, feature], in float32. `mask` is false at the padding."""
    return torch.cat([_pool(mode, states, mask) for mode in modes], dim=1)


def _pool(mode: str, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    if mode == "cls":
        return states[:, 0].float()
    if mode == "lasttoken":
        return states[torch.arange(len(states)), mask.sum(1) - 1].float()
    if mode == "max":
        return states.masked_fill(~mask[..., None], -torch.inf).amax(1).float()
    weights = (mask.cumsum(1) * mask if mode == "weightedmean" else mask).float()
    total = weights.sum(1, keepdim=True)
    sums = (states.float() * weights[..., None]).sum(1)
    return sums / (total.sqrt() if mode == "mean_sqrt_len_tokens" else total)
