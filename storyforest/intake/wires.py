"""The XML that news agencies send: NITF, NewsML-G2 and NewsML 1."""

import re
from collections.abc import Iterator
from typing import Any

from storyforest.domain.publishers import host_of
from storyforest.intake.markup import MAX_PAGE, html_text
from storyforest.intake.source import BadFile, Item, Source

FORMATS = {
    "nitf": "NITF",
    "NewsML": "NewsML 1",
    **dict.fromkeys(("newsItem", "newsMessage", "packageItem"), "NewsML-G2"),
    **dict.fromkeys(("conceptItem", "knowledgeItem", "planningItem", "catalogItem"), "NewsML-G2"),
}
_WITHDRAWN = ("canceled", "cancelled", "withheld")
_NOT_TEXT = re.compile(r"picture|photo|video|audio|graphic|animated|interactive", re.I)

Element = Any  # lxml has no types.
Row = dict[str, Any]


def read_wire(source: Source) -> Iterator[Item]:
    root = _parsed(source)
    if root.tag == "nitf":
        rows = [_nitf(root)]
    elif root.tag == "NewsML":
        rows = [
            _newsml_1(item) for item in root.iter("NewsItem") if _is_text(item, ".//MediaType/@FormalName")
        ]
    else:
        rows = [_g2(item) for item in root.iter("newsItem") if _is_text(item, "itemMeta/itemClass/@*")]
    if not rows:
        raise BadFile(f"it is {FORMATS[root.tag]} with no text item: only media, concepts, plans or links")
    for number, row in enumerate(rows, 1):
        yield f"{source.name}: item {number}", {name: value for name, value in row.items() if value}


def _nitf(nitf: Element) -> Row:
    return {
        "id": _first(nitf, "head/docdata/doc-id/@id-string"),
        "title": _first(nitf, ".//hl1", "head/title"),
        "text": _body(nitf),
        "published_at": _first(
            nitf,
            "head/docdata/date.issue/@norm",
            "head/pubdata/@date.publication",
            "head/docdata/date.release/@norm",
            ".//story.date/@norm",
        ),
        "withdrawn": _first(nitf, "head/docdata/@management-status") in _WITHDRAWN,
        "source": _first(nitf, "head/pubdata/@name", ".//distributor", "head/docdata/doc.copyright/@holder"),
        "url": _first(nitf, "head/pubdata/@ex-ref"),
        "author": _first(nitf, ".//byline"),
    }


def _g2(item: Element) -> Row:
    provider = _first(item, "itemMeta/provider/name", "itemMeta/provider/@literal")
    code = _first(item, "itemMeta/provider/@qcode").rpartition(":")[2]
    created = ("itemMeta/firstCreated", "contentMeta/contentCreated", "itemMeta/versionCreated")
    return {
        "id": item.get("guid"),
        "version": item.get("version"),
        "title": _first(item, "contentMeta/headline", ".//hl1", "itemMeta/title"),
        "text": _body(item)
        or _plain(item, "contentSet/inlineData")
        or _first(item, "contentMeta/description"),
        "published_at": _first(item, *created),
        "updated_at": _first(item, "itemMeta/versionCreated"),
        "withdrawn": _first(item, "itemMeta/pubStatus/@*").endswith(_WITHDRAWN),
        "source": provider or code or host_of(_first(item, "itemMeta/provider/@uri")),
        "lang": _first(item, "contentMeta/language/@tag", "@xml:lang"),
        "author": _first(item, "contentMeta/creator/name", "contentMeta/by"),
    }


def _newsml_1(item: Element) -> Row:
    # The public identifier ends in the number of the revision, which must not make another article.
    parts = [_first(item, f"Identification//{name}") for name in ("ProviderId", "DateId", "NewsItemId")]
    return {
        "id": all(parts) and f"urn:newsml:{':'.join(parts)}",
        "version": _first(item, "Identification//RevisionId"),
        "title": _first(item, ".//HeadLine", ".//hl1"),
        "text": _body(item) or _text(item.xpath("(.//DataContent)[1]")),
        "published_at": _first(item, "NewsManagement/FirstCreated"),
        "updated_at": _first(item, "NewsManagement/ThisRevisionCreated"),
        "withdrawn": _first(item, "NewsManagement/Status/@FormalName").lower() in _WITHDRAWN,
        "source": _first(item, ".//Provider/Party/@FormalName") or parts[0],
        "lang": _first(item, ".//Language/@FormalName"),
    }


def _parsed(source: Source) -> Element:
    """The tree, without namespaces, which differ between versions, and without captions."""
    from lxml import etree

    if source.size > MAX_PAGE:
        raise BadFile(f"it is larger than the limit for a wire's XML, {MAX_PAGE:,} bytes")
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(source.whole().lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise BadFile(f"its XML is damaged ({error.msg})") from None
    for element in root.iter(etree.Element):
        name = etree.QName(element).localname
        element.tag = "h2" if name == "hl2" else name
    etree.strip_elements(root, "media", with_tail=False)
    return root


def _is_text(item: Element, path_of_kind: str) -> bool:
    return not _NOT_TEXT.search(_first(item, path_of_kind))


def _first(element: Element, *paths: str) -> str:
    """The text at the first of the paths that has any."""
    values = (" ".join(element.xpath(f"string({path})").split()) for path in paths)
    return next(filter(None, values), "")


def _plain(element: Element, path: str) -> str:
    return str(element.xpath(f"string({path})")).strip()


def _body(item: Element) -> str:
    """NITF's or XHTML's. Some NITF has the lead paragraph once on its own, and again in the full text."""
    paths = (".//block[@class='full_text']", ".//body.content", ".//abstract", ".//body[not(body.head)]")
    return next(filter(None, (_text(item.xpath(path)) for path in paths)), "")


def _text(elements: list[Element]) -> str:
    from lxml import etree

    return html_text(
        "<br>".join(etree.tostring(each, method="html", encoding=str, with_tail=False) for each in elements)
    )
