"""From one row, in whatever layout, to a valid article with its id and its time of receipt."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import (
    JsonValue,
    ValidationError,
)

from storyforest.domain.article import Article, ReceivedArticle, derived_id, explain
from storyforest.domain.dialect import PLAIN, Dialect
from storyforest.domain.errors import BadArticle
from storyforest.intake.json_faults import mended
from storyforest.intake.layouts import standardise

MAX_ARTICLE_BYTES = 900_000  # With its analysis, it still fits Kafka's default limit of 1 MB.
MAX_METADATA_DEPTH = 50
DECODER = json.JSONDecoder(
    parse_constant=lambda _: None, strict=False
)  # pandas writes NaN for an empty cell.


def receive(given: object, forest: str, received_at: datetime, dialect: Dialect = PLAIN) -> ReceivedArticle:
    """Validate an Article, a mapping in a known layout, or a JSON object as bytes. Raises BadArticle."""
    if isinstance(given, BadArticle):  # The reader has refused it already.
        raise given
    if isinstance(given, bytes):
        given = decode(given)
    if not isinstance(given, Article | Mapping):
        raise BadArticle(f"an article is a JSON object, and this is a {type(given).__name__}")
    try:
        fields = standardise(dict(given) if isinstance(given, Article) else given, dialect)
        article = Article.model_validate(fields)
        size = len(article.model_dump_json().encode())
        "".join(article.metadata).encode()  # pydantic lets a broken name through.
    except ValidationError as error:
        raise BadArticle(explain(error)) from None
    except ValueError:
        raise BadArticle(
            "it holds text that is not Unicode: half of an emoji, or another --encoding"
        ) from None
    if size > MAX_ARTICLE_BYTES:
        raise BadArticle(f"it takes {size:,} bytes, and the limit is {MAX_ARTICLE_BYTES:,}")
    if _depth(article.metadata) > MAX_METADATA_DEPTH:
        raise BadArticle(f"its metadata is nested too deeply; the limit is {MAX_METADATA_DEPTH} levels")
    settled = {"id": article.id or derived_id(article), "forest": article.forest or forest}
    return ReceivedArticle(article=article.model_copy(update=settled), received_at=received_at)


def decode(raw: bytes | str) -> object:
    """Parse JSON, and mend the faults in `json_faults` if need be. Raises BadArticle."""
    try:
        text = raw if isinstance(raw, str) else raw.decode("utf-8-sig")
        with suppress(json.JSONDecodeError):
            return DECODER.decode(text)
        return DECODER.decode(mended(text))
    except json.JSONDecodeError as error:
        raise BadArticle(f"not JSON ({error.msg}, column {error.colno})") from None
    except UnicodeDecodeError:
        raise BadArticle("not UTF-8 text") from None
    except (RecursionError, ValueError):
        raise BadArticle("its JSON is nested too deeply, or holds a number that is too long") from None


def _depth(value: JsonValue) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def receive_all(
    items: Iterable[tuple[str, object]],
    forest: str,
    reject: Callable[[str, str], None],
    warn: Callable[[str, str], None],
    dialect: Dialect = PLAIN,
) -> Iterator[ReceivedArticle]:
    """Validate and stamp (place, article) pairs. A bad one is reported with its place, and the rest go on."""
    last = datetime.min.replace(tzinfo=UTC)
    for place, item in items:
        # Strictly increasing, so that of two undated versions the later line wins.
        last = max(datetime.now(UTC), last + timedelta(microseconds=1))
        try:
            received = receive(item, forest, last, dialect)
        except BadArticle as error:
            reject(place, str(error))
            continue
        if received.is_from_the_future:
            warn(
                place,
                f"it is dated {received.article.published_at:%Y-%m-%d}, and is placed at today",
            )
        yield received
