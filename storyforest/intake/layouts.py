"""The names that other tools give to an article's fields, and how they write the values."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from storyforest.domain.article import GOLD_LABELS
from storyforest.domain.dates.foreign import gregorian, is_thai
from storyforest.domain.dates.parser import parse_date
from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import BadArticle
from storyforest.domain.publishers import host_of
from storyforest.domain.redirects import direct_link
from storyforest.intake.markup import tidy, tidy_title

# The first name that has a value is read. Letter case, spaces and punctuation do not count.
_NAMES = {
    "id": "id article_id uri AN accession_number stories_id doc_id document_id _id guid uuid 文章id",
    "title": "title headline headlines HD article_title news_title webTitle 标题 標題 新闻标题 文章标题 题目 "
    "タイトル 見出し 제목 Titel titre título titular titolo заголовок",
    "text": "text maintext plaintext body_text full_text article_text content_text articleBody "
    "fields.bodyText content body bodies body_html body_xhtml content_html raw_text story_text TD article "
    "正文 内容 內容 內文 新闻内容 文章内容 新闻正文 全文 "
    "description description_text description_html descriptions summary abstract lead_paragraph excerpt "
    "snippet 摘要 本文 본문 내용 texte texto testo текст",
    "published_at": "published_at date_publish publishing_date publish_date published_date date_published "
    "publication_date pubDate published publish_time pub_time webPublicationDate dateTimePub firstcreated "
    "PD 发布时间 發布時間 發佈時間 发布日期 發布日期 发表时间 date_gmt datetime date seendate timestamp "
    "日期 时间 時間 created_at time versioncreated updated "
    "公開日 掲載日 日付 日時 일자 날짜 Datum fecha дата",
    "updated_at": "updated_at versioncreated date_modify date_modified modified_at last_modified "
    "updated_date modified_gmt modified updated 更新时间 更新時間 修改时间",
    "withdrawn": "withdrawn pubstatus",
    "source": "source source_name publisher SN publication media_name outlet sitename source_hostname "
    "source_domain domain hostname 来源 來源 新闻来源 文章来源 媒体 媒體 "
    "publication_title pubtitle 媒体名 出典 언론사 Quelle fuente fonte источник",
    "url": "url link article_url web_url canonical_url permalink 链接 連結 网址 網址 原文链接",
    "lang": "lang language LA meta_lang 语言 語言",
    "forest": "forest",
}
DATES = ("published_at", "updated_at")
# Where a value is an object, such as NewsAPI's source or a ninjs headline, it is under one of these.
_INNER_NAMES = ("name", "value", "main", "rendered", "title", "$date", "$oid", "$numberLong", "domain")
_NOTHING = frozenset(
    ("", "None", "null", "NULL", "nan", "NaN", "NaT", "N/A", "n/a", "NA", "#N/A", "\\N", "-")
)
_PLACEHOLDERS = _NOTHING | {"0000-00-00", "0000-00-00 00:00:00", "ONLY AVAILABLE IN PAID PLANS"}
_STATUSES = {"usable": False, "withheld": True, "canceled": True, "cancelled": True, "是": True, "否": False}
_LANGUAGES = {"english": "en", "eng": "en", "chinese": "zh", "zho": "zh", "中文": "zh", "英文": "en"}
_CLOCK = re.compile(r"\d\d?:\d\d.{0,15}")
_ARTICLE_ADDRESS = re.compile(r"https?://[^/\s]+/\S+")
_GOOGLE_NEWS = ("https://news.google.com/", "http://news.google.com/")
_NOT_OF_A_NAME = re.compile(r"\(.*\)\s*$|[\W_]")

Row = Mapping[Any, Any]
Path = tuple[Any, ...]  # A key of a row, then those of the objects under it.


def plain_name(name: object) -> str:
    """A column's name without case, spaces, punctuation or a last remark in brackets."""
    return _NOT_OF_A_NAME.sub("", unicodedata.normalize("NFKC", str(name)[:200]).casefold())


