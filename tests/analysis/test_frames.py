from datetime import date, datetime, timedelta
from random import Random

import pytest

from storyforest.analysis.frame import FrameReader
from storyforest.analysis.lead import cut, joined, lead_excerpts
from storyforest.analysis.mentions import gather
from storyforest.analysis.relative_dates import resolve_day, writers_day
from storyforest.analysis.tolls import find_tolls
from storyforest.domain.article import Article
from storyforest.domain.errors import BadArticle
from storyforest.engine.engine import Engine
from storyforest.views.reader import Reader
from storyforest_models.reader import Reading
from storyforest_models.spans import Span, Trigger
from tests.news import DAM, DAM_AGAIN, VOTE, analyse, received

WEDNESDAY = date(2024, 1, 3)


@pytest.mark.parametrize(
    ("expression", "day"),
    [
        ("Tuesday night", "2024-01-02"),
        ("Wednesday", "2024-01-03"),
        ("Thursday", "2023-12-28"),
        ("last Wednesday", "2023-12-27"),
        ("next Monday", "2024-01-08"),
        ("Yesterday", "2024-01-02"),
        ("three days ago", "2023-12-31"),
        ("Dec. 30", "2023-12-30"),
        ("Sunday, March 5, 2017", "2017-03-05"),
        ("5 January", "2024-01-05"),
        ("昨天下午3时", "2024-01-02"),
        ("前天", "2024-01-01"),
        ("上周五", "2023-12-29"),
        ("星期一", "2024-01-01"),
        ("当地时间３０日", "2023-12-30"),
        ("去年十一月二十日", "2023-11-20"),
        ("February 30", None),
        ("March 2020", None),
        ("5:30 p.m.", None),
        ("近日", None),
    ],
)
def test_times_are_resolved_against_the_articles_date(expression, day):
    assert resolve_day(expression, WEDNESDAY) == (day and date.fromisoformat(day))


def test_a_weekday_is_within_a_week_on_the_side_that_the_tense_says():
    for today in (WEDNESDAY + timedelta(days) for days in range(7)):
        for weekday, name in ((0, "Monday"), (5, "Saturday"), (6, "周日")):
            past, coming = resolve_day(name, today), resolve_day(name, today, "talks will resume on ")
            assert past.weekday() == coming.weekday() == weekday
            assert 0 <= (today - past).days < 7 and 0 <= (coming - today).days < 7
    assert resolve_day("yesterday", date.min) is None


def test_the_writers_day_is_that_of_their_zone():
    late = received({"title": "t", "published_at": "2024-01-03T22:00:00-05:00"}).moment
    assert writers_day(late, "en") == WEDNESDAY
    assert writers_day(datetime.fromisoformat("2024-01-02T23:00:00Z"), "zh") == WEDNESDAY


@pytest.mark.parametrize(
    ("text", "tolls"),
    [
        ("Nine dead and 23 missing after collapse", {"dead": 9, "missing": 23}),
        ("The blast killed at least 1,200 people and wounded 40.", {"dead": 1200, "injured": 40}),
        ("The death toll has risen from 12 to 14", {"dead": 14}),
        ("One man was killed and two others were seriously injured", {"dead": 1, "injured": 2}),
        ("Police say he killed 14-year-old Sam, who in 2019 died twice", {}),
        ("She was killed three days ago; the fall hurt 2 pct of sales", {}),
        ("事故造成３人死亡、十二人受伤，另有两名工人失联", {"dead": 3, "injured": 12, "missing": 2}),
        ("強震致18死140余傷", {"dead": 18, "injured": 140}),
        ("遇难人数升至41人", {"dead": 41}),
        ("数十人受伤，一百二十三人死亡", {}),
        ("No one was killed, and twenty five people were hurt", {}),
        ("Death toll rises to two hundred; Covid 19 deaths near 1.5 million; man, 45 dies", {}),
        ("Death toll from quake at 3 a.m. rises to 40", {"dead": 40}),
        ("无一人受伤，已有1,234人死亡", {"dead": 1234}),
    ],
)
def test_tolls(text, tolls):
    assert find_tolls(text, "") == tolls


