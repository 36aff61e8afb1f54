"""The shipped sentence model and the summariser, on invented news."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import groupby

import pytest

from storyforest_models.spans import PARTICIPANT, Span, Trigger
from storyforest_models.summary import Event, Report
from storyforest_models.summary.summariser import Summariser
from storyforest_models.wmd.factorization import flat
from storyforest_models.wmd.matcher import Matcher
from storyforest_models.wmd.recipe import evaluate_sentences
from storyforest_models.wmd.words import split_words
from tests.news import SAMPLE

BURST = "The Harrowmere dam collapsed on Tuesday and flooded the town of Eldwick."
BURST_AGAIN = "The town of Eldwick was flooded on Tuesday when the Harrowmere dam gave way."
TOLL = "The flood in Eldwick has killed 9 people, police said."
INQUIRY = "A retired judge will lead a public inquiry into the dam's maintenance."
QUAKE = "昨天下午，四川省青川县发生强烈地震，多间房屋倒塌。"
QUAKE_AGAIN = "四川青川县昨日下午发生强烈地震，不少房屋倒塌。"
RELIEF = "省政府向地震灾区调拨了帐篷和棉被等救灾物资。"


@pytest.fixture(scope="module")
def summariser(encoder):
    return Summariser(None, encoder)


def event(name, parent, title, *texts):
    return Event(name, parent, tuple(Report(f"{name}{row}", title, text) for row, text in enumerate(texts)))


def said(summariser, *events):
    return [quote.text for quote in summariser.summarise(events)[events[-1].id]]


@pytest.mark.parametrize("sentences", [(BURST, BURST_AGAIN, INQUIRY), (QUAKE, QUAKE_AGAIN, RELIEF)])
def test_a_paraphrase_is_more_similar_than_other_news(encoder, sentences):
    first, again, other = (flat(split_words(each)) for each in sentences)
    alike, unlike = Matcher(None, encoder).match([(first, again), (first, other)])
    assert alike.similarity > 0.7 and unlike.similarity < 0.4


def test_evaluation_builds_trees_from_the_taggers(encoder):
    scored = [(BURST, BURST_AGAIN, 5), (BURST, INQUIRY, 1), (QUAKE, QUAKE_AGAIN, 5), (QUAKE, "", 0)]
    figures = evaluate_sentences([{"s1": a, "s2": b, "score": score} for a, b, score in scored], encoder)
    assert figures["pearson"] > 0.9
    assert figures["ordered_wmd_triggers"] != figures["ordered_wmd"]


def test_a_summary_does_not_repeat_itself(summariser):
    burst = event("a", None, "Dam floods Eldwick", f"{BURST} {BURST_AGAIN}", f"{BURST} {TOLL}")
    assert [(quote.article, quote.text) for quote in summariser.summarise([burst])["a"]] == [
        ("a0", BURST),
        ("a1", TOLL),
    ]
    assert said(summariser, event("b", None, "青川地震", QUAKE + QUAKE_AGAIN + RELIEF)) == [QUAKE, RELIEF]


def test_a_second_lead_in_other_words_is_left_out(summariser):
    other = "A wall of water swept through Eldwick after the embankment of the Harrowmere reservoir burst."
    assert len(said(summariser, event("a", None, "Dam floods Eldwick", BURST, other))) == 1


def test_triggers_shape_the_trees_that_are_matched(summariser, monkeypatch):
    text = f"{BURST} Much of Eldwick was flooded after the dam at Harrowmere failed."
    start = text.rindex("flooded")
    flooded = Trigger(start, start + 7, "flood", arguments=(Span(start - 12, start - 5, PARTICIPANT),))
    matched, match = [], Matcher.match
    monkeypatch.setattr(Matcher, "match", lambda *given: matched.extend(given[1]) or match(*given))
    assert said(summariser, Event("a", None, (Report("a", "Dam floods Eldwick", text, (flooded,)),))) == [
        BURST
    ]
    assert [pair[0].words[:2] for pair in matched] == [["flooded", "Eldwick"]]


def test_a_summary_does_not_repeat_its_ancestors_in_a_tree_of_two_languages(summariser):
    above = Event("a", summary=(BURST,)), event("b", "a", "青川地震", QUAKE)
    assert said(summariser, *above, event("c", "b", "Dam inquiry", f"{BURST_AGAIN} {INQUIRY}")) == [INQUIRY]
    assert said(summariser, *above, event("c", "b", "地震救灾", QUAKE_AGAIN + RELIEF)) == [RELIEF]


def test_a_sibling_is_no_ancestor(summariser):
    events = Event("a", summary=(INQUIRY,)), event("b", "a", "Flood", BURST)
    assert said(summariser, *events, event("c", "a", "Dam flood", f"{BURST} {TOLL}")) == [BURST, TOLL]


def test_a_new_figure_is_news(summariser):
    above, later = Event("a", summary=(TOLL,)), TOLL.replace("9", "21")
    title = "Toll of Eldwick's flood, and an inquiry"
    assert said(summariser, above, event("b", "a", title, f"{later} {INQUIRY}")) == [later, INQUIRY]
    assert said(summariser, above, event("b", "a", title, f"{TOLL.replace('9', 'nine')} {INQUIRY}")) == [
        INQUIRY
    ]


def test_if_all_is_old_the_least_repetitive_sentence_stands(summariser):
    repeat = event("b", "a", "Dam floods Eldwick", f"{BURST} {BURST_AGAIN}")
    assert said(summariser, Event("a", summary=(BURST,)), repeat) == [BURST_AGAIN]


@pytest.mark.parametrize(
    "text",
    ["", "Shr 10 cts vs 4 cts\nNet 647 vs 75", "Channel 3 has been the region's home of music since 1965."],
)
def test_the_title_stands_in_for_a_useless_text(summariser, text):
    (quote,) = summariser.summarise([event("a", None, "      Dam floods Eldwick", text)])["a"]
    assert (quote.field, quote.start, quote.end) == ("title", 6, 24)


@pytest.mark.parametrize("unit", ["word ", "字", "a", '"', "U.S. ", "【a】", "A. \n", "\ud800x "])
def test_a_huge_or_odd_text_gives_a_short_quote(summariser, unit):
    quotes = said(summariser, event("a", None, "", "Flood " + unit * 300_000))
    assert len(quotes) == 1 and len(quotes[0]) <= 420


def test_nothing_in_gives_nothing_out(summariser):
    assert summariser.summarise([]) == {}
    assert summariser.summarise([event("a", "absent", "", " ?! ")]) == {"a": []}


def test_a_child_before_its_parent_is_refused(summariser):
    with pytest.raises(ValueError, match="before its parent"):
        summariser.summarise([event("b", "a", "Flood", BURST), event("a", None, "Flood", BURST)])


def test_quotes_are_verbatim_and_do_not_depend_on_the_rest_of_the_call(summariser):
    articles = {each["id"]: each for each in map(json.loads, SAMPLE.read_text().splitlines())}
    events, last = [], {}
    for name, group in groupby(sorted(articles.values(), key=lambda a: a["event"]), lambda a: a["event"]):
        reports = tuple(Report(each["id"], each["title"], each["text"]) for each in group)
        story = articles[reports[0].id]["story"]
        events.append(Event(name, last.get(story), reports))
        last[story] = name
    together = summariser.summarise(events)
    kept = []
    for each in events:
        quotes = together[each.id]
        assert 1 <= len(quotes) <= 3
        assert all(articles[q.article][q.field][q.start : q.end] == q.text for q in quotes)
        assert summariser.summarise([*kept, each]) == {each.id: quotes}
        kept.append(replace(each, reports=(), summary=tuple(quote.text for quote in quotes)))


def test_the_data_classes_need_no_torch():
    code = "import sys, storyforest_models.summary, storyforest_models.wmd; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
