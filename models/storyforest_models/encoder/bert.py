"""BERT and its relatives, run without `transformers`, which takes seconds to import."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

WORDS = "embeddings.word_embeddings.weight"
ATTENTION = "attention.self"  # Of a layer: the weights of its _PARTS, joined into one matrix.
_PARTS = ("query", "key", "value")


def is_plain_bert(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta")
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


class Bert:
    """The forward pass of BERT (Devlin et al., 2019), and of RoBERTa, whose positions start later."""

    def __init__(
        self, weights: dict[str, Tensor], config: dict[str, Any], device: str, precision: torch.dtype
    ) -> None:
        # Most of a multilingual model is this table. Left as it is stored, only the rows in use are loaded.
        self.words = weights.pop(WORDS).to(device)
        self._weights = {name: array.to(device, precision) for name, array in weights.items()}
        self.width: int = self.words.shape[1]
        self.positions = len(weights["embeddings.position_embeddings.weight"])
        self.padding: int = config.get("pad_token_id") or 0
        self._precision = precision
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._first_position = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
        for layer, kind in product(range(self._layers), ("weight", "bias")):
            name = f"encoder.layer.{layer}.{ATTENTION}"
            parts = [self._weights.pop(f"{name}.{part}.{kind}") for part in _PARTS]
            self._weights[f"{name}.{kind}"] = torch.cat(parts)

    def __call__(self, tokens: Tensor, mask: Tensor) -> Sequence[Tensor]:
        positions = self._weights["embeddings.position_embeddings.weight"][self._first_position :]
        embedded = (
            functional.embedding(tokens, self.words).to(self._precision)
            + self._weights["embeddings.token_type_embeddings.weight"][0]
            + positions[: tokens.shape[1]]
        )
        return self._encode(self._normalise("embeddings", embedded), mask)

    def _encode(self, embedded: Tensor, mask: Tensor) -> Sequence[Tensor]:
        states = [embedded]
        for layer in range(self._layers):
            states.append(self._layer(f"encoder.layer.{layer}", states[-1], mask))
        return states

    def _layer(self, name: str, states: Tensor, mask: Tensor) -> Tensor:
        joined = self._linear(f"{name}.{ATTENTION}", states).unflatten(2, (len(_PARTS), self._heads, -1))
        attended = self._attend(joined.permute(2, 0, 3, 1, 4), mask).transpose(1, 2).flatten(2)
        states = self._add(f"{name}.attention.output", attended, states)
        widened = functional.gelu(self._linear(f"{name}.intermediate.dense", states))
        return self._add(f"{name}.output", widened, states)

    def _attend(self, parts: Tensor, mask: Tensor) -> Tensor:
        """`parts` has the queries, the keys and the values, each as [text, head, token, feature]."""
        query, key, value = parts
        return functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])

    def _add(self, name: str, found: Tensor, states: Tensor) -> Tensor:
        return self._normalise(name, self._linear(f"{name}.dense", found).add_(states))

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _normalise(self, name: str, states: Tensor) -> Tensor:
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, weight.shape, weight, bias, self._epsilon)