def read(text, entities=(), triggers=()):
    def spans(kind, marked):
        return tuple(kind(text.rindex(word), text.rindex(word) + len(word), type) for word, type in marked)

    reading = Reading(None, spans(Trigger, triggers), spans(Span, entities), "other", 1, len(text))
    return gather(Article(text=text), WEDNESDAY, [(lead_excerpts("", text), reading)])


def test_short_forms_take_the_full_name_unless_two_could_be_meant():
    marked = {
        "Ines Maro": "person", "Maro": "organisation", "Ana Orlu": "person", "Ben Orlu": "person",
        "Orlu": "person", "New Mexico": "place", "Mexico": "place", "青川县": "place", "青川": "place",
    }  # fmt: skip
    names = {entity.text: entity.name for entity in read(", ".join(marked), marked.items()).entities}
    assert names == {text: text for text in marked} | {"Maro": "Ines Maro", "青川": "青川县"}


def test_a_reporting_verb_is_never_the_main_trigger():
    text = "Police said and confirmed that it collapsed"
    reporting = [("said", "Attack"), ("confirmed", "Statement")]
    assert FrameReader(read(text, triggers=reporting)).account("other", {}).trigger is None
    assert (
        FrameReader(read(text, triggers=[*reporting, ("collapsed", "Motion")])).account("other", {}).trigger
        == "collapsed"
    )


def test_any_cut_of_a_lead_points_back_into_the_article():
    random = Random(0)
    for _ in range(300):
        fields = {
            name: "".join(random.choices("ab \n中", k=random.randrange(12))) for name in ("title", "text")
        }
        lead = lead_excerpts(**fields)
        start, end = sorted(random.choices(range(len(joined(lead)) + 1), k=2))
        parts = cut(lead, start, end)
        assert joined(parts).strip() == joined(lead)[start:end].strip()
        assert all(fields[part.field][part.start :].startswith(part.text) for part in parts)


def test_a_rising_toll_is_one_event_whose_frame_has_the_latest_count_and_its_source(store, pipeline):
    first = DAM | {"text": DAM["text"] + " Three people were killed.", "source": "acme"}
    later = DAM_AGAIN | {"text": DAM_AGAIN["text"] + " The death toll rose to 7.", "source": "courier"}
    engine = Engine(store, pipeline.models)
    for row in (later, first):
        engine.apply(analyse(pipeline, [row]))
    reader = Reader(store)
    event = reader.event(reader.article("dam").event)
    frame = event.frame
    assert event.articles == ["dam", "dam-again"]
    assert (frame.dead.count, frame.dead.source, frame.dead.article) == (7, "courier", "dam-again")
    assert (frame.missing.count, frame.injured, frame.date) == (2, None, date(2024, 3, 5))
    assert frame.media_topic == "disaster, accident and emergency incident"
    # Torn between a flood and an accident, the model may leave the category empty.
    assert frame.category in ("flood", "accident", "") and frame.trigger not in (None, "said")
    assert frame.place in (None, "Harrow Valley")  # Neither the town with the shelters, nor England's Harrow.
    assert reader.article("dam").model


def test_only_the_article_that_fails_is_set_aside_and_a_broken_machine_blames_none(pipeline, monkeypatch):
    working = pipeline.analyser.analyse
    batch = [received(row) for row in (DAM, VOTE, {"id": "gone", "withdrawn": True}, DAM_AGAIN)]
    aside = []

    def break_on(is_broken):
        def analyse(some):
            if any(map(is_broken, some)):
                raise RuntimeError("boom")
            return working(some)

        monkeypatch.setattr(pipeline.analyser, "analyse", analyse)

    break_on(lambda each: each.id == "vote")
    messages = pipeline.analyse(batch, lambda failed, error: aside.append((failed.id, type(error))))
    assert [message.id for message in messages] == ["dam", "gone", "dam-again"]
    break_on(lambda _: True)
    with pytest.raises(RuntimeError, match="boom"):
        pipeline.analyse(batch, lambda *failed: aside.append(failed))
    assert aside == [("vote", BadArticle)]
