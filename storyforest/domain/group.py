"""Some articles that are compared as one."""

from collections.abc import Sequence
from dataclasses import dataclass

from storyforest.domain.membership import Member
from storyforest.domain.signature import Signature


@dataclass(slots=True)
class Group:
    """An event, known by its id; or else a new article or a part of an event, known by its members."""

    signature: Signature
    id: str = ""
    members: Sequence[Member] = ()
