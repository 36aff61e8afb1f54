"""A backup's seal: the SHA-256 of its whole file, kept in the file's table `seal`.

The file is hashed with a placeholder where the digest stands. Nothing here may run while the process holds
a lock on the file, because closing any handle to it gives up SQLite's locks.
"""

import hashlib
import os
import sqlite3
from contextlib import closing
from pathlib import Path

_PLACEHOLDER = hashlib.sha256(b"Story Forest's seal").digest()
_CHUNK = 1 << 20  # A multiple of every page size, so the digest never lies across two chunks.


def seal(path: Path) -> None:
    """Write the digest of a finished backup into it."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO seal VALUES (?)", [_PLACEHOLDER])
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'seal'").fetchone()
        (page_size,) = db.execute("PRAGMA page_size").fetchone()
    digest, start = _digest(path, _PLACEHOLDER), (page - 1) * page_size
    with path.open("r+b") as file:
        file.seek(start)
        file.seek(start + file.read(page_size).index(_PLACEHOLDER))
        file.write(digest)
        file.flush()
        os.fsync(file.fileno())


def is_intact(path: Path, digest: object) -> bool:
    """Whether the file still matches its seal.

    `digest` is what the table holds, which in a damaged file may be anything.
    """
    return isinstance(digest, bytes) and len(digest) == len(_PLACEHOLDER) and _digest(path, digest) == digest


def _digest(path: Path, stored: bytes) -> bytes:
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            hashed.update(chunk.replace(stored, _PLACEHOLDER))
    return hashed.digest()
