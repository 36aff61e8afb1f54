"""Options for the commands that pages suggest. A server's address may hold a password, so none is shown."""

import shlex
from pathlib import Path
from typing import Any


def store_option(settings: Any) -> str:
    if "://" in settings.store:
        return "--store redis://HOST:PORT"
    return f"--store {shlex.quote(str(Path(settings.store).absolute()))}"


def kafka_option(settings: Any) -> str:
    return "--kafka HOST:PORT" if settings.kafka else ""
