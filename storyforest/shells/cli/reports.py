"""The commands that report on a search: the briefing, and share of voice."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.errors import StoryForestError
from storyforest.engine.settings import Settings
from storyforest.shells.cli import drawings, options
from storyforest.shells.cli.searches import ByOption, CsvOption, KeysOption, Words, searcher, with_filters
from storyforest.shells.cli.tables import print_drawing
from storyforest.shells.cli.terminal import note
from storyforest.shells.web import TextFormat, briefing_text
from storyforest.store import DEFAULT_STORE
from storyforest.store.contract import ChangesExpired
from storyforest.views import formats
from storyforest.views.briefing.compilation import briefing_of
from storyforest.views.briefing.period import STORIES_TO_READ, Period
from storyforest.views.filters import BadQuery, parse
from storyforest.views.shares import Contest, shares_of


@with_filters
def briefing(
    filters: dict[str, object],
    settings: Settings,
    query: Words = None,
    # These have no variables: one that is meant for a list or an export must not change a briefing.
    cursor: Annotated[
        str | None, typer.Option("--cursor", help=Period.model_fields["cursor"].description)
    ] = None,
    cursor_file: Annotated[
        Path | None,
        typer.Option(
            "--cursor-file", help="Read the cursor from this file, if it exists, and write the next."
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", help=f"Stories. Default: {STORIES_TO_READ}, or all as JSON.")
    ] = None,
    format: Annotated[TextFormat, typer.Option("--format", help="The HTML is for an email.")] = "markdown",
    site: Annotated[
        str | None, options.option("site", "The address of `serve`, for links to its pages.", metavar="URL")
    ] = None,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    index: options.IndexOption = None,
    profile: options.ProfileOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Tell what is new in a search: the stories that began or grew. --since also takes 24h or 7d."""
    if cursor and cursor_file:
        raise BadQuery("Give --cursor or --cursor-file, not both.")
    period = parse(
        Period,
        q=" ".join(query or ()),
        cursor=_kept_cursor(cursor_file) if cursor_file else cursor,
        limit=STORIES_TO_READ if limit is None and not as_json else limit,
        **filters,
    )
    with searcher(store, forest, index, settings, needs_index=True) as reader:
        try:
            found = briefing_of(reader, period)
        except ChangesExpired as error:
            raise ChangesExpired(f"{error} Delete {cursor_file} first." if cursor_file else error) from None
    sys.stdout.write(
        found.model_dump_json() + "\n" if as_json else briefing_text(found, format, site, forest)
    )
    sys.stdout.flush()  # A briefing that could not be written must be made again.
    if cursor_file:
        _keep_cursor(cursor_file, found.next_cursor)
    elif not as_json:
        note(f"For what comes after this: --cursor {found.next_cursor}")


@with_filters
def shares(
    filters: dict[str, object],
    settings: Settings,
    compare: Annotated[list[str], typer.Argument(metavar="QUERY...", help="Each argument is one search.")],
    by: ByOption = "day",
    limit: KeysOption = None,
    store: options.StoreOption = DEFAULT_STORE,
    forest: options.ForestOption = DEFAULT_FOREST,
    index: options.IndexOption = None,
    profile: options.ProfileOption = None,
    as_json: options.JsonOption = False,
    as_csv: CsvOption = False,
) -> None:
    """Compare searches as share of voice. The table has the totals; the CSV and the JSON have each key's."""
    contest = parse(Contest, compare=compare, by=by, limit=limit, **filters)
    with searcher(store, forest, index, settings, needs_index=True) as reader:
        found = shares_of(reader, contest)
    if as_json:
        print(found.model_dump_json())
    elif as_csv:
        sys.stdout.writelines(formats.to_csv(found.items, formats.SHARE_COLUMNS))
    else:
        print_drawing(drawings.share_table(found))


def _kept_cursor(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise StoryForestError(f"The cursor cannot be read: {error}") from None


def _keep_cursor(path: Path, cursor: str) -> None:
    """By a rename, so that a kill leaves the old cursor or the new one."""
    try:
        draft = path.with_name(f"{path.name}.new")
        draft.write_text(f"{cursor}\n")
        draft.replace(path)
    except OSError as error:
        raise StoryForestError(f"The cursor {cursor} cannot be kept: {error}") from None
