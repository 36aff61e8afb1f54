"""The one object that says which models a process loads, where they run, and what is stored."""

from pathlib import Path

from pydantic import ConfigDict, Field

from storyforest.domain.profile import ProfileName
from storyforest.domain.validated import Validated
from storyforest_models.encoder import DEFAULT_ENCODER, Device
from storyforest_models.tagging import Architecture


class Settings(Validated):
    """What a `Pipeline` is built from.

    `shells/cli/option_groups.py` makes a flag and a variable of each field, with the description as its help.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    profile: ProfileName | None = Field(
        default=None,
        description="fast needs no encoder; deep adds a second opinion on pairs, and facts. "
        "Default: the forest's own, and standard for a new one.",
    )
    encoder: str = Field(default=DEFAULT_ENCODER, description="A Hugging Face name, or a folder.")
    device: Device = Field(default="auto", description="Where the encoder runs.")
    models: Path | None = Field(
        default=None, description="A folder from `train`, used before the shipped models."
    )
    tagger: Architecture | None = Field(
        default=None, description="Default: agged for English, etegan for Chinese."
    )
    keep_text: bool = Field(default=True, description="Store articles' bodies.")
