"""Running the heads over the encoder's output."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from storyforest_models.arguments.linker import Linker
from storyforest_models.category import Categoriser
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.entities.finder import EntityFinder
from storyforest_models.memory import lack_of_memory
from storyforest_models.pos.head import PosHead
from storyforest_models.reader import Reading
from storyforest_models.spans import Span, Trigger
from storyforest_models.tagging import LANGUAGES, Architecture
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.passage import Passage, read_passage
from storyforest_models.tagging.sentences import cut_windows
from storyforest_models.triggers.tagger import Tagger, choose_architecture

# More than the encoder takes at once on a CPU: the recurrent layers pay for each step, whatever its size.
BATCH_PASSAGES = {"cpu": 32, "cuda": 256}

_CORES = torch.get_num_threads()
_Found = tuple[tuple[Trigger, ...], tuple[Span, ...]]


class Heads:
    """The heads of one language."""

    def __init__(
        self, lang: str, folder: Path | None, encoder: TransformerEncoder, tagger: Architecture | None
    ) -> None:
        self._pos = PosHead(folder, encoder) if lang == "en" else None
        self._tagger, tagger_path = Tagger.load(choose_architecture(lang, tagger), lang, folder, encoder)
        self._entities = EntityFinder(lang, folder, encoder)
        self._linker = Linker(lang, folder, encoder)
        self.paths = [
            tagger_path,
            *self._entities.paths,
            *self._linker.paths,
            *([self._pos.path] if self._pos else []),
        ]

    def find(self, passages: Sequence[Passage]) -> list[_Found]:
        try:
            return self._find(passages)
        except Exception as error:
            if len(passages) == 1 or not lack_of_memory(error):
                raise
        # Outside the handler, whose traceback would keep the failed batch's tensors alive.
        half = len(passages) // 2
        return self.find(passages[:half]) + self.find(passages[half:])

    @torch.inference_mode()
    def _find(self, passages: Sequence[Passage]) -> list[_Found]:
        batch = Batch(passages)
        with batch.precision():
            if self._pos:
                self._pos.fill_in(batch)
            entities = self._entities.find(batch)
            triggers = self._linker.link(batch, self._tagger.find(batch), entities)
        return list(zip(map(tuple, triggers), map(tuple, entities), strict=True))


class NeuralReader:
    """The `TextReader` of the standard and deep profiles: the encoder, and each language's heads."""

    def __init__(
        self,
        encoder: TransformerEncoder,
        folder: Path | None = None,
        tagger: Architecture | None = None,
        languages: Sequence[str] = LANGUAGES,
    ) -> None:
        self._encoder = encoder
        self._heads = {lang: Heads(lang, folder, encoder, tagger) for lang in LANGUAGES if lang in languages}
        self._categoriser, path = Categoriser.load(folder, encoder.fingerprint)
        paths = [path, *(path for heads in self._heads.values() for path in heads.paths)]
        self.version = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]
        self.fingerprint = encoder.fingerprint
        self.device = encoder.device

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        return self._encoder.encode(texts)

    def share_cores(self, ways: int) -> None:
        torch.get_num_threads()  # A thread's first call takes the process's setting, and would undo the next.
        torch.set_num_threads(max(1, _CORES // ways))

    def windows(self, text: str) -> list[tuple[int, int]]:
        return cut_windows(text, self._encoder.reach)

    def read(self, texts: Sequence[str], langs: Sequence[str]) -> list[Reading]:
        if len(texts) != len(langs):
            raise ValueError("Each text needs a language.")
        if not texts:
            return []
        vectors: dict[int, NDArray[np.float16]] = {}
        characters: dict[int, int] = {}
        found: dict[int, _Found] = {}
        # Token states are large, so a language's passages go through its heads as soon as they fill a batch.
        waiting: defaultdict[str, dict[int, Passage]] = defaultdict(dict)

        def run_heads(lang: str) -> None:
            passages = waiting.pop(lang)
            found.update(zip(passages, self._heads[lang].find(list(passages.values())), strict=True))

        for row, encoded in self._encoder.encode_tokens(texts):
            vectors[row], characters[row], lang = encoded.vector, encoded.characters, langs[row]
            if lang in self._heads and (passage := read_passage(texts[row], lang, encoded)):
                waiting[lang][row] = passage
                if len(waiting[lang]) == BATCH_PASSAGES[self.device]:
                    run_heads(lang)
        for lang in list(waiting):
            run_heads(lang)
        categories = self._categoriser.choose(np.stack([vectors[row] for row in range(len(texts))]))
        return [
            Reading(vectors[row], *found.get(row, ((), ())), *category, characters[row])
            for row, category in enumerate(categories)
        ]
