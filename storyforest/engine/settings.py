"""The one object that says which models a process loads, where they run, and what is stored."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from storyforest.linking.models import ProfileName
from storyforest_models.encoder import DEFAULT_ENCODER, Device
from storyforest_models.tagging import Architecture

VARIABLE_PREFIX = "STORYFOREST_"


class Settings(BaseSettings):
    """What a `Pipeline` is built from. A field that is not given is read from its STORYFOREST_* variable.

    `shells/cli/option_groups.py` makes a flag of each field, with the description as its help.
    """

    model_config = SettingsConfigDict(env_prefix=VARIABLE_PREFIX, env_ignore_empty=True, frozen=True)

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

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {name: field.default for name, field in cls.model_fields.items()}

    @classmethod
    def exactly(cls, **given: Any) -> Self:
        """These values, and the defaults for the rest. No variable is obeyed."""
        return cls(**cls.defaults() | given)
