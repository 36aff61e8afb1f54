"""Which sentences can be quoted."""

import textwrap

import pytest

from storyforest_models.summary import READ_CHARACTERS
from storyforest_models.summary.quotable import quotable_sentences

DAM = "The Harrowmere dam collapsed before dawn on Tuesday, police said."
QUAKE = "昨天下午，青川县发生6.1级地震，造成4人死亡。"


def quotable(text):
    return [text[start:end] for start, end in quotable_sentences(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. J. Ferrin told the U.S. Senate on Jan. 5 that Calder Inc. owed 2.5 mln dlrs.", DAM],
        ["Residents of the lower town were woken at about 3 a.m.", DAM],
        ['The mayor of Eldwick told reporters at the town hall: "It is over. Go home."', DAM],
        [
            "The inspectors' report was longer than the engineer's.",
            "Repairs will take two years, the council said.",
        ],
    ],
)
def test_english_is_cut_at_the_ends_of_sentences(sentences):
    assert quotable(" ".join(sentences)) == sentences


@pytest.mark.parametrize("marks", ["“”", '“"', '""', "「」"])
def test_a_chinese_quotation_stays_whole(marks):
    said = f"县长在当晚的发布会上表示：{marks[0]}道路已通。救援继续。{marks[1]}"
    named = f"{marks[0]}青川一号{marks[1]}救援队当晚抵达震中附近的村庄。"
    assert quotable(said + QUAKE + named) == [said, QUAKE, named]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_wrapped_lines_are_joined(line_end):
    lead = "Calder Vale Water Inc said it has agreed to sell its two reservoirs to a group of investors."
    text = "\n    ".join(textwrap.fill(each, 60) for each in (lead, DAM)).replace("\n", line_end)
    assert [" ".join(each.split()) for each in quotable(text)] == [lead, DAM]


def test_no_quote_crosses_a_blank():
    text = f"{' ' * 20}{DAM} The council said that residents should{' ' * 12}before they return home."
    assert quotable(text) == [DAM]


@pytest.mark.parametrize(
    ("label", "sentence"),
    [
        ("UPDATE: ", DAM),
        ("ELDWICK, Vt. (WXYZ) - ", DAM),
        ("青川日报讯（记者 王某）", QUAKE),
        ("【快讯】", QUAKE),
    ],
)
def test_a_label_is_left_out(label, sentence):
    assert quotable(label + sentence) == [sentence]


@pytest.mark.parametrize(
    "line",
    [
        "He was taken to the county hospital late on Tuesday night.",
        "The repairs will take at least two more years, she said.",
        "But the council refused to publish the inspection records.",
        "Crews search the ruins of a mill in Eldwick on Tuesday. (AP Photo/Staff)",
        "By Maud Ferrin, Courier Staff Writer, in Eldwick.",
        "Shr profit 10 cts vs loss one ct, net 647,390 vs 75,967.",
        "Is the dam above the town of Eldwick going to hold?",
        "Send us your pictures of the flood in the Senn valley.",
        '"The water was already in the kitchen when the sirens started," said Ferrin.',
        "The dam collapsed before dawn on Tuesday and the town was...",
        "Dam collapses above Eldwick after four days of rain",
        "他表示，救援工作将持续到本周末才能结束。",
        "对此，当地政府尚未作出任何正式的回应。",
        "图为救援人员在青川县的废墟中搜寻幸存者。",
        "你认为这次地震的预警是否足够及时呢？",
    ],
)
def test_what_cannot_stand_alone_is_passed_over(line):
    assert quotable(f"{line}\n{DAM}") == [DAM]


def test_a_sentence_cut_by_the_cap_is_not_whole():
    start = "The bill for the flood has now reached 2."
    assert quotable(" " * (READ_CHARACTERS - len(start)) + start + "5 million crowns.") == []
