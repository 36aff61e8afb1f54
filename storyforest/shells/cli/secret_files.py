"""A password or a token can come from a file, as containers are given them."""

import os
from pathlib import Path

from storyforest.domain.errors import StoryForestError

SECRET_VARIABLES = tuple(
    f"STORYFOREST_{name}"
    for name in ("STORE_PASSWORD", "KAFKA_PASSWORD", "READ_TOKEN", "WRITE_TOKEN", "TOKEN")
)


def read_secret_files() -> None:
    """Fill each variable that is empty from the file that VARIABLE_FILE names."""
    for variable in SECRET_VARIABLES:
        if os.environ.get(variable) or not (path := os.environ.get(f"{variable}_FILE")):
            continue
        try:
            secret = Path(path).read_text("utf-8-sig").rstrip("\r\n")
        except (OSError, UnicodeDecodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            raise StoryForestError(f"{path}, which {variable}_FILE names, cannot be read: {cause}.") from None
        if not secret.strip():  # Or a server would start without the token that it was meant to have.
            raise StoryForestError(f"{path}, which {variable}_FILE names, is empty.")
        os.environ[variable] = secret
