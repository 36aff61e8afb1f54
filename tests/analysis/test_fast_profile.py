import numpy as np

from tests.news import SAMPLE, analyse, read_jsonl


def test_the_lexicon_says_what_happened_in_both_languages(fast):
    quake = {
        "title": "四川发生5.6级地震",
        "text": "3月5日，四川发生地震，3人受伤。",
        "published_at": "2024-03-05",
    }
    shooting = quake | {
        "title": "Man shot in Chicago",
        "text": "A man was shot in Chicago on Monday, police said.",
    }
    accounts = [message.body.analysis.account for message in analyse(fast, [quake, shooting])]
    assert [(it.category, it.trigger, it.place, str(it.date)) for it in accounts] == [
        ("earthquake", "地震", "四川", "2024-03-05"),
        ("attack", "shot", "Chicago", "2024-03-04"),
    ]


def test_a_reading_does_not_depend_on_its_batch(fast):
    rows = [
        *read_jsonl(SAMPLE),
        {"title": "???"},
        {"title": "字"},
        {"text": "x" * 5000},
        {"title": "Ёж уснул"},
    ]
    together = [message.body.analysis for message in analyse(fast, rows)]
    assert together == [analyse(fast, [row])[0].body.analysis for row in rows]
    assert all(np.isfinite(np.frombuffer(it.vector, "<f2")).all() for it in together)
