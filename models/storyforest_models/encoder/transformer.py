"""A pretrained transformer: its tokens' states are pooled into a text's vector, and read by the heads."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer

from storyforest_models.devices import choose_device
from storyforest_models.encoder import Device
from storyforest_models.encoder.files import locate
from storyforest_models.encoder.int8_bert import Int8Bert
from storyforest_models.encoder.networks import load_network
from storyforest_models.encoder.onnx_bert import OnnxBert
from storyforest_models.encoder.pooling import FIRST_TOKEN, pool
from storyforest_models.memory import lack_of_memory

MAX_TOKENS = 128
LONG_TOKENS = 512
# A CPU is fastest while a batch stays in its cache; a GPU, when launches are few.
BATCH_TOKENS = {"onnx": 512, "int8": 1024, "cpu": 2048, "cuda": 65536}
# The heads read this many layers, evenly spaced: the last layer of a sentence encoder blurs the words.
LAYERS_READ = 4
# One token can stand for any amount of unknown script, and the heads' work must stay bounded.
MAX_CHARACTERS = 1200
# Rounding ruins some encoders, so it is kept to those on which it has been measured: the default one.
SOUND_IN_INT8 = ("ae6f20cc5dc43304",)
_RUNNERS: dict[type, str] = {Int8Bert: "int8", OnnxBert: "onnx"}
_LAST_WORD = re.compile(r"(?<=[^A-Za-z\d])[A-Za-z\d]+\Z")


@dataclass(frozen=True)
class Encoded:
    """One text after the encoder's pass. `states` and `offsets` leave out the opening and closing tokens."""

    vector: NDArray[np.float16]
    states: torch.Tensor  # A row a token, on the encoder's device: the states of LAYERS_READ layers, joined.
    offsets: NDArray[np.int64]  # A row a token: its start and end, in characters.
    characters: int  # How much of the text the tokens cover.


