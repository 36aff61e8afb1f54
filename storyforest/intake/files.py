"""Files, folders, request bodies and messages, in whatever format, as (place, row) items for `receive`."""

import gzip
import io
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from email.message import Message
from pathlib import Path, PurePath

from storyforest.domain.dialect import PLAIN, Dialect
from storyforest.domain.errors import BadArticle, NoRoom, StoryForestError
from storyforest.intake.formats import SUFFIXES, format_of, suffix_for
from storyforest.intake.jsons import items_in
from storyforest.intake.scratch import lack_of_room, scratch_file, seekable_copy
from storyforest.intake.source import CHUNK, MAX_RECORD, BadFile, Item, Source, check_unpacked, suffix_of
from storyforest.intake.validation import decode

STDIN = "-"

Opened = Callable[[Source, str], None]  # Is told of each source, and the name of its format.


def read_files(
    paths: Iterable[str | Path], dialect: Dialect = PLAIN, opened: Opened | None = None
) -> Iterator[Item]:
    """The rows of some files and folders, each with its place. "-" is standard input.

    A fault is yielded in a row's place, as a BadArticle or a BadFile. It raises only if one of the `paths`
    cannot be opened, or if there is no room for a temporary file.
    """
    for path in map(str, paths):
        if path == STDIN or not Path(path).is_dir():
            with _open(path, dialect) as source:
                yield from _read(source, opened)
            continue
        for member in sorted(Path(path).rglob("*")):
            if member.is_file() and not _is_clutter(member.relative_to(path)):
                try:
                    with _open(str(member), dialect) as source:
                        yield from _read(source, opened, is_member=True)
                except NoRoom:
                    raise
                except StoryForestError as error:
                    yield str(member), BadFile(str(error))


def read_bytes(
    data: bytes,
    content_type: str = "",
    dialect: Dialect = PLAIN,
    name: str = "body",
    opened: Opened | None = None,
) -> Iterator[Item]:
    """Like `read_files`, for a request's body or a Kafka message. It raises only NoRoom."""
    if data.startswith(b"{") and len(data) < MAX_RECORD and not dialect.encoding:
        with suppress(BadArticle):
            value = decode(data)
            if (items := list(items_in(value, name, dialect))) == [(name, value)]:
                return iter(items)  # Nearly every message is one article, and needs nothing more.
    return _read(source_of(data, content_type, dialect, name), opened)


def source_of(data: bytes, content_type: str, dialect: Dialect, name: str) -> Source:
    header = Message()
    header["content-type"] = content_type or "application/octet-stream"
    suffix, charset = suffix_for(header.get_content_type()), header.get_content_charset("")
    return Source(name, io.BytesIO(data), dialect, suffix, charset, is_file=False)


def read_lines(paths: Iterable[str | Path]) -> Iterator[tuple[str, bytes | BadArticle]]:
    """Each line that is not blank, with its place, for training files that hold no articles."""
    for path in map(str, paths):
        with _open(path, PLAIN) as packed, _unpacked(packed) as (source, damage):
            if damage:
                raise StoryForestError(f"{source.name} cannot be read: {damage}.")
            for number, line in enumerate(source.lines(), 1):
                if isinstance(line, BadArticle):
                    yield f"{source.name}:{number}", line
                elif line.strip():
                    yield f"{source.name}:{number}", line.encode(errors="surrogateescape")


def _read(
    packed: Source, opened: Opened | None = None, is_member: bool = False, depth: int = 0
) -> Iterator[Item]:
    try:
        if is_member and packed.suffix not in SUFFIXES:
            raise BadFile(f"{packed.suffix} is not a kind of file that holds news")
        with _unpacked(packed) as (source, damage):
            name, reader = format_of(source)
            if opened:
                opened(source, name)
            yield from reader(source) if reader else _read_archive(source, opened, depth)
            if damage:
                raise damage
    except NoRoom:
        raise
    except BadArticle as error:
        yield packed.name, BadFile(str(error))
    except Exception as error:  # Each format's library has its own errors for a damaged file.
        if isinstance(error, OSError) and lack_of_room(error.strerror or ""):
            raise
        yield packed.name, BadFile(f"it cannot be read ({type(error).__name__}: {str(error)[:200]})")


def _read_archive(source: Source, opened: Opened | None, depth: int) -> Iterator[Item]:
    if depth:
        raise BadFile("it is an archive inside an archive; unpack it")
    with zipfile.ZipFile(source.file) as archive:
        for name in sorted(archive.namelist()):
            if not name.endswith("/") and not _is_clutter(PurePath(name)):
                with archive.open(name) as file, seekable_copy(file) as copy:
                    member = Source(f"{source.name}/{name}", copy, source.dialect, suffix_of(name))
                    yield from _read(member, opened, is_member=True, depth=depth + 1)


def _is_clutter(path: PurePath) -> bool:
    """Hidden files, Office's locks, and the pictures and frames that a browser saves beside a page."""
    is_beside_a_page = any(folder.endswith("_files") for folder in path.parts[:-1])
    return is_beside_a_page or any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


@contextmanager
def _open(path: str, dialect: Dialect) -> Iterator[Source]:
    try:
        file = sys.stdin.buffer if path == STDIN else Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise StoryForestError(f"{path} cannot be read: {error.strerror}.") from error
    with seekable_copy(file) if path == STDIN or not file.seekable() else file as seekable:
        yield Source("stdin" if path == STDIN else path, seekable, dialect, suffix_of(path))


@contextmanager
def _unpacked(source: Source) -> Iterator[tuple[Source, BadFile | None]]:
    """Of a gzip file that is cut short, the part that can be had, and the fault."""
    if source.start(2) != b"\x1f\x8b":
        yield source, None
        return
    source.file.seek(0)
    damage = None
    with gzip.open(source.file) as file, scratch_file() as copy:
        try:
            while chunk := file.read1(CHUNK):
                copy.write(chunk)
                check_unpacked(copy.tell(), source.file.tell())
        except (EOFError, gzip.BadGzipFile) as error:
            damage = BadFile(f"its gzip is cut short or damaged ({error})")
        copy.flush()
        yield replace(source, file=copy), damage
