from random import Random

import pytest

from storyforest.analysis.clean_text import cleaned
from storyforest.analysis.passages import passages_of
from storyforest.domain.article import Article
from tests.news import DAM, VOTE


def clean(title, text):
    article = cleaned(Article(title=title, text=text))
    return article.title.strip(), " ".join(article.text.split())


@pytest.mark.parametrize(
    "dateline",
    [
        "TELLER (Acme) - ",
        "PORT ELLERY, March 5 (Acme) - ",
        "TELLER, Vt. — ",
        "(ANN) ",
        "新华社北京3月5日电（记者 王某）",
    ],
)
def test_a_dateline_is_no_evidence(dateline):
    assert clean("Dam fails", dateline + DAM["text"]) == ("Dam fails", DAM["text"])


@pytest.mark.parametrize(
    ("title", "kept"),
    [
        ("UPDATE 2-Harrow Valley dam fails | Daily Post", "Harrow Valley dam fails"),
        ("Harrow Valley dam fails at dawn - gazette.example", "Harrow Valley dam fails at dawn"),
        ("青川县发生5.6级地震致3人受伤_川北新闻网", "青川县发生5.6级地震致3人受伤"),
        ("Alert - Harrow Dam Fails", "Alert - Harrow Dam Fails"),
        ("Harrow dam fails - two are missing", "Harrow dam fails - two are missing"),
    ],
)
def test_a_headline_loses_only_its_tags(title, kept):
    assert clean(title, "")[0] == kept


def test_a_round_up_is_its_first_item_and_a_press_briefing_is_whole():
    text = f"{DAM['text']}\n{VOTE['text']}"
    assert clean("Top stories this morning", text) == clean("Dam fails; Orlu wins", text) == ("", DAM["text"])
    assert clean("Maro briefing: Harrow Valley dam gave way", text)[1] == " ".join(text.split())


def test_what_is_kept_keeps_its_offsets():
    random = Random(0)
    pieces = [
        "TELLER (Acme) - ",
        "Sign up for more.",
        "\n",
        " ",
        "UPDATE 1-",
        " | Daily Post",
        "Briefing, ",
        "Gulf crisis live: ",
        " - as it happened",
        "责任编辑：某",
    ]
    pieces += [DAM["text"], VOTE["text"], DAM["title"]]
    for _ in range(500):
        title, text = ("x" * (random.random() < 0.5) + "".join(random.choices(pieces, k=k)) for k in (2, 5))
        given = Article(title=title + ".", text=text)
        kept = cleaned(given)
        assert (kept.title + kept.text).strip()
        for after, before in ((kept.title, given.title), (kept.text, given.text)):
            assert len(after) <= len(before)
            assert all(new in (" ", old) for new, old in zip(after, before, strict=False))


def test_a_copy_has_the_same_passages_in_any_script_case_or_wrapping():
    assert (
        passages_of("", "青川縣發生５．６級地震，三人受傷送醫。")
        == passages_of("", "青川县发生5.6级地震, 三人受伤送医。")
        != []
    )
    assert passages_of("", DAM["text"].upper().replace(" a ", "\nA ")) == passages_of("", DAM["text"])
