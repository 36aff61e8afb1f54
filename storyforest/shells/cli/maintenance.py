"""The commands that look after a store."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from storyforest.domain.article import forest_name
from storyforest.engine import backups, retention
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.settings import Settings
from storyforest.engine.stores import open_store, with_index
from storyforest.shells.cli import options
from storyforest.shells.cli.option_groups import with_settings
from storyforest.shells.cli.terminal import note, plain, progress
from storyforest.store import DEFAULT_STORE, copies, integrity, is_redis
from storyforest.store.contract import Store
from storyforest.views.search.upkeep import tend_index

_PROBLEMS_SHOWN = 100

_KEEP_DAYS = options.option("keep-days", "Remove the articles that are older than this.", min=1, max=100_000)
KeepDaysOption = Annotated[int | None, _KEEP_DAYS]
OneForestOption = Annotated[
    str | None,
    options.option(
        "forest",
        "Only this forest. Default: all.",
        callback=lambda name: name if name is None else forest_name(name),
    ),
]
ReplaceOption = Annotated[bool, options.option("replace", "Overwrite forests of the same names.")]


def backup(
    file: Annotated[Path, typer.Argument(help="A new file.")],
    store: options.StoreOption = DEFAULT_STORE,
    forest: OneForestOption = None,
) -> None:
    """Check the store, and save it in one file. Its writers may carry on."""
    with _tidy_on_signals(), _source(store) as source, progress("Saving", None) as advance:
        forests = backups.back_up(source, file, forest, advance)
    _report(forests, "saved")


def restore(
    file: Annotated[Path, typer.Argument(help="A file from `backup`.")],
    store: options.StoreOption = DEFAULT_STORE,
    forest: OneForestOption = None,
    replace: ReplaceOption = False,
) -> None:
    """Put a backup's forests in the store."""
    _transfer(str(file), store, forest, replace=replace, restoring=True)


def copy(
    source: Annotated[str, typer.Argument(help="An SQLite file, or redis://HOST:PORT.")],
    target: Annotated[str, typer.Argument(help="Another.")],
    forest: OneForestOption = None,
    replace: ReplaceOption = False,
) -> None:
    """Copy forests from one store to another. The source's writers may carry on."""
    _transfer(source, target, forest, replace=replace, restoring=False)


def check(store: options.StoreOption = DEFAULT_STORE, forest: OneForestOption = None) -> None:
    """Verify every invariant of the store. Exits with 1 if any is broken."""
    damaged = False
    with _source(store) as opened:
        opened.verify()
        for warning in opened.warnings():
            note(f"warning: {warning}")
        if not (forests := copies.forests_of(opened, forest)):
            note(f"{opened.address} holds no forest.")
        for name in forests:
            with progress("Checking", None) as advance:
                problems = integrity.check(opened.of(name), advance)
                shown = list(islice(problems, _PROBLEMS_SHOWN))
                count = len(shown) + sum(1 for _ in problems)
            for outcome in (*shown, f"{count} problem{'s' * (count > 1)}" if count else "sound"):
                _report([name], outcome)
            damaged |= count > 0
    raise typer.Exit(int(damaged))


@with_settings("models")
def expire(
    settings: Settings,
    keep_days: Annotated[int, _KEEP_DAYS],
    store: options.StoreOption = DEFAULT_STORE,
    forest: OneForestOption = None,
    index: options.IndexOption = None,
) -> None:
    """Remove old articles for good, with the events and stories that they leave empty."""
    pipeline = Pipeline(settings)
    with closing(with_index(open_store(store, "", create=False), index)) as opened:
        for name in copies.forests_of(opened, forest):
            engine, removed = pipeline.engine(opened.of(name)), 0
            relaying = is_redis(store) and engine.relayed > 0
            with progress("Removing", None) as advance:
                for count in retention.expire(engine, keep_days, relaying=relaying):
                    removed += count
                    advance(count)
            tend_index(engine.store, at_once=True)
            _report([name], f"{removed} removed")


def _source(location: str) -> closing[Store]:
    return closing(open_store(location, "", create=False, read_only=True))


def _transfer(source: str, target: str, forest: str | None, *, replace: bool, restoring: bool) -> None:
    with _tidy_on_signals(), _source(source) as opened, progress("Copying", None) as advance:
        done = backups.transfer(opened, target, forest, replace=replace, restoring=restoring, advance=advance)
    _report(done.forests, "restored" if restoring else "copied")
    _report(done.rescued, "rescued from the damaged file")
    if done.set_aside:
        note(
            f"{target} was damaged, and is now {done.set_aside}. Only the forests listed are in the new one."
        )


@contextmanager
def _tidy_on_signals() -> Iterator[None]:
    """SIGTERM and a closed terminal unwind like Ctrl-C, so that unfinished files are removed."""
    with ExitStack() as restore:
        for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                before = signal.signal(number, lambda number, _: sys.exit(128 + number))
                restore.callback(signal.signal, number, before)
        yield


def _report(forests: list[str], outcome: str) -> None:
    for name in forests:
        print(plain(f"{name}: {outcome}"))
