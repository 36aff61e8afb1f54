"""What the heads on the encoder's token states share: their input, layers, training loop and files.

Start with `passage`, which cuts a text into units (the words or characters that get a tag), and `batch`.
"""

from typing import Literal

Architecture = Literal["agged", "etegan"]

DEFAULT_TAGGERS: dict[str, Architecture] = {"en": "agged", "zh": "etegan"}
LANGUAGES = tuple(DEFAULT_TAGGERS)
