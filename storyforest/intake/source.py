"""One file, request body or message, and the limits on what it may hold."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import IO

from storyforest.errors import BadArticle
from storyforest.intake.dialect import Dialect

# Escapes can take six characters for each byte of an article within its limit.
MAX_RECORD = 6_000_000
MAX_DOCUMENT_BYTES = 50_000_000  # For the formats that are read whole.
MAX_UNPACKED_BYTES = 100_000_000  # Beyond this, only up to MAX_PACKING times the packed size.
MAX_PACKING = 100  # News packs about 3 to 1.
CHUNK = 1 << 16
_ENCODINGS = ["gb18030", "cp1252", "cp950"]

Item = tuple[str, object]  # A place, such as "news.csv:12", and the row or the BadArticle that is there.


class BadFile(BadArticle):
    """A whole file, or the rest of it, cannot be read. Other files go on."""


@dataclass(frozen=True)
class Source:
    name: str
    file: IO[bytes]  # Seekable: each reader starts it again.
    dialect: Dialect
    suffix: str = ""  # What its name or its content type says that it is.
    charset: str = ""  # What its content type says.

    @property
    def size(self) -> int:
        return self.file.seek(0, io.SEEK_END)

    def start(self, size: int = -1) -> bytes:
        self.file.seek(0)
        return self.file.read(size)

    @cached_property
    def head(self) -> str:
        with self.text() as text:
            return text.read(CHUNK).lstrip()

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Bytes that do not decode become lone surrogates, for which only their own article is refused."""
        encoding = self.encoding
        self.file.seek(0)
        text = io.TextIOWrapper(self.file, encoding, "surrogateescape")
        try:
            yield text
        finally:
            if not self.file.closed:
                text.detach()

    def lines(self) -> Iterator[str | BadArticle]:
        with self.text() as text:
            while line := text.readline(MAX_RECORD):
                if len(line) < MAX_RECORD or line.endswith("\n"):
                    yield line.removeprefix("\ufeff")  # Joining files leaves their marks in the middle.
                    continue
                yield BadArticle(f"the line is longer than {MAX_RECORD:,} characters")
                while line and not line.endswith("\n"):
                    line = text.readline(MAX_RECORD)

    def chunks(self) -> Iterator[str]:
        with self.text() as text:
            while chunk := text.read(CHUNK):
                yield chunk

    @cached_property
    def encoding(self) -> str:
        marked = json.detect_encoding(self.start(4))
        if marked != "utf-8" or self.dialect.encoding:
            return marked if marked != "utf-8" else self.dialect.encoding or marked
        self.file.seek(0)
        sample = next(
            (chunk for chunk in iter(lambda: self.file.read(CHUNK), b"") if not chunk.isascii()), b""
        )
        sample += re.split(rb"[\0-/]", self.file.read(CHUNK), maxsplit=1)[0]
        text = sample.decode(errors="replace")
        if 4 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")):
            return marked
        from charset_normalizer import from_bytes

        best = from_bytes(sample, cp_isolation=_ENCODINGS).best()
        return best.encoding if best else marked


def suffix_of(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > max(MAX_UNPACKED_BYTES, MAX_PACKING * packed):
        raise BadFile(
            f"it unpacks past the limit: {MAX_UNPACKED_BYTES:,} bytes and {MAX_PACKING} times its size"
        )
