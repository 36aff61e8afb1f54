"""The command that serves the API and the pages."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import StoryForestError
from storyforest.engine.pipeline import Pipeline
from storyforest.engine.settings import Settings
from storyforest.shells.cli import options
from storyforest.shells.cli.maintenance import KeepDaysOption
from storyforest.shells.cli.option_groups import MODEL_SETTINGS, with_dialect, with_kafka, with_settings
from storyforest.shells.cli.options import option
from storyforest.shells.cli.terminal import note
from storyforest.shells.kafka.settings import Kafka
from storyforest.shells.monitoring.logs import configure_logs, log
from storyforest.store import DEFAULT_STORE, is_redis

Several = list[str] | None


@with_kafka
@with_settings(*MODEL_SETTINGS, "keep_text")
@with_dialect(encoding=False)
def serve(
    settings: Settings,
    dialect: Dialect,
    host: Annotated[
        str, option("host", "Any but this machine's own needs tokens or --no-auth.")
    ] = "127.0.0.1",
    port: Annotated[int, option("port", "0 takes any that is free.", min=0, max=65535)] = 8000,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    kafka: Kafka | None = None,
    read_token: Annotated[Several, option("read-token", "Lets its bearer read. Repeatable.")] = None,
    write_token: Annotated[Several, option("write-token", "Lets its bearer read and write.")] = None,
    no_auth: Annotated[bool, option("no-auth", "Let anyone on the network read and write.")] = False,
    allow_host: Annotated[
        Several, option("allow-host", "A name of this server, if it has no tokens.")
    ] = None,
    saved: Annotated[
        Path | None, option("searches", "A TOML file of alerts' destinations, and searches.")
    ] = None,
    keep_days: KeepDaysOption = None,
    index: options.IndexOption = None,
    log_format: options.LogFormatOption = "text",
) -> None:
    """Serve the API and the pages. With --kafka, writes go to the workers; without, they are done here."""
    from storyforest.shells.alerts.settings import AlertSettings, read_settings
    from storyforest.shells.web.access import Access
    from storyforest.shells.web.app import ServerSettings, create_app
    from storyforest.shells.web.server import Server, address_of, listen

    if kafka and not is_redis(store):
        raise StoryForestError("With --kafka, --store must be the workers' Redis: redis://HOST:PORT.")
    is_local = _is_loopback(host)
    access = Access(_tokens(read_token), _tokens(write_token), allow_host or (), is_local)
    if not (is_local or no_auth or access.read_tokens or access.write_tokens):
        raise StoryForestError(
            f"On {host}, other machines could read and change the store. "
            "Set STORYFOREST_READ_TOKEN and STORYFOREST_WRITE_TOKEN, or pass --no-auth."
        )
    server_settings = ServerSettings(
        store,
        forest,
        Pipeline(settings),
        kafka,
        access,
        read_settings(saved) if saved else AlertSettings(),
        dialect,
        keep_days,
        index,
    )
    configure_logs(log_format)
    with listen(host, port) as listener:
        app = create_app(server_settings)
        for warning in app.state.store.warnings():
            log.warning(warning)
        (note if log_format == "text" else log.info)(f"Story Forest is at {address_of(listener)}")
        Server(app).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _tokens(given: Several) -> list[str]:
    return [token.strip() for token in given or () if token.strip()]
