"""A pretrained transformer, read at its first token."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from numpy.typing import NDArray
from tokenizers import Tokenizer

from storyforest_models import ModelError
from storyforest_models.encoder import Device

FILES = ("config.json", "tokenizer.json", "model.safetensors")
MAX_TOKENS = 128
# A CPU is fastest while a batch stays in its cache; a GPU, when launches are few.
BATCH_TOKENS = {"cpu": 2048, "cuda": 65536}


class TransformerEncoder:
    def __init__(self, name: str, device: Device) -> None:
        self.device = _choose_device(device)
        config, tokenizer, weights = _locate(name)
        with weights.open("rb") as file:
            self.fingerprint = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        transformers.logging.disable_progress_bar()
        network = transformers.AutoModel.from_pretrained(
            config.parent, dtype=_fastest_sound_precision(self.device), use_safetensors=True
        )
        self._network = network.to(self.device).eval()

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        vectors = np.empty((len(tokens), self._network.config.hidden_size), np.float16)
        for rows in _batches_by_length(tokens, BATCH_TOKENS[self.device]):
            vectors[rows] = self._forward([tokens[row] for row in rows])
        return vectors

    @torch.inference_mode()
    def _forward(self, tokens: list[list[int]]) -> NDArray[np.float32]:
        lengths = torch.tensor([len(ids) for ids in tokens])
        # oneDNN compiles and keeps a kernel for every shape that it meets, so keep the shapes few.
        width = -(-int(lengths.max()) // 8) * 8
        padding = self._network.config.pad_token_id
        padded = torch.tensor([ids + [padding] * (width - len(ids)) for ids in tokens])
        mask = torch.arange(width) < lengths[:, None]
        states = self._network(padded.to(self.device), attention_mask=mask.to(self.device)).last_hidden_state
        return torch.nn.functional.normalize(states[:, 0].float()).cpu().numpy()


def _batches_by_length(tokens: list[list[int]], budget: int) -> Iterator[list[int]]:
    longest_first = sorted(range(len(tokens)), key=lambda row: -len(tokens[row]))
    start = 0
    while start < len(tokens):
        size = budget // len(tokens[longest_first[start]])
        yield longest_first[start : start + size]
        start += size


def _choose_device(device: Device) -> str:
    if device == "cpu":
        return device
    if torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        raise ModelError("torch finds no CUDA device on this machine. Use --device cpu.")
    return "cpu"


def _fastest_sound_precision(device: str) -> torch.dtype:
    """The weights are published in bfloat16, but emulating it is slower than float32."""
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _locate(name: str) -> list[Path]:
    if Path(name).is_dir():
        if missing := [file for file in FILES if not Path(name, file).is_file()]:
            raise ModelError(f"The encoder's folder {name} lacks {', '.join(missing)}.")
        return [Path(name, file) for file in FILES]
    try:
        return [_download(name, file) for file in FILES]
    except Exception as error:  # The hub's client raises its own, httpx's and the system's errors.
        raise ModelError(
            f"The encoder {name} is not a folder and cannot be downloaded ({type(error).__name__}). "
            "Check that huggingface.co can be reached, or set HF_ENDPOINT to a mirror. Or run "
            f"`hf download {name} {' '.join(FILES)} --local-dir encoder` on another machine, "
            "copy that folder here, and pass it as --encoder or STORYFOREST_ENCODER."
        ) from error


def _download(name: str, file: str) -> Path:
    # Once cached, never ask the hub again: a new revision would not match the stored vectors.
    cached = try_to_load_from_cache(name, file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
