"""The options that several commands take. Each is also a STORYFOREST_* variable."""

from pathlib import Path
from typing import Annotated, Any

import typer

from storyforest.domain.article import forest_name
from storyforest.domain.dialect import DateOrder
from storyforest.linking.models import ProfileName
from storyforest.shells.monitoring.logs import LogFormat
from storyforest_models.encoder import Device
from storyforest_models.tagging import Architecture


def option(name: str, help: str, **more: Any) -> Any:
    return typer.Option(
        f"--{name}", envvar=f"STORYFOREST_{name.upper().replace('-', '_')}", help=help, **more
    )


Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files or folders of news; - is stdin.")]
StoreOption = Annotated[str, option("store", "An SQLite file, or redis://HOST:PORT.")]
ForestOption = Annotated[str, option("forest", "An independent set of stories.", callback=forest_name)]
ProfileOption = Annotated[
    ProfileName | None,
    option(
        "profile",
        "fast needs no encoder; deep adds a second opinion on pairs, and facts. "
        "Default: the forest's own, and standard for a new one.",
    ),
]
EncoderOption = Annotated[str, option("encoder", "The encoder: a Hugging Face name, or a folder.")]
DeviceOption = Annotated[Device, option("device", "Where the encoder runs.")]
TaggerOption = Annotated[
    Architecture | None, option("tagger", "Default: agged for English, etegan for Chinese.")
]
ModelsOption = Annotated[
    Path | None, option("models", "A folder from `train`, used before the shipped models.")
]
BATCH_SIZE = option("batch-size", "Articles for each commit.", min=1, max=10_000)
BatchSizeOption = Annotated[int, BATCH_SIZE]
KafkaOption = Annotated[str, option("kafka", "The brokers.", metavar="HOST:PORT")]
LogFormatOption = Annotated[LogFormat, option("log-format", "Logs go to stderr.")]
JsonOption = Annotated[bool, option("json", "Print JSON.")]
KeepTextOption = Annotated[
    bool,
    typer.Option(
        "--keep-text/--no-keep-text", envvar="STORYFOREST_KEEP_TEXT", help="Store articles' bodies."
    ),
]
# These four make a Dialect: Dialect.of(maps, timezone, date_order, encoding).
MapOption = Annotated[
    list[str] | None, option("map", "Read a field from this column. Repeatable.", metavar="FIELD=COLUMN")
]
TimezoneOption = Annotated[str, option("timezone", "Of dates that name none: Asia/Shanghai, +08:00.")]
DateOrderOption = Annotated[DateOrder | None, option("date-order", "Settles dates such as 05/03/2024.")]
EncodingOption = Annotated[str | None, option("encoding", "Of text files. Default: detected.")]
