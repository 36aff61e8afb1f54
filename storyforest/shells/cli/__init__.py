"""The `storyforest` command. Results go to stdout, progress and warnings to stderr.

`_COMMANDS` lists the commands, each a function in one of this package's modules. `options` and
`option_groups` hold the flags that they share, and `drawings` their tables and trees.
"""

from collections.abc import Callable

from storyforest.shells.cli import (
    analysis,
    comparison,
    feeds,
    ingestion,
    maintenance,
    operations,
    queries,
    searches,
    server,
    training,
)
from storyforest.shells.cli.terminal import new_app, run

app = new_app("News articles in, story trees out.")
_COMMANDS: tuple[Callable[..., None], ...] = (
    ingestion.ingest,
    searches.stories,
    queries.show,
    queries.export,
    analysis.analyse,
    comparison.compare,
    *server.COMMANDS,
    searches.mcp,
    *feeds.COMMANDS,
    ingestion.publish,
    ingestion.reanalyse,
    training.evaluate,
    training.train,
    *maintenance.COMMANDS,
    *operations.COMMANDS,
)
for command in _COMMANDS:
    app.command()(command)


def main() -> None:
    run(app)
