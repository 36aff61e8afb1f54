"""The entities that rules find: times, and Chinese names."""

import pytest
import rjieba

from storyforest_models.entities.chinese import find_names
from storyforest_models.entities.finder import _correct_for_news
from storyforest_models.entities.times import find_times
from storyforest_models.spans import Span, merge_spans


@pytest.mark.parametrize(
    ("lang", "text", "times"),
    [
        ("en", "Shots rang out at 1:15 a.m. Tuesday, police said today.", ["1:15 a.m. Tuesday", "today"]),
        ("en", "On Sept. 3, 2016 and last Friday night", ["Sept. 3, 2016", "last Friday night"]),
        ("en", "It began two days ago, on 9 February 1996.", ["two days ago, on 9 February 1996"]),
        ("en", "Theresa May may march 20 miles in a day with 5 amateurs.", []),
        ("zh", "昨天下午1点多，两车相撞。", ["昨天下午1点多"]),
        ("zh", "当地时间2017年3月10日凌晨三时许发生，周二通报", ["当地时间2017年3月10日凌晨三时许", "周二"]),
        ("zh", "有一点问题，上涨3.5点，共20人", []),
    ],
)
def test_times(lang, text, times):
    assert [text[span.start : span.end] for span in find_times(text, lang)] == times


def test_chinese_names_are_joined_and_checked():
    text = "王毅在乌克兰会见泽连斯基，山毛榉导弹曝光，南京警方在云南省通报。"
    assert [(text[span.start : span.end], span.type) for span in find_names(rjieba.tag(text))] == [
        ("王毅", "person"),
        ("乌克兰", "place"),
        ("泽连斯基", "person"),
        ("南京警方", "organisation"),
        ("云南省", "place"),
    ]


def test_a_dateline_is_a_place_and_an_age_is_no_time():
    text = "Boy, 19, hurt\nEL PASO, Texas (AP) — Worst since 1987"
    guesses = [Span(5, 7, "time"), Span(14, 21, "organisation"), Span(48, 52, "time")]
    spans = merge_spans(_correct_for_news(text, guesses))
    assert [(text[span.start : span.end], span.type) for span in spans] == [
        ("EL PASO", "place"),
        ("1987", "time"),
    ]
