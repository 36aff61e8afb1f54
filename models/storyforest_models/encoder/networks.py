"""Choosing what runs an encoder's network. docs/benchmarks.md has the measurements behind the choice."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors.torch import load_file
from torch import Tensor

from storyforest_models.encoder.bert import WORDS, Bert, is_plain_bert
from storyforest_models.encoder.int8_bert import Int8Bert
from storyforest_models.encoder.onnx_bert import OnnxBert


class Network(Protocol):
    words: Tensor  # The static input embeddings, a row a token.
    width: int  # Of a token's state.
    positions: int
    padding: int  # The token.

    def __call__(self, tokens: Tensor, mask: Tensor) -> Sequence[Tensor]:
        """The tokens' states, as [text, token, feature]: the embeddings, and then after each layer."""


def load_network(folder: Path, device: str, precision: torch.dtype, *, may_round: bool = False) -> Network:
    """`may_round` allows int8 in place of float32, where the CPU is quick with that."""
    config = read_config(folder)
    if not (is_plain_bert(config) and WORDS in (weights := load_file(folder / "model.safetensors"))):
        return AnyNetwork(folder, device, precision)
    runner = Bert
    if (device, precision) == ("cpu", torch.float32):  # ONNX Runtime has no bfloat16 on a CPU.
        runner = Int8Bert if may_round and torch.cpu._is_vnni_supported() else OnnxBert
    return runner(weights, config, device, precision)


def read_config(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
    return config


class AnyNetwork:
    """Any architecture that `transformers` knows."""

    def __init__(self, folder: Path, device: str, precision: torch.dtype) -> None:
        import transformers

        transformers.logging.disable_progress_bar()
        model = transformers.AutoModel.from_pretrained(folder, dtype=precision, use_safetensors=True)
        self._model = model.to(device).eval()
        self.words: Tensor = model.get_input_embeddings().weight.detach()
        # From the model, since each architecture has its own names for these in the file.
        self.width: int = model.config.hidden_size
        self.positions: int = model.config.max_position_embeddings
        self.padding: int = model.config.pad_token_id or 0

    def __call__(self, tokens: Tensor, mask: Tensor) -> Sequence[Tensor]:
        output = self._model(tokens, attention_mask=mask, output_hidden_states=True)
        return [*output.hidden_states[:-1], output.last_hidden_state]
