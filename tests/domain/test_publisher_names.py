from itertools import permutations

import pytest

from storyforest.domain.known_publishers import KNOWN_PUBLISHERS
from storyforest.domain.publisher_names import better_name, origin_of


def key(source, url=None):
    return origin_of(source, url)[0].key


@pytest.mark.parametrize(
    "ways",
    [
        [
            "Reuters",
            "Reuters UK",
            "REUTERS",
            "www.reuters.com:80",
            r"Reuters Blogs \(blog\)",
            "Reuters - World",
        ],
        ["The Guardian", "Guardian", "theguardian.com", (None, "https://www.theguardian.com/world/1")],
        ["New York Times - Opinion", "The New York Times", "nytimes.com", ("", "https://cn.nytimes.com/a")],
        ["Quill Times", "Quill Times, India Edition", "quilltimes.example", "Quill Times AU"],
        ["quill.example", ("Quill News", "https://m.quill.example/a"), r"Quill.com \(press release\)"],
        ["新华社", "新华网", "www.news.cn"],
    ],
)
def test_these_are_one_publisher_and_each_name_leads_back_to_it(ways):
    found = [origin_of(*way) if isinstance(way, tuple) else origin_of(way) for way in ways]
    assert len({origin.key for origin, _ in found} | {key(name) for _, name in found}) == 1


@pytest.mark.parametrize(
    "sources",
    [
        ["Times of India", "The Times", "Times of Israel", "Economic Times"],
        ["Radio Free Asia", "Radio Free Europe", "Radio Canada", "Radio Australia"],
        ["ABC News", "abc.net.au", "espn.go.com"],
        ["independent.co.uk", "independent.ie", "Independent Online"],
        ["one.substack.com", "other.substack.com", "***", "?"],
    ],
)
def test_these_are_not(sources):
    assert len(set(map(key, sources)) - {""}) == len(sources)


def test_an_aggregators_address_does_not_name_the_publisher():
    assert origin_of("Quill", "https://finance.portal.example/a") == origin_of("Quill")


def test_the_name_shown_does_not_depend_on_the_order_of_the_spellings():
    for first, *rest in permutations(["quill.example", "QUILLS TIMES", "Quill Times UK", "quill times"]):
        for name in rest:
            first = better_name(first, name)
        assert first == "Quill Times"
    assert better_name("Farming UK", "Farming UK") == "Farming UK"


def test_every_known_name_leads_to_its_publisher():
    for name, others in KNOWN_PUBLISHERS.items():
        assert {origin_of(each)[1] for each in (name, *others)} == {name}
        assert len({key(each) for each in (name, *others)}) == 1
