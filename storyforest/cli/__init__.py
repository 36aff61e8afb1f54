"""The `storyforest` command. Results go to stdout, progress and warnings to stderr."""

from collections.abc import Callable

from storyforest.cli import (
    analysing,
    comparing,
    following,
    keeping,
    learning,
    operating,
    reading,
    serving,
    writing,
)
from storyforest.cli.terminal import new_app, run

app = new_app("News articles in, story trees out.")
_COMMANDS: tuple[Callable[..., None], ...] = (
    writing.ingest,
    reading.stories,
    reading.show,
    reading.export,
    analysing.analyse,
    comparing.compare,
    *serving.COMMANDS,
    *following.COMMANDS,
    writing.publish,
    writing.reanalyse,
    learning.evaluate,
    learning.train,
    *keeping.COMMANDS,
    *operating.COMMANDS,
)
for command in _COMMANDS:
    app.command()(command)


def main() -> None:
    run(app)
