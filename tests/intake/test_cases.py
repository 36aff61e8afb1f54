"""Each small hard case about reading gives its right result."""

from datetime import UTC

import pytest

from tests.data import CASES
from tests.intake.samples import read

FERRY = "Ferry runs aground off Pellwick with 212 on board"
COUNCIL = "Dunmarsh council votes to close two libraries"
LOAVES = "Orlen Bakeries recalls rye loaves over glass fears"
STRIKER = "Wexcombe striker banned for six matches"
ORCHID = "Rare orchid found on Harlow Fen"
RESULTS = {
    "nexis-two-source-lines.txt": [
        (FERRY, "03-04 15:00", "Harbour Watch"),
        (COUNCIL, "03-04 18:30", "Dunmarsh Diary"),
        (LOAVES, "03-05 00:00", "Tavistoke Post"),
    ],
    "nexis-monthly.txt": [
        (ORCHID, "03-01 00:00", "Fenland Naturalist"),
        (COUNCIL, "03-04 00:00", "Dunmarsh Post"),
    ],
    "nexis-list-of-documents.zip": [(title, "03-04 00:00", "Pellwick Courier") for title in (COUNCIL, FERRY)],
    "nexis-german-dates.txt": [
        (FERRY, "03-04 00:00", "Pellwick Courier"),
        (COUNCIL, "10-07 00:00", "Dunmarsh Post"),
    ],
    "factiva-german-interface.html": [
        (FERRY, "03-04 00:00", "Pellwick Courier"),
        (COUNCIL, "05-12 00:00", "Dunmarsh Post"),
        (LOAVES, "10-07 00:00", "Tavistoke Post"),
    ],
    "proquest.txt": [(FERRY, "03-04 00:00", "Pellwick Courier"), (COUNCIL, "03-05 00:00", "Dunmarsh Post")],
    "proquest.html": [(LOAVES, "03-06 00:00", "Tavistoke Post"), (STRIKER, "03-07 00:00", "Wexcombe Mail")],
    "wire-nitf.xml": [(FERRY, "03-04 08:15", "Northwire")],
    "wire-newsml-g2.xml": [(COUNCIL, "03-04 17:40", "Northwire")],
    "wordpress-export.xml": [(title, "03-04 08:00", "courier.example") for title in (FERRY, COUNCIL)],
    "links-through-a-redirect.xml": [
        (FERRY, "03-04 08:00", "courier.example"),
        ("All 212 rescued from grounded Pellwick ferry", "03-04 08:00", "gazette.example"),
        (COUNCIL, "03-04 08:00", "dunmarshpost.example"),
    ],
    "publisher-in-headline.xml": [
        (title, "03-04 08:00", "Selby Cross Evening Courier")
        for title in (FERRY, COUNCIL, LOAVES, STRIKER, ORCHID)
    ],
    "gdelt-stray-backslash.json": [
        (title, "03-04 08:15", f"paper{n}.example")
        for n, title in enumerate((FERRY, "Dunmarsh mayor's budget vote delayed", LOAVES, STRIKER))
    ],
    "feed-dates-in-other-languages.xml": [
        (title, "03-04 08:00", "courier.example") for title in (FERRY, COUNCIL, LOAVES, STRIKER)
    ],
    "feed-zone-names.xml": [
        (title, "07-08 08:00", "courier.example") for title in (FERRY, COUNCIL, LOAVES, STRIKER)
    ],
    "feed-charset-misspelt.xml": [("Паром сел на мель у Пелвика", "03-04 08:00", "vesti.example")],
    "dates-in-asia.csv": [
        (title, "03-04 13:18", None)
        for title in (
            "펠윅 앞바다에서 여객선 좌초",
            "北港の製紙工場で火災",
            "เรือข้ามฟากเกยตื้นที่เพลวิก",
            "สภาสั่งปิดสะพานเก่า",
        )
    ],
}


@pytest.mark.parametrize("name", RESULTS)
def test_titles_dates_and_sources(name):
    articles, faults = read(CASES / name)
    found = [(each.title, f"{each.published_at.astimezone(UTC):%F %R}", each.source) for each in articles]
    assert (found, faults) == ([(title, f"2025-{when}", source) for title, when, source in RESULTS[name]], [])


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("proquest.txt", "nobody was hurt.\nMore is expected later this week."),
        ("wire-nitf.xml", "nobody was hurt.\nMore is expected later this week, a spokeswoman said."),
        ("nexis-german-dates.txt", "nobody was hurt."),
    ],
)
def test_the_text_is_the_body_alone(name, ending):
    text = read(CASES / name)[0][0].text
    assert text.startswith("A passenger ferry ran aground") and text.endswith(ending)


def test_google_news_descriptions_add_nothing_to_the_titles():
    assert [article.text for article in read(CASES / "publisher-in-headline.xml")[0]] == [""] * 5
