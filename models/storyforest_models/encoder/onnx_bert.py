"""BERT's layers as a graph for ONNX Runtime, written straight from the weights, so that none is stored."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

from storyforest_models.encoder.bert import ATTENTION, Bert

# Starting takes over a second, which about so many tokens win back. A shorter job is left to torch.
TOKENS_BEFORE_START = 16_000
_FUSED = "com.microsoft"  # The domain of ONNX Runtime's own operators.


class OnnxBert(Bert):
    """The results of `Bert` in float32, but for rounding, and sooner. The embeddings stay with torch."""

    def __init__(
        self, weights: dict[str, Tensor], config: dict[str, Any], device: str, precision: torch.dtype
    ) -> None:
        super().__init__(weights, config, device, precision)
        self._cores = torch.get_num_threads()
        self._tokens_seen = 0
        self._session = cache(self._start)

    def _encode(self, embedded: Tensor, mask: Tensor) -> Sequence[Tensor]:
        self._tokens_seen += mask.numel()
        if self._tokens_seen <= TOKENS_BEFORE_START:
            return super()._encode(embedded, mask)
        # A thread that has been given one core keeps to it. The others share one pool.
        session = self._session(self._cores if torch.get_num_threads() > 1 else 1)
        layers = session.run(None, {"embedded": embedded.numpy(), "mask": mask.int().numpy()})
        return [embedded, *map(torch.from_numpy, layers)]

    def _start(self, threads: int) -> Any:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Otherwise it reports its use to its maker.
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Spinning threads would take the cores from the heads and the cluster step.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        graph = _Graph(self._weights, self._heads, self._epsilon)
        return onnxruntime.InferenceSession(graph.of(self._layers), options, ["CPUExecutionProvider"])


class _Graph:
    """Each method adds operators, and returns the name of their result."""

    def __init__(self, weights: dict[str, Tensor], heads: int, epsilon: float) -> None:
        import onnx

        self._onnx = onnx
        self._weights, self._heads, self._epsilon = weights, heads, epsilon
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def of(self, layers: int) -> bytes:
        helper, types = self._onnx.helper, self._onnx.TensorProto
        states = ["embedded"]
        for layer in range(layers):
            states.append(self._layer(f"encoder.layer.{layer}", states[-1]))
        shape = ["text", "token", len(self._weights["embeddings.LayerNorm.bias"])]
        embedded, *outputs = (helper.make_tensor_value_info(name, types.FLOAT, shape) for name in states)
        mask = helper.make_tensor_value_info("mask", types.INT32, shape[:2])
        graph = helper.make_graph(self._nodes, "bert", [embedded, mask], outputs, self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString())

    def _layer(self, name: str, states: str) -> str:
        weights, biases = (
            self._weights[f"{name}.{ATTENTION}.{kind}"].chunk(3) for kind in ("weight", "bias")
        )
        parts = [self._product(states, *each) for each in zip(weights, biases, strict=True)]
        attended = self._node("MultiHeadAttention", *parts, "", "mask", domain=_FUSED, num_heads=self._heads)
        states = self._add(f"{name}.attention.output", attended, states)
        widened = self._node("Gelu", self._linear(f"{name}.intermediate.dense", states))
        return self._add(f"{name}.output", widened, states)

    def _add(self, name: str, found: str, states: str) -> str:
        norm = [self._constant(self._weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias")]
        dense = self._linear(f"{name}.dense", found)
        return self._node(
            "SkipLayerNormalization", dense, states, *norm, domain=_FUSED, epsilon=self._epsilon
        )

    def _linear(self, name: str, inputs: str) -> str:
        return self._product(inputs, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _product(self, inputs: str, weight: Tensor, bias: Tensor) -> str:
        return self._node("Add", self._node("MatMul", inputs, self._constant(weight)), self._constant(bias))

    def _constant(self, values: Tensor) -> str:
        name = f"constant {len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(values.numpy().T, name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        result = f"{operator} {len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, [result], **attributes))
        return result
