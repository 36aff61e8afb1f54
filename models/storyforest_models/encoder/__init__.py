"""The sentence encoder. Importing this module does not import torch; `load_encoder` does."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:  # Every command reads the names below, and many need no numpy.
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_ENCODER = "ibm-granite/granite-embedding-107m-multilingual"
# The shipped heads were trained on this commit's weights, and refuse any others.
DEFAULT_REVISION = "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"

Device = Literal["auto", "cpu", "cuda"]


class Encoder(Protocol):
    @property
    def fingerprint(self) -> str:
        """Identifies the weights and their pooling, whether they came from the hub or from a folder."""

    def encode(self, texts: Sequence[str]) -> "NDArray[np.float16]":
        """One unit vector a text, in the order given."""


def load_encoder(name: str = DEFAULT_ENCODER, device: Device = "auto") -> Encoder:
    """Load an encoder by its Hugging Face name, or from a folder."""
    from storyforest_models.encoder.transformer import TransformerEncoder

    return TransformerEncoder(name, device)
