"""Calling a webhook, as the Standard Webhooks specification describes it."""

import base64
import hmac
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import Any, Literal, NamedTuple

import httpx

from storyforest.domain.errors import StoryForestError
from storyforest.shells.follow.http_client import naming_a_bad_proxy, retry_after

TIMEOUT_SECONDS = 10
_PREFIX = "whsec_"
# These say that the receiver works, and will not have this body. Any other failure may be an outage.
_REFUSALS = (400, 409, 413, 415, 422)


class Answer(NamedTuple):
    kind: Literal["delivered", "refused", "away", "gone"]
    reason: str = ""
    retry_after: float = 0


def signing_keys(secret: str) -> list[bytes]:
    """The keys that a secret signs with. Raises ValueError if what follows `whsec_` is not base64."""
    if secret.startswith(_PREFIX):
        encoded = secret.removeprefix(_PREFIX)
        return [base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)]
    # A plain secret signs twice: as it is, and as the base64 that the standard's libraries take it for.
    keys = [secret.encode()]
    with suppress(ValueError):
        keys.append(base64.b64decode(secret + "=="))
    return [key for key in keys if key]


class Caller:
    """Makes the calls of all a server's searches. Threads may share it."""

    def __init__(self) -> None:
        self._client: httpx.Client | None = None
        self._lock = Lock()

    def post(
        self, url: str, secret: str | None, id: str, body: bytes, on_sending: Callable[[], None] | None = None
    ) -> Answer:
        """Make one call, and say how the receiver answered.

        `on_sending` is called once the connection is made, just before the first byte goes.
        """

        def trace(step: str, details: dict[str, Any]) -> None:
            is_sending = step.endswith(".send_request_headers.started")
            if on_sending and is_sending and details["request"].method == b"POST":  # Not a proxy's CONNECT.
                on_sending()

        try:
            client = self._open()
        except StoryForestError as error:
            return Answer("away", f"cannot be reached ({error})")
        try:
            # As a stream, so that the answer's body is never read.
            with client.stream(
                "POST", url, content=body, headers=_headers(secret, id, body), extensions={"trace": trace}
            ) as response:
                status = response.status_code
        except httpx.HTTPError as error:
            return Answer("away", f"cannot be reached ({type(error).__name__}: {error})")
        if response.is_success:
            return Answer("delivered")
        if status == 410:
            return Answer("gone", "answered 410")
        return Answer(
            "refused" if status in _REFUSALS else "away", f"answered {status}", retry_after(response)
        )

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _open(self) -> httpx.Client:
        with self._lock, naming_a_bad_proxy():
            limits = httpx.Limits(max_connections=None)  # Dead receivers must not use them up.
            self._client = self._client or httpx.Client(timeout=TIMEOUT_SECONDS, limits=limits)
            return self._client


def _headers(secret: str | None, id: str, body: bytes) -> dict[str, str]:
    now = str(int(time.time()))
    headers = {"content-type": "application/json", "webhook-id": id, "webhook-timestamp": now}
    if secret:
        digests = (hmac.digest(key, f"{id}.{now}.".encode() + body, "sha256") for key in signing_keys(secret))
        headers["webhook-signature"] = " ".join(f"v1,{base64.b64encode(it).decode()}" for it in digests)
    return headers
