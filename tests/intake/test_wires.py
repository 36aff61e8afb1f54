from datetime import UTC, datetime

import pytest

from tests.intake.samples import essence, read, saved

WHEN = datetime(2025, 3, 4, 8, 15, tzinfo=UTC)
NITF_BODY = """<body><body.head><hedline><hl1>Dam
    fails</hl1></hedline><byline>By A. Reporter</byline></body.head><body.content>
    <block class="lead_paragraph"><p>It gave way.</p></block><block class="full_text"><p>It gave
    way.</p><media><media-caption>The dam</media-caption></media><hl2>Cost</hl2><p>A &amp; B</p></block>
    </body.content></body>"""
DAM = ("Dam fails", "It gave way.\nCost\nA & B", WHEN)


def g2(kind="text", status="usable", version=1, content=f"<inlineXML><nitf>{NITF_BODY}</nitf></inlineXML>"):
    return f"""<newsItem xmlns="http://iptc.org/std/nar/2006-10-01/" guid="urn:{kind}" version="{version}">
        <itemMeta><itemClass qcode="ninat:{kind}"/><provider uri="http://www.acme.example/about/"/>
        <versionCreated>2025-03-04T09:0{version}:00Z</versionCreated>
        <pubStatus qcode="stat:{status}"/></itemMeta>
        <contentMeta><contentCreated>2025-03-04T03:15:00-05:00</contentCreated><headline> Dam fails</headline>
        </contentMeta><contentSet>{content}</contentSet></newsItem>"""


@pytest.mark.parametrize(
    "document",
    [
        g2(),
        f"<newsMessage><itemSet><packageItem/>{g2('picture')}{g2()}</itemSet></newsMessage>",
        g2(content="<inlineData>It gave way.\nCost\nA &amp; B</inlineData>"),
        f"""<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE nitf SYSTEM "nitf.dtd"><!-- <html> --><nitf>
        <head><pubdata date.publication="20250304T081500" name="Acme"/></head>{NITF_BODY}</nitf>""",
        f"""<NewsML><NewsItem><Identification><NewsIdentifier><ProviderId>acme.example</ProviderId>
        </NewsIdentifier></Identification><NewsManagement><FirstCreated>20250304T081500Z</FirstCreated>
        </NewsManagement><NewsComponent><NewsLines><HeadLine>Dam fails</HeadLine></NewsLines><ContentItem>
        <MediaType FormalName="Text"/><DataContent><nitf>{NITF_BODY}</nitf></DataContent></ContentItem>
        </NewsComponent></NewsItem></NewsML>""",
    ],
    ids=["G2", "message", "plain text", "NITF", "NewsML 1"],
)
def test_a_wires_item_is_its_headline_body_date_and_provider(document):
    articles, faults = read(document.encode())
    assert (essence(articles), articles[0].masthead, faults) == ([DAM], "acme", [])


def test_a_later_version_withdraws_the_item():
    (first,), (last,) = (read(each.encode())[0] for each in (g2(), g2(status="canceled", version=2)))
    assert (first.id, first.withdrawn, last.withdrawn) == (last.id, False, True)
    assert first.updated_at < last.updated_at


@pytest.mark.parametrize(
    ("document", "cause"),
    [(g2("picture"), "no text item"), ("<conceptItem/>", "no text item"), (g2()[:-30], "XML is damaged")],
    ids=["picture", "concept", "cut short"],
)
def test_a_wire_without_news_is_refused_with_the_cause(document, cause):
    articles, (fault,) = read(document.encode())
    assert not articles and cause in fault


def test_a_wire_cannot_read_files(tmp_path):
    secret = saved(tmp_path, "private.txt", "secret")
    declaration = f'<!DOCTYPE nitf [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    (article,), _ = read(f"{declaration}<nitf><hl1>a &x;</hl1><body><p>&x;</p></body></nitf>".encode())
    assert "secret" not in article.title + article.text
