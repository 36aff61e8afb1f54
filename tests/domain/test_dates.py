from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from random import Random

import pytest

from storyforest.domain.dates.parser import parse_date
from storyforest.domain.dialect import Dialect
from tests.news import received


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-05T00:15:00Z",
        "2024-03-05T08:15:00+08:00",
        " 2024-03-05 00:15 ",
        "2024/3/5 00:15",
        "20240305T001500Z",
        "Tue, 05 Mar 2024 00:15:00 GMT",
        "Mon, 04 Mar 2024 19:15:00 EST",
        "Tue Mar 05 08:15:00 +0800 2024",
        "March 5, 2024 12:15 AM",
        "2024年3月5日 00:15",
        "Tue Mar 05 2024 08:15:00 GMT+0800 (China Standard Time)",
        "2024-03-05 08:15 UTC+8",
        202403050015,
        1709597700,
        1709597700000,
        "1709597700.0",
        datetime(2024, 3, 5, 0, 15),
    ],
)
def test_spellings_of_one_moment(written):
    assert parse_date(written) == datetime(2024, 3, 5, 0, 15, tzinfo=UTC)


@pytest.mark.parametrize("written", ["25/03/2024", "03/25/2024", "25.03.2024", 20240325, date(2024, 3, 25)])
def test_a_day_that_cannot_be_a_month_settles_the_order(written):
    assert parse_date(written) == datetime(2024, 3, 25, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("05/03/2024", "more than one day"),
        ("March 2024", "more than one day"),
        ("Tuesday", "more than one day"),
        ("Tue, 05 Mar 2024 08:15:00 CST", "time zone"),
        ("yesterday", "not a date"),
        ("9" * 40 + "h", "not a date"),
        (True, "not a date"),
        ("0001-01-01T00:00:00+08:00", "not a date"),
        ("9" * 500, "too long"),
    ],
)
def test_a_doubtful_date_is_refused_with_the_cause(written, cause):
    with pytest.raises(ValueError, match=cause):
        parse_date(written)


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-05 08:15",
        "２０２４年０３月０５日（星期二）上午8点15分",
        "2024.03.05 08:15:00",
        "Published March 5th, 2024 at 8:15 a.m.",
        "05-Mar-24 08:15",
        "5.3.24 8:15",
        "Tue, 05 Mar 2024 08:15:00 CST",
        "March 4, 2024 7:15 PM ET",
        "2024-03-05 00:15:00 +0000 UTC",
        "45356.34375",
        1709597700_000_000_000,
    ],
)
def test_the_dialect_supplies_only_what_a_date_leaves_out(written):
    dialect = Dialect.of(timezone="Asia/Shanghai", date_order="dmy")
    assert parse_date(written, dialect) == datetime(2024, 3, 5, 0, 15, tzinfo=UTC)


def test_a_date_that_contradicts_the_order_is_refused():
    with pytest.raises(ValueError, match="does not fit --date-order mdy"):
        parse_date("25/03/2024", Dialect.of(date_order="mdy"))


def test_no_spelling_of_a_moment_is_read_as_another():
    random = Random(0)
    days = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%d %m %Y"]
    days += ["%a, %d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y年%m月%d日", "%Y%m%d", "%A %d/%m/%Y"]
    read = 0
    for _ in range(3000):
        moment = datetime(2001, 1, 1, tzinfo=UTC) + timedelta(minutes=random.randrange(15_000_000))
        day, clock = random.choice(days), random.choice(["%H:%M", "%I:%M %p", "%H:%M:%S +0000", "%H:%M GMT"])
        written = moment.strftime(random.choice([f"{day} {clock}", f"{day}, {clock}", f"{clock} {day}"]))
        with suppress(ValueError):
            assert parse_date(written) == moment, written
            read += 1
    assert read > 2000


@pytest.mark.parametrize(
    "written",
    [
        "mar, 04 mar 2025 13:18:00 GMT",
        "mar., 04 mars 2025 14:18:00 +0100",
        "Вт, 04 мар 2025 16:18:00 MSK",
        "Dienstag, 4. März 2025 um 14:18 Uhr MEZ",
        "mardi 4 mars 2025 à 13h18",
        "4 de marzo de 2025, 10:18 GMT-3",
        "Selasa, 04 Maret 2025 20:18 WIB",
        "2025-03-04 13:18 Uhr",
        "2025. 3. 4. 13:18",
        "입력 2025.03.04. 오후 1:18",
        "2025년 3월 4일 (화) 오후 10시 18분 KST",
        "2025年3月4日(火) 13時18分",
        "2025/03/04 午後1:18",
        "令和7年3月4日 13:18",
        "民國114年3月4日 下午1:18",
        "4 มี.ค. 2568 13:18 น.",
        "วันอังคารที่ 4 มีนาคม พ.ศ. 2568 เวลา 13:18 น.",
        "Tue, 04 Mar 2025 19:03:00 NPT",
        "Tue, 04 Mar 2025 14:18:00 WAT",
    ],
)
def test_other_languages_calendars_and_zones(written):
    assert parse_date(written) == datetime(2025, 3, 4, 13, 18, tzinfo=UTC)


@pytest.mark.parametrize(
    "written",
    ["gestern", "4 März", "März 2025", "Dienstag 04.03.2025", "4 mars 2025 13:18 IST", "04 03 2025 Uhr"],
)
def test_a_doubtful_date_is_refused_in_any_language(written):
    with pytest.raises(ValueError):
        parse_date(written)


def test_only_a_thai_articles_year_is_buddhist():
    assert received({"title": "สภาสั่งปิดสะพาน", "date": "29/02/2567"}).moment.date() == date(2024, 2, 29)
    assert received({"title": "Dam fails", "date": "2567-03-04"}).is_from_the_future


def test_eastern_time_has_a_summer():
    assert parse_date("July 4, 2024 7:15 PM ET") == datetime(2024, 7, 4, 23, 15, tzinfo=UTC)
