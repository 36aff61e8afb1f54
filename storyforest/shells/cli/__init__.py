"""The `storyforest` command. Results go to stdout, progress and warnings to stderr.

`COMMANDS` lists the commands, each a function in one of this package's modules. `options` and
`option_groups` hold the flags that they share, and `drawings` their tables and trees.
"""

import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from storyforest.shells.cli.terminal import new_app, run

# From each command to the module that has a function of that name, in the order of --help.
COMMANDS = {
    "ingest": "ingestion",
    "stories": "searches",
    "show": "queries",
    "export": "exports",
    "analyse": "analysis",
    "compare": "comparison",
    "events": "searches",
    "articles": "searches",
    "counts": "searches",
    "shares": "reports",
    "briefing": "reports",
    "entities": "searches",
    "topics": "queries",
    "serve": "server",
    "mcp": "searches",
    "follow": "feeds",
    "publish": "ingestion",
    "reanalyse": "ingestion",
    "evaluate": "training",
    "train": "training",
    "backup": "maintenance",
    "restore": "maintenance",
    "copy": "maintenance",
    "check": "maintenance",
    "expire": "maintenance",
    "forests": "forests",
    "drop": "forests",
    "purge": "forests",
    "doctor": "operations",
    "rejected": "rejections",
    "webhooks": "operations",
}


def app_for(arguments: Sequence[str]) -> typer.Typer:
    """An app with the command that the arguments name, so that no other is imported; or else with all."""
    app = new_app("News articles in, story trees out.")
    app.callback()(lambda: None)  # Without one, typer would run a lone command without its name.
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        app.command(name)(getattr(import_module(f"{__name__}.{COMMANDS[name]}"), name))
    return app


def main() -> None:
    run(lambda: app_for(sys.argv[1:]))
