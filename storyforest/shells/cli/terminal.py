"""Talking to a terminal. Articles' text is never markup, and never an escape sequence."""

import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import typer

from storyforest.domain.errors import StoryForestError
from storyforest.intake.scratch import lack_of_room
from storyforest.shells.cli.secret_files import read_secret_files
from storyforest_models.devices import naming_faults_of_machine
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress
    from rich.text import Text

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDTH_IN_A_PIPE = 200


def new_app(help: str) -> typer.Typer:
    return typer.Typer(help=help, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def run(make_app: Callable[[], typer.Typer]) -> None:
    """Build an app, and run the command line. A StoryForestError is printed as one line, and exits with 1."""
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115  Started with `>&-`, it has none.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # By default the collector rescans all of torch's objects every few hundred articles.
    gc.set_threshold(50_000)
    # pydantic would read the metadata of every installed package, to look for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    atexit.register(gc.freeze)  # Or it would scan every object several times as the process ends.
    try:
        read_secret_files()
        with naming_faults_of_machine(), _naming_a_full_disk():
            make_app()()
    except StoryForestError as error:
        note(f"error: {error}")
        sys.exit(1)


@contextmanager
def _naming_a_full_disk() -> Iterator[None]:
    """For the files that have no message of their own, which is mostly the output."""
    try:
        try:
            yield
        finally:
            with suppress(BrokenPipeError):
                sys.stdout.flush()
    except OSError as error:
        if not (cause := lack_of_room(error.strerror or "")):
            raise
        with suppress(OSError):
            sys.stdout.close()  # Or Python tries again at the exit, and reports it a second time.
        raise StoryForestError(f"{error.filename or 'The output'} cannot be written: {cause}.") from error


def without_controls(text: str) -> str:
    return _CONTROL.sub(" ", text)


def plain(text: str, style: str = "") -> "Text":
    """Text that is safe to print: it is never markup, and its control characters are spaces."""
    return Text(without_controls(text), style)


def stdout() -> "Console":
    return Console(width=None if sys.stdout.isatty() else _WIDTH_IN_A_PIPE)


def note(message: str) -> None:
    """Print a line to stderr."""
    print(without_controls(message), file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """A progress bar on stderr, if that is a terminal. It yields the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True, soft_wrap=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda count: bar.advance(task, count)
