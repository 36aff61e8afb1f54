"""One file, request body or message, and the limits on what it may hold."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import IO

from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import BadArticle
from storyforest.intake.charsets import encoding_of

# Escapes can take six characters for each byte of an article within its limit.
MAX_RECORD = 6_000_000
MAX_UNPACKED_BYTES = 100_000_000  # Beyond this, only up to MAX_PACKING times the packed size.
MAX_PACKING = 100  # News packs about 3 to 1.
CHUNK = 1 << 16
NOT_TEXT = "it is not text, or its encoding is unusual or mixed; name it with --encoding"
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

Item = tuple[str, object]  # A place, such as "news.csv:12", and the row or the BadArticle that is there.


class BadFile(BadArticle):
    """A whole file, or the rest of it, cannot be read. Other files go on."""


@dataclass(frozen=True)
class Source:
    """One input, with its encoding and several ways to read it. Each format's reader is given one."""

    name: str
    file: IO[bytes]  # Seekable: each reader starts it again.
    dialect: Dialect
    suffix: str = ""  # What its name or its content type says that it is.
    charset: str = ""  # What its content type says.
    is_file: bool = True  # A server's --map is for some of its senders, but a file must have the column.

    @property
    def size(self) -> int:
        return self.file.seek(0, io.SEEK_END)

    def start(self, size: int = -1) -> bytes:
        """The first `size` bytes."""
        self.file.seek(0)
        return self.file.read(size)

    @cached_property
    def head(self) -> str:
        """The start of the text, or "" if it is not text."""
        if not self.encoding:
            return ""
        with self.text() as text:
            return text.read(CHUNK).lstrip()

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """The source as a text stream.

        Bytes that do not decode become lone surrogates, and cost one article.
        """
        if not self.encoding:
            raise BadFile(NOT_TEXT)
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        self.file.seek(0)
        text = io.TextIOWrapper(self.file, encoding, "surrogateescape")
        try:
            yield text
        finally:
            if not self.file.closed:
                text.detach()

    def lines(self) -> Iterator[str | BadArticle]:
        """Each line, or a BadArticle in place of one that is too long."""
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

    def whole(self) -> str:
        with self.text() as text:
            return text.read().encode(errors="replace").decode()

    @cached_property
    def encoding(self) -> str | None:
        """A byte-order mark overrules --encoding, since a folder may hold files with one and without."""
        if self.dialect.encoding and not self.start(3).startswith(_MARKS):
            return self.dialect.encoding
        return encoding_of(self.file, self.charset)


def suffix_of(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def check_unpacked(unpacked: int, packed: int) -> None:
    """Raise BadFile if a compressed file unpacks to more than is allowed."""
    if unpacked > max(MAX_UNPACKED_BYTES, MAX_PACKING * packed):
        raise BadFile(
            f"it unpacks past the limit: {MAX_UNPACKED_BYTES:,} bytes and {MAX_PACKING} times its size"
        )
