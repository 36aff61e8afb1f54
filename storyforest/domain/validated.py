"""The base of the types that pydantic validates."""

from pydantic import BaseModel, ConfigDict

# A command uses few of the types, and building all their validators takes longer than a short command does.
BUILT_AT_FIRST_USE = ConfigDict(defer_build=True)


class Validated(BaseModel):
    model_config = BUILT_AT_FIRST_USE
