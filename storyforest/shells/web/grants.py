"""Tokens, and the forests that each may read and write."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.requests import Request

from storyforest.domain.errors import StoryForestError

Forests = frozenset[str] | None  # None stands for all.

_PREFIXES = ("forests=", "forest=")


@dataclass(frozen=True)
class Grant:
    """The forests that one request may read and write."""

    readable: Forests = frozenset()
    writable: Forests = frozenset()

    def may_read(self, forest: str) -> bool:
        return self.readable is None or forest in self.readable

    def require(self, forest: str, *, to_write: bool) -> None:
        """Raise a 403 unless the forest is allowed. The answer does not show whether the forest exists."""
        allowed = self.writable if to_write else self.readable
        if allowed is not None and forest not in allowed:
            verb, names = "write to" if to_write else "read", ", ".join(map(repr, sorted(allowed)))
            raise HTTPException(
                403, f"This token may not {verb} the forest {forest!r}. With ?forest= it may {verb} {names}."
            )


def is_writing(request: Request) -> bool:
    return request.method != "GET" and request.scope["path"] not in ("/v1/match", "/v1/compare")


def parse_token(setting: str) -> tuple[str, Forests]:
    """`TOKEN`, or `forests=NAME,NAME:TOKEN`.

    The names come first because a variable is split at spaces. A stray space then leaves a part without a
    token, which is refused, and never a bare token that holds for every forest.
    """
    if not setting.startswith(_PREFIXES):
        return setting, None
    listed, _, token = setting.partition("=")[2].partition(":")
    names = frozenset(unquote(name).strip() for name in listed.split(","))
    if not token or "" in names:
        raise StoryForestError(
            "A token for some forests is written forests=NAME,NAME:TOKEN, without spaces. "
            "In a name, write %20 for a space, %2C for a comma, %3A for a colon and %25 for a percent sign."
        )
    return token, names


def grant_of(token: bytes, read_tokens: Sequence[str], write_tokens: Sequence[str]) -> Grant:
    return Grant(_forests_of(token, [*read_tokens, *write_tokens]), _forests_of(token, write_tokens))


def _forests_of(token: bytes, settings: Sequence[str]) -> Forests:
    """A token that is set more than once has the forests of all its settings."""
    found: frozenset[str] = frozenset()
    for secret, forests in map(parse_token, settings):
        if secret and hmac.compare_digest(token, secret.encode()):
            if forests is None:
                return None
            found |= forests
    return found
