from random import Random

import pytest

from storyforest.domain.dialect import Dialect
from storyforest.shells.follow.lists import listed_in
from tests.intake import samples
from tests.intake.samples import NEWS, read

HEADLINES = {
    "shift_jis": ["北港の製紙工場で火災、けが人なし", "市議会が図書館二館の閉鎖を決めた"],
    "euc_jp": ["北港の製紙工場で火災、けが人なし", "市議会が図書館二館の閉鎖を決めた"],
    "big5": ["青川縣發生地震，三人受傷", "市議會決定關閉兩座圖書館"],
    "gbk": ["青川县发生地震，三人受伤", "市议会决定关闭两座图书馆"],
    "euc_kr": ["펠윅 앞바다에서 여객선 좌초", "시의회가 도서관 두 곳을 닫기로 했다"],
    "cp1251": ["Паром сел на мель у Пелвика", "Совет закроет две библиотеки"],
    "cp1252": ["It’s the mayor’s “best” year", "El niño cumplió años en A Coruña", "Café à la crème"],
    "utf-8": ["🔥🔥🔥 Dam fails", "★★ Wins"],
    "utf-16-le": ["Dam fails", "Ferry runs aground"],
    "utf-32": ["Dam fails 🔥", "青川县发生地震"],
}


@pytest.mark.parametrize("encoding", HEADLINES)
def test_a_table_is_read_in_the_encoding_that_it_was_saved_in(encoding):
    rows = [{"title": title, "date": "2025-03-04"} for title in HEADLINES[encoding]]
    articles, faults = read(samples.table(rows).encode(encoding))
    assert ([article.title for article in articles], faults) == (HEADLINES[encoding], [])


@pytest.mark.parametrize(
    ("label", "encoding", "title"),
    [
        ("cp-1250", "cp1250", "Přívoz uvízl na mělčině"),
        ("Win-1254", "cp1254", "Feribot kıyıda karaya oturmuş"),
        ("windows874", "cp874", "เรือข้ามฟากเกยตื้น"),
        ("KOI8-R", "koi8_r", "Паром сел на мель"),
        ("x-sjis", "cp932", "①北港の工場で火災"),
        ("iso-8859-1", "cp1252", "The mayor’s café"),
        ("windows-1251", "utf-8", "Паром сел на мель"),
        ("nonsense", "utf-8", "Паром сел на мель"),
    ],
)
def test_a_declared_charset_may_be_misspelt_or_wrong(label, encoding, title):
    feed = samples.rss([NEWS[0] | {"title": title, "text": "x"}])
    declared = feed.replace("?>", f' encoding="{label}"?>').encode(encoding)
    assert read(declared)[0][0].title == title
    assert read(feed.encode(encoding), content_type=f"text/xml; charset={label}")[0][0].title == title


def test_bytes_that_are_no_text_are_refused_and_are_no_list_of_feeds():
    noise = Random(0).randbytes(3001)
    articles, (fault,) = read(noise)
    assert not articles and "--encoding" in fault and listed_in(noise) is None


def test_a_byte_order_mark_overrules_the_option():
    content = samples.table(NEWS).encode("utf-8-sig")
    assert read(content, Dialect.of(encoding="gbk"))[0][1].title == NEWS[1]["title"]
