"""The files that a command was given: read, reported on, and shown for --dry-run."""

from collections.abc import Iterator
from datetime import UTC
from pathlib import Path

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import BadArticle, StoryForestError
from storyforest.engine.spool import Spool
from storyforest.intake.files import STDIN, Opened, read_files
from storyforest.intake.layouts import locate
from storyforest.intake.source import BadFile, Item, Source
from storyforest.intake.validation import receive_all
from storyforest.shells.cli.terminal import note, plain, progress

_PREVIEWED = 3
_BINARY = ("Parquet", "xlsx", "xlsb", "xls", "ods", "DOCX", "RTF", "zip")


class Input:
    """Reads a command's files, prints each rejection, and counts what was accepted."""

    def __init__(self, files: list[Path], forest: str, dialect: Dialect) -> None:
        self._files = files
        self._forest = forest
        self._dialect = dialect
        self._row: object = None  # The last that was read.
        self._failed: list[str] = []
        self.accepted = self.rejected = self.undated = 0

    def articles(self, opened: Opened | None = None) -> Iterator[ReceivedArticle]:
        for received in receive_all(
            self._items(opened), self._forest, self._reject, self._warn, self._dialect
        ):
            self.accepted += 1
            self.undated += not (received.article.published_at or received.article.withdrawn)
            yield received

    def spool(self) -> Spool:
        """All of the articles, sorted by time."""
        with progress("Reading", None) as advance:

            def counted() -> Iterator[ReceivedArticle]:
                for received in self.articles():
                    advance(1)
                    yield received

            spool = Spool(counted())
        if self.undated:
            note(f"warning: {self.undated} undated, placed at today; see --map published_at=COLUMN.")
        return spool

    def preview(self, as_json: bool) -> None:
        """Each file's format, columns and first articles; or every article, as JSON Lines."""
        shown = 0

        def opened(source: Source, format: str) -> None:
            nonlocal shown
            shown = 0
            _say(f"{source.name}: {format}" + ("" if format in _BINARY else f", {source.encoding}"))

        for received in self.articles(None if as_json else opened):
            if as_json:
                print(received.article.model_dump_json(exclude_defaults=True))
            elif (shown := shown + 1) <= _PREVIEWED:
                self._show(received, with_columns=shown == 1)
        counts = (
            f"{self.accepted} to read, {self.undated} undated, {self.rejected} rejected; nothing was stored"
        )
        (note if as_json else print)(counts)
        self.check()

    def set_aside(self, received: ReceivedArticle, error: BadArticle) -> None:
        self._reject(f"article {received.id!r}", str(error))

    def check(self) -> None:
        """Raise if a named file could not be read, or no article could.

        A bad row, or a bad file in a folder, is no error while something else is good.
        """
        if not (self.accepted or self.rejected):
            note("warning: The input holds no articles.")
        if self._failed:
            raise StoryForestError(f"{', '.join(self._failed)} could not be read, or not to the end.")
        if self.rejected and not self.accepted:
            raise StoryForestError("No article could be read.")

    def _items(self, opened: Opened | None) -> Iterator[Item]:
        named = {"stdin" if str(file) == STDIN else str(file) for file in self._files}
        for place, row in read_files(self._files, self._dialect, opened):
            self._row = row
            if isinstance(row, BadFile) and place in named:
                self._failed.append(place)
            yield place, row

    def _show(self, received: ReceivedArticle, with_columns: bool) -> None:
        if with_columns and isinstance(self._row, dict):
            found = locate(self._row, self._dialect)
            _say(
                "  " + ", ".join(f"{field}={'.'.join(map(str, path))}" for field, (path, _) in found.items())
            )
            if received.article.metadata:
                _say(f"  metadata: {', '.join(received.article.metadata)}")
        article = received.article
        when = f"{received.moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if article.published_at else "undated"
        _say(f"  {'withdrawn' if article.withdrawn else when}  {article.id[:40]}  {article.masthead}")
        _say(f"    title: {article.title[:100]}")
        _say(
            f"    text:  {article.text[:70]}"
            + (f"… ({len(article.text):,})" if len(article.text) > 70 else "")
        )

    def _reject(self, place: str, reason: str) -> None:
        self.rejected += 1
        note(f"{place}: rejected: {reason}")

    def _warn(self, place: str, reason: str) -> None:
        note(f"{place}: warning: {reason}")


def _say(line: str) -> None:
    print(plain(line).plain.encode(errors="replace").decode())