class TransformerEncoder:
    """The `Encoder` on a Hugging Face model. It can also give the tokens' states, which the heads read."""

    def __init__(self, name: str, device: Device) -> None:
        self.device = choose_device(device)
        located = locate(name)
        self._pooling = located.pooling
        with (located.folder / "model.safetensors").open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        # The same weights give other vectors under another pooling, and the two must never be compared.
        self.fingerprint = digest if self._pooling == FIRST_TOKEN else "-".join([digest, *self._pooling])
        self._tokenizer = Tokenizer.from_file(str(located.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        precision = _fastest_sound_precision(self.device)
        self._network = load_network(
            located.folder, self.device, precision, may_round=digest in SOUND_IN_INT8
        )
        self._runner = _RUNNERS.get(type(self._network), self.device)
        self._batch_tokens = BATCH_TOKENS[self._runner]

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        vectors = np.empty((len(tokens), self._network.width * len(self._pooling)), np.float16)
        for rows, batch_vectors, _ in self._passes(tokens, with_states=False):
            vectors[rows] = batch_vectors
        return vectors

    def encode_tokens(self, texts: Sequence[str]) -> Iterator[tuple[int, Encoded]]:
        """The same pass as `encode`, with the tokens' states. Yields (index, result), longest text first."""
        encodings = self._tokenizer.encode_batch(list(texts))
        for rows, vectors, batch_states in self._passes(
            [encoding.ids for encoding in encodings], with_states=True
        ):
            for row, vector, states in zip(rows, vectors.astype(np.float16), batch_states, strict=True):
                offsets = np.array(encodings[row].offsets[1:-1], np.int64).reshape(-1, 2)
                characters = _characters_read(texts[row], offsets)
                yield row, Encoded(vector, states[1 : len(offsets) + 1], offsets, characters)

    def encode_whole(self, texts: Sequence[str]) -> Iterator[tuple[int, torch.Tensor, NDArray[np.int64]]]:
        """Yields (index, states, offsets) for all of each text, read in passes of up to LONG_TOKENS."""
        most = min(LONG_TOKENS, self._network.positions) - 2
        tokens, owners, offsets = [], [], []
        for row, encoding in enumerate(self._tokenizer.encode_batch(list(texts))):
            pieces = [encoding, *encoding.overflowing]
            ids = [token for piece in pieces for token in piece.ids[1:-1]]
            places = [place for piece in pieces for place in piece.offsets[1:-1]]
            offsets.append(np.array(places, np.int64).reshape(-1, 2))
            for part in np.array_split(ids, max(1, -(-len(ids) // most))):
                tokens.append([encoding.ids[0], *part.tolist(), encoding.ids[-1]])
                owners.append(row)
        waiting: defaultdict[int, dict[int, torch.Tensor]] = defaultdict(dict)
        for passes, _, batch_states in self._passes(tokens, with_states=True):
            for number, states in zip(passes, batch_states, strict=True):
                row = owners[number]
                waiting[row][number] = states[1 : len(tokens[number]) - 1]
                if sum(map(len, waiting[row].values())) == len(offsets[row]):
                    parts = waiting.pop(row)
                    yield row, torch.cat([parts[each] for each in sorted(parts)]), offsets[row]

    def reach(self, text: str) -> int:
        """How many characters of the text one pass reads."""
        offsets = self._tokenizer.encode(text[: 2 * MAX_CHARACTERS]).offsets[1:-1]
        return _characters_read(text, np.array(offsets, np.int64).reshape(-1, 2))

    def pieces(self, word: str) -> list[int]:
        """The tokens of one word, less the bare mark that SentencePiece puts before a Chinese one."""
        found = self._tokenizer.encode(word, add_special_tokens=False)
        return [row for row, token in zip(found.ids, found.tokens, strict=True) if token != "▁"]

    @property
    def piece_vectors(self) -> torch.Tensor:
        """The static input embeddings, a row a token, on the encoder's device."""
        return self._network.words

    def _passes(
        self, tokens: list[list[int]], *, with_states: bool
    ) -> Iterator[tuple[list[int], NDArray[np.float32], torch.Tensor]]:
        longest_first = sorted(range(len(tokens)), key=lambda row: -len(tokens[row]))
        # After a lack of memory the batches grow back slowly: whatever took it may still be there.
        self._batch_tokens = min(2 * self._batch_tokens, BATCH_TOKENS[self._runner])
        start = 0
        while start < len(tokens):
            width = len(tokens[longest_first[start]])
            rows = longest_first[start : start + max(1, self._batch_tokens // width)]
            try:
                vectors, states = self._forward([tokens[row] for row in rows], with_states)
            except Exception as error:
                if len(rows) == 1 or not lack_of_memory(error):
                    raise
                self._batch_tokens = len(rows) // 2 * width
                continue
            yield rows, vectors, states
            start += len(rows)

    @torch.inference_mode()
    def _forward(
        self, tokens: list[list[int]], with_states: bool
    ) -> tuple[NDArray[np.float32], torch.Tensor]:
        lengths = torch.tensor([len(ids) for ids in tokens])
        # Under torch, oneDNN compiles and keeps a kernel for every shape that it meets, so keep them few.
        step = 1 if self._runner == "onnx" else 8
        width = -(-int(lengths.max()) // step) * step
        padded = torch.tensor([ids + [self._network.padding] * (width - len(ids)) for ids in tokens])
        mask = (torch.arange(width) < lengths[:, None]).to(self.device)
        layers = self._network(padded.to(self.device), mask)
        pooled = pool(self._pooling, layers[-1], mask)
        vectors = torch.nn.functional.normalize(pooled).cpu().numpy()
        if not with_states:
            return vectors, torch.empty(0)
        depths = np.linspace(0, len(layers) - 1, LAYERS_READ).round().astype(int)
        return vectors, torch.cat([layers[depth] for depth in depths], dim=-1)


def _characters_read(text: str, offsets: NDArray[np.int64]) -> int:
    is_full = len(offsets) == MAX_TOKENS - 2
    end = min(max(1, int(offsets[-1, 1])) if is_full else len(text), MAX_CHARACTERS)
    if end < len(text) and text[end].isascii() and text[end].isalnum():
        half_word = _LAST_WORD.search(text, max(0, end - 40), end)
        return half_word.start() if half_word else end
    return end


def _fastest_sound_precision(device: str) -> torch.dtype:
    """The weights are published in bfloat16, but emulating it is slower than float32."""
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
