"""One call of a webhook, as the Standard Webhooks specification describes it."""

import base64
import hmac
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import httpx

from storyforest.shells.follow.http_client import retry_after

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


def post(client: httpx.Client, url: str, keys: Sequence[bytes], id: str, body: bytes) -> Answer:
    """Make one signed call, and say how the receiver answered."""
    now = str(int(time.time()))
    digests = (hmac.digest(key, f"{id}.{now}.".encode() + body, "sha256") for key in keys)
    headers = {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": now,
        "webhook-signature": " ".join(f"v1,{base64.b64encode(digest).decode()}" for digest in digests),
    }
    try:
        # As a stream, so that the answer's body is never read.
        with client.stream("POST", url, content=body, headers=headers) as response:
            status = response.status_code
    except httpx.HTTPError as error:
        return Answer("away", f"cannot be reached ({type(error).__name__}: {error})")
    if response.is_success:
        return Answer("delivered")
    if status == 410:
        return Answer("gone", "answered 410")
    return Answer("refused" if status in _REFUSALS else "away", f"answered {status}", retry_after(response))