def fields_among(columns: Iterable[object], dialect: Dialect) -> set[str]:
    """The fields of an article that these columns can fill."""
    return set(_plan(tuple(columns), dialect.columns))


def is_usable(columns: Iterable[object], dialect: Dialect) -> bool:
    """Whether one of the columns can give a title, a text or a withdrawal."""
    return not fields_among(columns, dialect).isdisjoint(("title", "text", "withdrawn"))


def locate(row: Row, dialect: Dialect, fields: Container[str] = _NAMES) -> dict[str, tuple[Path, Any]]:
    """For each field that the row has, where it is and its value."""
    found: dict[str, tuple[Path, Any]] = {}
    for field, paths in _plan(tuple(row), dialect.columns).items():
        for path in paths if field in fields else ():
            value = _value(row, path)
            if value is None or (isinstance(value, bool) and field in DATES):  # As in "published": true.
                continue
            first, chosen = found.setdefault(field, (path, value))
            if path is not first and value != chosen and _spelling(path) == _spelling(first):
                raise BadArticle(f"{field} is given twice, with different values")
    return found


def standardise(row: Row, dialect: Dialect) -> dict[str, Any]:
    """The row under the article's own field names. Whatever is not read goes to `metadata`."""
    found = locate(row, dialect)
    fields = {field: value for field, (_, value) in found.items()}
    read = {path[0] for path, _ in found.values() if not isinstance(row[path[0]], dict | list)}
    read |= {found[field][0][0] for field in ("title", "text") if field in found}
    metadata: dict[str, Any] = {}
    for key, value in row.items():
        name = str(key).strip().lower()
        if name == "metadata" and isinstance(value, Mapping):
            metadata.update(value)
        elif name == "lp" and isinstance(value, str):  # Factiva keeps the lead apart from the rest.
            fields["text"] = f"{value}\n{fields.get('text', '')}".strip()
        elif name in ("time", "et") and _CLOCK.fullmatch(str(value)) and _is_day(fields.get("published_at")):
            fields["published_at"] = f"{str(fields['published_at']).removesuffix('T00:00:00')} {value}"
        elif not (key in read or name in GOLD_LABELS or (name in _NAMES and _is_blank(value))):
            metadata[key] = value
    _settle(fields, dialect)
    return fields | {"metadata": metadata}


def _settle(fields: dict[str, Any], dialect: Dialect) -> None:
    if fields.get("title") == "[Removed]":
        raise BadArticle("it is NewsAPI's placeholder for a removed article")
    for field in ("id", "url", "source", "lang", "withdrawn"):
        if isinstance(value := fields.get(field), str):
            fields[field] = value.strip()
    if isinstance(id := fields.get("id"), float) and id.is_integer():
        fields["id"] = int(id)
    if "url" not in fields and _ARTICLE_ADDRESS.fullmatch(
        str(fields.get("source"))
    ):  # As trafilatura has it.
        fields["url"] = fields["source"]
        fields["source"] = fields["url"].split("/")[2]
    for field, spellings in (("withdrawn", _STATUSES), ("lang", _LANGUAGES)):
        if isinstance(value := fields.get(field), str):
            fields[field] = spellings.get(value.lower().removeprefix("stat:"), value)
    if isinstance(fields.get("url"), str):
        _follow_redirect(fields)
    for field in DATES:
        if field in fields:
            fields[field] = _moment(field, gregorian_date(fields[field], fields), dialect)
    for field, clean in (("title", tidy_title), ("text", tidy)):
        if isinstance(fields.get(field), str) and not dialect.verbatim:
            fields[field] = clean(fields[field])
    if str(fields.get("url")).startswith(_GOOGLE_NEWS) and not dialect.verbatim:
        _drop_publisher_name(fields)


