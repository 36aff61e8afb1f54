from datetime import UTC, date, datetime

import pytest

from storyforest.intake.dates import parse_date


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
