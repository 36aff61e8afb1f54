"""The profiles: how much a forest spends on reading and comparing its articles."""

from typing import Literal

ProfileName = Literal["fast", "standard", "deep"]
