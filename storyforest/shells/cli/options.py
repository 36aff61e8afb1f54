"""The options that several commands take. Each is also a STORYFOREST_* variable.

Those that make up one object, such as `Settings`, are in `option_groups.py`.
"""

from pathlib import Path
from typing import Annotated, Any

import typer

from storyforest.domain.article import forest_name
from storyforest.domain.profile import ProfileName
from storyforest.shells import LogFormat


def variable_of(name: str) -> str:
    return "STORYFOREST_" + name.upper().replace("-", "_")


def option(name: str, help: str, **more: Any) -> Any:
    return typer.Option(f"--{name}", envvar=variable_of(name), help=help, **more)


Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files or folders of news; - is stdin.")]
StoreOption = Annotated[str, option("store", "An SQLite file, or redis://HOST:PORT.")]
IndexOption = Annotated[
    Path | None,
    option("index", "A folder for the search index. Default: beside the file, or for Redis in ~/.cache."),
]
ForestOption = Annotated[str, option("forest", "An independent set of stories.", callback=forest_name)]
# For the commands that only read. It lets a script pass the same options to every command.
ProfileOption = Annotated[ProfileName | None, option("profile", "Ignored: all profiles are read alike.")]
BATCH_SIZE = option("batch-size", "Articles for each commit.", min=1, max=10_000)
BatchSizeOption = Annotated[int, BATCH_SIZE]
LogFormatOption = Annotated[LogFormat, option("log-format", "Logs go to stderr.")]
JsonOption = Annotated[bool, option("json", "Print JSON.")]