def gregorian_date(date: object, fields: Row) -> object:
    """A Thai article's year is Buddhist, even in a date that is all figures."""
    if str(fields.get("lang"))[:2] != "th" and not is_thai(
        str(fields.get("title") or fields.get("text"))[:200]
    ):
        return date
    return gregorian(str(date), in_thai=True) if isinstance(date, str | datetime) else date


def _follow_redirect(fields: dict[str, Any]) -> None:
    """A row that names its publisher keeps its link, and with it the id that is derived from the link."""
    link, source = fields["url"], fields.get("source")
    if (direct := direct_link(link)) != link and (
        not source or f".{host_of(link)}".endswith(f".{host_of(str(source))}")
    ):
        fields["url"], fields["source"] = direct, host_of(direct)


def _drop_publisher_name(fields: dict[str, Any]) -> None:
    """Google News puts it after each title. Its description is only that again, or a list of such links."""
    title, text, source = (str(fields.get(field) or "") for field in ("title", "text", "source"))
    bare = title
    while source and bare.endswith(f" - {source}"):
        bare = bare.removesuffix(f" - {source}")
    if bare and bare != title:
        fields["title"] = bare
        first_line = " ".join(text.partition("\n")[0].split())
        if first_line.startswith(" ".join(bare.split())) and first_line.endswith(source):
            fields["text"] = ""


def _moment(field: str, value: object, dialect: Dialect) -> datetime | None:
    try:
        moment = None if value in (0, "0") else parse_date(value, dialect)
    except ValueError as error:
        raise BadArticle(f"{field}: {error}") from None
    # The zero of a clock is what programs write when they have no date.
    return moment if moment and moment.timestamp() and moment.year > 1 else None


@lru_cache(maxsize=256)
def _plan(keys: tuple[object, ...], columns: tuple[tuple[str, str], ...]) -> dict[str, list[Path]]:
    """For each field, the places to look in a row that has these keys, best first."""
    by_name: dict[str, list[object]] = {}
    for key in keys:
        by_name.setdefault(plain_name(key), []).append(key)

    def paths(column: str) -> list[Path]:
        outer, *inner = column.split(".")
        nested = by_name.get(plain_name(outer), []) if inner else []
        return [(key,) for key in by_name.get(plain_name(column), [])] + [(key, *inner) for key in nested]

    mapped = {field: [(name,)] if name in keys else paths(name) for field, name in columns if name}
    taken = {path for each in mapped.values() for path in each}
    plan = {}
    for field, names in _NAMES.items():
        known = (path for name in names.split() for path in paths(name) if path not in taken)
        if (field, "") not in columns and (places := mapped.get(field) or list(dict.fromkeys(known))):
            plan[field] = places
    return plan


def _value(row: Row, path: Path) -> Any:
    value = row[path[0]]
    for key in path[1:]:
        value = value.get(key) if isinstance(value, Mapping) else None
    if isinstance(value, str):
        return None if _is_blank(value) else value
    if isinstance(value, list) and str(path[0]).strip().lower() in ("headlines", "bodies", "descriptions"):
        # In ninjs these are renderings of one thing. Any other list is of paragraphs.
        value = sorted(value, key=lambda each: isinstance(each, dict) and each.get("role") != "main")[:1]
    if isinstance(value, list):
        parts = [part for part in map(_inner, value) if part is not None]
        value = "\n".join(parts) if all(isinstance(part, str) for part in parts) else value
    value = _inner(_inner(value))
    return None if _is_blank(value) else value


def _inner(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return next((value[name] for name in _INNER_NAMES if value.get(name)), None)


def _is_blank(value: object) -> bool:
    return value.strip() in _PLACEHOLDERS if isinstance(value, str) else value is None or value != value


def _is_day(value: object) -> bool:
    return isinstance(value, str) and ":" not in value.removesuffix("T00:00:00") and len(value) < 30


def _spelling(path: Path) -> str:
    return ".".join(map(str, path)).strip().lower()
